"""One run of an ensemble: the job that a worker is given, and what comes back."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from .._model.callbacks import Callback
from .._model.config import GasConfig
from .._model.trace import Trace
from .._run.loop import Plan
from .._util.arrays import Floats
from ._design import Label, Point, describe

ReplicaStatus: TypeAlias = Literal["completed", "extinct", "failed", "unfinished"]
#: Is told the steps taken so far, and raises KeyboardInterrupt to stop the run.
Listener: TypeAlias = Callable[[int], object]


@dataclass(frozen=True, eq=False, repr=False)
class Replica:
    """One run of an ensemble.

    Attributes
    ----------
    labels
        Its place on each axis of the sweep.
    seed, config, n
        Those of its swarm.
    status
        ``"completed"``, ``"extinct"``, ``"failed"`` with an exception, or ``"unfinished"`` in an
        ensemble that was interrupted.
    error, traceback
        If it failed, the exception in one line, and its path through your own functions.
    trace
        The run, as far as it went. None if it never began, or took its process down.
    """

    labels: Mapping[str, Label]
    seed: int
    config: GasConfig
    n: int
    status: ReplicaStatus = "unfinished"
    error: str | None = None
    traceback: str | None = None
    trace: Trace | None = None

    @property
    def steps_taken(self) -> int:
        """The number of whole steps that it took."""
        return 0 if self.trace is None else len(self.trace)

    @property
    def finished(self) -> bool:
        """Whether it took all its steps or died out."""
        return self.status in ("completed", "extinct")

    @property
    def name(self) -> str:
        """Its labels and seed, such as ``h=0.02, seed=7``."""
        return describe({**self.labels, "seed": self.seed})

    def __repr__(self) -> str:
        error = f" ({self.error})" if self.error else ""
        return f"<Replica {self.name}: {self.status} after {self.steps_taken} steps{error}>"


@dataclass(frozen=True)
class Outcome:
    """The fields of a `Replica` that only running it can tell."""

    status: ReplicaStatus = "unfinished"
    error: str | None = None
    traceback: str | None = None
    trace: Trace | None = None

    @classmethod
    def of(cls, trace: Trace | None, error: BaseException | None = None) -> Outcome:
        if error is not None:
            # Exceptions travel as text, since many do not survive pickling.
            last = f"{type(error).__name__}: {error}".strip().splitlines()[0]
            return cls("failed", last, users_traceback(error), trace)
        if trace is not None and trace.status in ("completed", "extinct"):
            return cls(trace.status, None, None, trace)
        return cls("unfinished", None, None, trace)


def users_traceback(error: BaseException) -> str | None:
    """An exception's traceback from the user's function on. None if no such function raised it."""
    frames, called = error.__traceback__, False
    while frames is not None:
        module = frames.tb_frame.f_globals.get("__name__", "")
        if called and module.partition(".")[0] != "euclidean_gas":
            return "".join(traceback.format_exception(type(error), error, frames))
        frames, called = frames.tb_next, called or module == Callback.__module__
    return None


@dataclass(frozen=True)
class Job:
    """All that a worker needs to run one replica."""

    point: Point
    seed: int
    start: Mapping[str, Floats]
    plan: Plan
    #: Its own store, if the ensemble has one.
    path: Path | None

    @property
    def cost(self) -> int:
        """A number in rough proportion to the time that it takes."""
        return self.point.walkers(self.start) * self.point.config.d

    @property
    def calls_python(self) -> bool:
        """Whether its steps need the GIL."""
        functions = self.point.objective, self.point.potential
        routines = (routine for f in functions for routine in getattr(f, "_routines", ()))
        return self.point.extra_force is not None or any(isinstance(r, Callback) for r in routines)

    def run(self, threads: int, listener: Listener) -> Outcome:
        swarm, plan, path = None, self.plan, self.path
        try:
            if path is not None and path.exists():
                from ..storage import resume

                trace = resume(path, **self.point.functions, threads=threads, progress=listener)
            else:
                swarm = self.point.swarm(self.seed, self.start, threads)
                trace = swarm.run(
                    plan.last, record=plan.record, every=plan.every, store=path, progress=listener
                )
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            failure = None if isinstance(error, KeyboardInterrupt) else error
            return Outcome.of(swarm.partial_trace if swarm and not path else None, failure)
        # A stored trace is opened again where it is needed, and does not have to travel.
        return Outcome(Outcome.of(trace).status, trace=None if path else trace)

    def replica(self, outcome: Outcome) -> Replica:
        point = self.point
        about = point.labels, self.seed, point.config, point.walkers(self.start)
        return Replica(*about, **vars(outcome))


def run_batch(jobs: Sequence[Job], threads: int, listener: Listener | None) -> list[Outcome]:
    """Runs jobs in turn. After Ctrl-C, the outcomes end with an unfinished one."""
    outcomes: list[Outcome] = []

    def report(steps: int) -> None:
        if listener is not None:
            listener(len(outcomes) * jobs[0].plan.last + steps)

    try:
        for job in jobs:
            outcomes.append(job.run(threads, report))
            if outcomes[-1].status == "unfinished":
                break
    except KeyboardInterrupt:
        outcomes.append(Outcome())
    return outcomes[: len(jobs)]
