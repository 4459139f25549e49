"""The function that runs an ensemble."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from .. import _core
from .._model.config import GasConfig
from .._model.descriptions import describe
from .._model.objective import Objective
from .._model.trace import Level
from .._run.loop import Plan, checked_metadata
from .._util.arrays import integer
from .._util.progress import Progress, Show
from ._design import Design, Force, start_of
from ._replica import Job, Outcome
from ._results import Ensemble
from ._spreading import Spread

if TYPE_CHECKING:
    from ._stored import EnsembleStore


class ReplicaWarning(RuntimeWarning):
    """Some replicas of an ensemble failed."""


class EnsembleError(RuntimeError):
    """Every replica failed. `partial_ensemble` has them as far as they went."""

    partial_ensemble: Ensemble


def ensemble(
    config: GasConfig,
    objective: Objective,
    *,
    steps: int,
    seeds: int | Iterable[int] | None = None,
    n: int | None = None,
    x: ArrayLike | None = None,
    v: ArrayLike | None = None,
    alive: ArrayLike | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    record: Level = "summary",
    every: int = 1,
    store: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    metadata: Mapping[str, Any] | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Show = None,
    seed: None = None,
) -> Ensemble:
    """Runs a swarm for each seed at each point of a sweep.

    Each replica has the same bits as ``Swarm(..., seed=seed).run(steps)``. One that raises an
    exception is marked as failed, with a warning, and the others go on. After Ctrl-C, the
    exception's ``partial_ensemble`` has what was done.

    Parameters
    ----------
    config, objective, potential, extra_force
        As for `Swarm`.
    steps, record, every
        As for `Swarm.run`.
    seeds
        The seeds, or their number: 100 means 0 to 99. Every point of the sweep uses them all.
    n
        The number of walkers, which each seed places for itself. Give `n` or `x`.
    x, v, alive
        A start that all replicas share, or with a further first axis, one for each seed.
    sweep
        Lists of values, which are run in all combinations. A name is a field of `config`, ``n``,
        ``objective`` or ``potential``. Under any name, dictionaries set several of them together.
    store
        A directory to write the replicas to as they go. If it holds this ensemble, or one with
        fewer seeds or values, finished replicas are skipped and the others resumed.
    overwrite
        Whether to replace the ensemble that `store` holds.
    metadata
        Anything that JSON can hold, to be kept with the ensemble.
    executor
        Where to run, such as a Dask client's ``get_executor()``. By default, on this machine.
    workers
        The most cores to use, all by default. With an executor, about how many workers it has.
    progress
        Whether to show a bar. By default a long job in a terminal or a notebook does.
        A function takes the bar's place, and is told the steps done by all replicas.
    seed
        Refused, with a pointer to `seeds`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    >>> runs = ensemble(config, bowl, n=64, steps=50, seeds=16)
    >>> alive = runs.mean("output_alive")
    >>> print(alive.value[-1], alive.stderr[-1], alive.count[-1], alive.extinct[-1])
    64.0 0.0 16 0
    """
    if seeds is None or seed is not None:
        raise TypeError("give seeds, and not seed: their number such as 100, or a list such as [3]")
    base: dict[str, Any] = {"config": config, "n": n, "objective": objective}
    base |= {"potential": potential, "extra_force": extra_force}
    starts = {"x": x, "v": v, "alive": alive}
    design = Design.checked(base, sweep, seeds, starts, Plan.checked(0, steps, record, every))
    _check_workers(executor, workers)
    if not isinstance(overwrite, bool):
        raise TypeError(f"overwrite must be True or False, got {overwrite!r}")
    metadata = None if metadata is None else checked_metadata(metadata)
    _require_memory(design, stored=store is not None)
    if store is None:
        return _reported(_in_memory(design, metadata or {}, executor, workers, progress))
    from ._stored import EnsembleStore, writing

    with writing(store) as path:
        prepared = EnsembleStore.prepare(path, design, overwrite, metadata)
        return _reported(_stored(design, prepared, executor, workers, progress))


def load_ensemble(path: str | os.PathLike[str]) -> Ensemble:
    """A stored ensemble, as far as it has got. `euclidean_gas.load` calls this."""
    from ._stored import EnsembleStore

    return EnsembleStore.open(path).load()


def resume_ensemble(
    path: str | os.PathLike[str],
    objective: Objective | None = None,
    *,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Show = None,
) -> Ensemble:
    """Finishes a stored ensemble. `euclidean_gas.resume` calls this, on the default executor."""
    from ._stored import EnsembleStore, writing

    _check_workers(executor, workers)
    given = {"objective": objective, "potential": potential, "extra_force": extra_force}
    store = EnsembleStore.open(path)
    if (runs := store.load()).finished:
        store.require_functions(store.design(given, needed=False))
        print(f"{store.path} is already finished", file=sys.stderr)
        # A finished store may be read-only.
        if store.has_summaries:
            return runs
    with writing(path):
        # Another writer may have changed it before the lock was taken.
        store = EnsembleStore.open(path)
        design = store.design(given, needed=not (finished := store.load().finished))
        if not finished:
            store.require_part_of(design)
        return _reported(_stored(design, store, executor, workers, progress))


def _check_workers(executor: object, workers: object) -> None:
    if not (executor is None or isinstance(executor, Executor)):
        advice = "; use its get_executor()" if hasattr(executor, "get_executor") else ""
        raise TypeError(f"executor must be a concurrent.futures.Executor, got {executor!r}{advice}")
    if workers is not None:
        integer("workers", workers, 1)


def _jobs(design: Design, store: EnsembleStore | None) -> list[Job]:
    starts = {seed: start_of(design.starts, k) for k, seed in enumerate(design.seeds)}
    locate = store.replica_path if store else lambda labels, seed: None
    return [
        Job(point, seed, start, design.plan, locate(point.labels, seed))
        for point in design.points
        for seed, start in starts.items()
    ]


def _in_memory(
    design: Design,
    metadata: Mapping[str, Any],
    executor: Executor | None,
    workers: int | None,
    progress: Show,
) -> Ensemble:
    jobs, plan = _jobs(design, None), design.plan
    objective = " or ".join(dict.fromkeys(describe(p.objective)["text"] for p in design.points))
    about = design.config, objective, design.sweep, design.seeds, plan.last, plan.record, plan.every

    def assemble(outcomes: list[Outcome]) -> Ensemble:
        replicas = tuple(map(Job.replica, jobs, outcomes))
        return Ensemble(*about, _core.__version__, metadata, replicas)

    return _spread(jobs, assemble, executor, workers, progress)


def _stored(
    design: Design,
    store: EnsembleStore,
    executor: Executor | None,
    workers: int | None,
    progress: Show,
) -> Ensemble:
    runs = store.load()
    jobs = [
        job for job, replica in zip(_jobs(design, store), runs, strict=True) if not replica.finished
    ]

    def assemble(outcomes: list[Outcome]) -> Ensemble:
        store.note_failures(map(Job.replica, jobs, outcomes))
        store.write_summaries(done := store.load(), final=True)
        return done

    if jobs:
        store.outdate_summaries()
        store.refresh_summaries()
        return _spread(jobs, assemble, executor, workers, progress, store.refresh_summaries)
    return runs if store.has_summaries else assemble([])


def _spread(
    jobs: list[Job],
    assemble: Callable[[list[Outcome]], Ensemble],
    executor: Executor | None,
    workers: int | None,
    progress: Show,
    meanwhile: Callable[[], None] = lambda: None,
) -> Ensemble:
    with Progress(len(jobs) * jobs[0].plan.last, progress) as bar:

        def reach(steps: int) -> None:
            bar.reach(steps)
            meanwhile()

        spread = Spread(jobs, reach)
        try:
            spread.run(executor, workers)
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["partial_ensemble"] = assemble(spread.outcomes)
            raise
    return assemble(spread.outcomes)


def _require_memory(design: Design, stored: bool) -> None:
    """The summaries are gathered in memory even with a store."""
    start = start_of(design.starts, 0)
    plan = replace(design.plan, record="summary") if stored else design.plan
    each_seed = sum(plan.memory(point.walkers(start), point.config.d) for point in design.points)
    job = f"an ensemble of {len(design.seeds) * len(design.points)} replicas"
    try:
        _core.require_memory(len(design.seeds) * each_seed, job)
    except MemoryError as error:
        less = "Record less, keep fewer states with every=, write them to disk with store=, or run"
        advice = "Run" if plan.record == "summary" else less
        raise MemoryError(f"{error}. {advice} fewer replicas or steps") from None


def _reported(runs: Ensemble) -> Ensemble:
    """No failure passes in silence."""
    failed = [replica for replica in runs if replica.status == "failed"]
    if not failed:
        return runs
    first = failed[0]
    message = (
        f"{len(failed)} of {len(runs)} replicas failed, the first at {first.name}: {first.error}"
    )
    if len(failed) < len(runs):
        warnings.warn(message, ReplicaWarning, stacklevel=3)
        return runs
    error = EnsembleError(message)
    error.partial_ensemble = runs
    if first.traceback:
        error.add_note(first.traceback)
    raise error
