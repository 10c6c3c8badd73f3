"""Putting off Ctrl-C and SIGTERM until the state can be saved."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
SIGNALS = [number for number in signal.Signals if number.name in _NAMES]


class Interrupts:
    """Notes a request to stop, for the work to honour when it can. A second Ctrl-C cannot wait."""

    def __init__(self) -> None:
        self.are_pending = False
        self._can_wait = True

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Catch the signals meanwhile. One that nothing has honoured is raised at the end."""
        with ExitStack() as stack:
            for number in SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                    stack.callback(signal.signal, number, signal.signal(number, self._catch))
            yield
        self._honour()

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Let any of them raise KeyboardInterrupt, during work that is safe to drop."""
        self._can_wait = False
        try:
            self._honour()
            yield
        finally:
            self._can_wait = True

    def _honour(self) -> None:
        if self.are_pending:
            raise KeyboardInterrupt

    def _catch(self, number: int, _: object) -> None:
        # A scheduler's SIGTERM comes twice: from itself, and by way of torchrun.
        is_urgent = self.are_pending and number == signal.SIGINT
        self.are_pending = True
        if is_urgent or not self._can_wait:
            self._can_wait = True
            raise KeyboardInterrupt
