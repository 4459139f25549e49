"""Streams a run to a store, with a checkpoint in each commit."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

from .. import _core
from .._model.state import State
from .._model.step_trace import StepTrace
from .._model.trace import Status, Trace
from .._run.loop import STEPS_BETWEEN_SUMMARIES, Plan
from .._run.swarm import Swarm
from . import _layout as layout
from ._background import Background
from ._checkpoints import write_snapshot
from ._directory import PRIVATE, Batch, Location
from ._header import Header
from ._probes import Probe, take_probe
from ._reading import open_trace
from ._writing import Writer

_SECONDS_BETWEEN_COMMITS = 0.5
#: Commits are spaced so that they take no more than this share of the time.
_SHARE_OF_TIME = 0.03
#: A run that ends sooner is easy to repeat, and does not wait for the disk.
_SECONDS_WORTH_FLUSHING = 10.0
_NUMBERS_WORTH_A_THREAD = 1 << 16


class StoreRecorder:
    """A `Recorder` on disk. Whoever makes one must `begin` it, and close it."""

    def __init__(
        self,
        swarm: Swarm,
        plan: Plan,
        metadata: dict[str, Any],
        writer: Writer,
        checkpoint: Mapping[str, Any] | None = None,
    ) -> None:
        self._swarm, self._plan, self._metadata, self._writer = swarm, plan, metadata, writer
        self._file: str | None = checkpoint["file"] if checkpoint else None
        #: Those of the first checkpoint and of the latest.
        self._probes: list[Probe] = checkpoint["probes"] if checkpoint else []
        writer.directory.durable = checkpoint is not None
        self._young_until = 0.0 if checkpoint else monotonic() + _SECONDS_WORTH_FLUSHING
        self._summarized = swarm.steps_taken
        #: The last step whose state is wholly written, and the rotations up to it.
        self._kept = (plan.last_kept(swarm.steps_taken) if checkpoint else -1, self._rotations())
        #: True while a commit is made. If one fails or is cut short, no other may build on it.
        self._committing = False
        self._keeper, self._committer = Background(), Background()
        numbers = swarm.n * swarm.config.d * (25 if plan.record == "full" else 2)
        self._large = numbers >= _NUMBERS_WORTH_A_THREAD
        writer.directory.streaming = True
        self._due = 0.0

    @classmethod
    def create(
        cls, swarm: Swarm, plan: Plan, metadata: dict[str, Any], path: Location, overwrite: bool
    ) -> StoreRecorder:
        run = plan.trace(swarm, "interrupted", metadata)
        return cls(swarm, plan, metadata, Writer.create(path, overwrite, run, plan))

    def begin(self) -> None:
        """Commits the start, from which the run can already be resumed."""
        if self._file is None:
            self._probe()
            if self._plan.record != "summary":
                self._keep(self._swarm.steps_taken, self._swarm.state, None)
        self._commit(*self._stage("interrupted"))
        self._due = monotonic() + _SECONDS_BETWEEN_COMMITS

    def keep(self, step: int, state: State, trace: StepTrace | None) -> None:
        if self._large:
            self._keeper.start(partial(self._keep, step, state, trace))
        else:
            self._keep(step, state, trace)

    def _keep(self, step: int, state: State, trace: StepTrace | None) -> None:
        kept, rotations = self._kept
        if step <= kept:
            return
        slot = self._plan.slot(step)
        self._writer.put(layout.state_rows(step, state), step=slot)
        if trace is not None:
            self._writer.put(layout.step_rows(trace), traced_step=slot - 1, rotation=rotations)
        self._kept = step, self._rotations()

    def sync(self) -> None:
        if self._swarm.steps_taken >= self._summarized + STEPS_BETWEEN_SUMMARIES:
            self._summarize()
        started = monotonic()
        if started < self._due or self._committer.busy:
            return
        self._probe()
        self._writer.directory.durable = True
        self._committer.start(partial(self._commit, *self._stage("interrupted")))
        cost = monotonic() - started
        self._due = started + max(_SECONDS_BETWEEN_COMMITS, cost / _SHARE_OF_TIME)

    def finish(self, status: Status) -> Trace:
        if monotonic() < self._young_until:
            self._writer.directory.durable = False
        self._wait()
        if status != "interrupted":
            self._probe()
            self._commit(*self._stage(status))
        elif not self._committing and self._is_kept():
            # The exception on its way up matters more, and the last commit stands in any case.
            with suppress(KeyboardInterrupt):
                self._probe()
            with suppress(OSError):
                self._commit(*self._stage(status))
        return open_trace(Header.read(self._writer.directory.path))

    def close(self) -> None:
        try:
            self._wait()
        finally:
            self._writer.directory.close()

    def _is_kept(self) -> bool:
        return self._plan.record == "summary" or self._kept[0] == self._swarm.steps_taken

    def _rotations(self) -> int:
        return self._writer.arrays["rotations"].length if self._plan.record == "full" else 0

    def _summarize(self) -> None:
        if (after := self._summarized) < self._swarm.steps_taken:
            rows = layout.summary_rows(self._swarm._engine.summaries(after))
            self._writer.put(rows, summary_step=after - self._plan.first)
            self._summarized = self._swarm.steps_taken

    def _probe(self) -> None:
        if probe := take_probe(self._swarm):
            self._probes = [*self._probes[:1], probe]

    def _stage(self, status: Status) -> tuple[Batch, str | None]:
        """The files of a commit, and the checkpoint that it makes obsolete."""
        self._keeper.finish()
        self._committer.finish()
        self._summarize()
        self._committing = True
        swarm, previous = self._swarm, self._file
        self._file = name = f"{PRIVATE}/{swarm.steps_taken}.npz"
        if name != previous:
            with self._writer.directory.open(name) as file:
                write_snapshot(file, swarm._engine.snapshot())
        checkpoint = {"file": name, "stream_version": _core.STREAM_VERSION, "probes": self._probes}
        run = self._plan.trace(swarm, status, self._metadata)
        batch = self._writer.stage(run, checkpoint, first=previous is None)
        return batch, None if name == previous else previous

    def _commit(self, batch: Batch, obsolete: str | None) -> None:
        self._writer.directory.commit(batch)
        if obsolete is not None:
            self._writer.directory.remove(obsolete)
        self._committing = False

    def _wait(self) -> None:
        self._keeper.wait()
        self._committer.wait()
