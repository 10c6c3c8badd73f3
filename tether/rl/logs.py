"""What a training run shows and records: a progress bar, TensorBoard events and its history."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

Row = dict[str, float]


class TrainingLog:
    """Collects one row of metrics per step."""

    def __init__(self, bar: tqdm, writer: SummaryWriter | None) -> None:
        self._bar = bar
        self._writer = writer
        self._rows: dict[int, Row] = {}

    @property
    def rows(self) -> list[Row]:
        """The rows so far, in order of step."""
        return list(self._rows.values())

    def record(self, step: int, metrics: Mapping[str, float]) -> None:
        """Add metrics to a step's row, and move the bar to that step."""
        row = self._rows.setdefault(step, {"step": step})
        row.update(metrics)
        if self._writer:
            for name, value in metrics.items():
                self._writer.add_scalar(name, value, step)
        headline = {name: f"{row[name]:.3g}" for name in ("loss", "reward") if name in row}
        self._bar.set_postfix(headline, refresh=False)
        self._bar.update(step - self._bar.n)


@contextmanager
def training_log(name: str, steps: int, folder: Path | None) -> Iterator[TrainingLog]:
    """Open a log. TensorBoard events go to `folder`, if there is one."""
    with ExitStack() as stack:
        stack.enter_context(logging_redirect_tqdm())
        # The mean rate over the whole run keeps validation pauses in the estimate of time left.
        bar = stack.enter_context(tqdm(total=steps, desc=name, unit="step", smoothing=0))
        writer = stack.enter_context(SummaryWriter(str(folder))) if folder else None
        yield TrainingLog(bar, writer)
