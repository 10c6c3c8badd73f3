"""What a training run shows: a progress bar, and events for TensorBoard."""

import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from tether.rl import team

Row = dict[str, float]


class TrainingLog:
    """Shows metrics as they come."""

    def __init__(self, bar: tqdm, writer: RecordWriter | None) -> None:
        self._bar = bar
        self._writer = writer

    def record(self, step: int, metrics: Mapping[str, float]) -> None:
        """Write a step's metrics, and move the bar on to that step."""
        if self._writer:
            values = [{"tag": k, "simple_value": v} for k, v in metrics.items() if k != "step"]
            event = Event(wall_time=time.time(), step=step, summary={"value": values})
            self._writer.write(event.SerializeToString())
            self._writer.flush()
        if headline := {k: f"{metrics[k]:.3g}" for k in ("loss", "reward") if k in metrics}:
            self._bar.set_postfix(headline, refresh=False)
        self._bar.update(max(0, step - self._bar.n))


@contextmanager
def training_log(
    name: str, steps: int, earlier: Sequence[Row], folder: Path | None, has_bar: bool
) -> Iterator[TrainingLog]:
    """Open a log that starts with the `earlier` rows. Events go to `folder`, if there is one."""
    with ExitStack() as stack:
        stack.enter_context(logging_redirect_tqdm())
        # The mean rate over the whole run keeps validation pauses in the estimate of time left.
        bar = tqdm(
            desc=name,
            total=steps,
            initial=earlier[-1]["step"],
            unit="step",
            smoothing=0,
            disable=not (has_bar and team.leads()),
        )
        writer = None
        if folder and team.leads():
            # Steps that an interrupted run logged, but did not save, would show twice.
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            # Not SummaryWriter: a full disk would fail in its thread, out of our reach.
            file = folder / f"events.out.tfevents.{time.time():.0f}"
            writer = RecordWriter(stack.enter_context(file.open("wb")))
        log = TrainingLog(stack.enter_context(bar), writer)
        for row in earlier:
            log.record(int(row["step"]), row)
        yield log
