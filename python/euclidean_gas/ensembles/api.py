"""The function that runs an ensemble."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._arrays import integer
from .._progress import Progress
from .._running import Plan
from ..config import GasConfig
from ..objective import Objective
from ..trace import Level
from .design import Design, Force
from .replica import Job, Outcome
from .results import Ensemble
from .spreading import Spread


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
    seeds: int | Iterable[int],
    n: int | None = None,
    x: ArrayLike | None = None,
    v: ArrayLike | None = None,
    alive: ArrayLike | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    record: Level = "summary",
    every: int = 1,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: bool | None = None,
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
    executor
        Where to run, such as a Dask client's ``get_executor()``. By default, on this machine.
    workers
        The most cores to use, all by default. With an executor, about how many workers it has.
    progress
        Whether to show a bar. By default a long job in a terminal or a notebook does.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    >>> runs = ensemble(config, bowl, n=64, steps=50, seeds=16)
    >>> alive = runs.mean("output_alive")
    >>> print(alive.value[-1], alive.stderr[-1], alive.count[-1], alive.extinct[-1])
    64.0 0.0 16 0
    """
    base: dict[str, Any] = {"config": config, "n": n, "objective": objective}
    base |= {"potential": potential, "extra_force": extra_force}
    starts = {"x": x, "v": v, "alive": alive}
    design = Design.checked(base, sweep, seeds, starts, Plan.checked(0, steps, record, every))
    if not (executor is None or isinstance(executor, Executor)):
        advice = "; use its get_executor()" if hasattr(executor, "get_executor") else ""
        raise TypeError(f"executor must be a concurrent.futures.Executor, got {executor!r}{advice}")
    workers = None if workers is None else integer("workers", workers, 1)
    starts_by_seed = [(seed, design.start(k)) for k, seed in enumerate(design.seeds)]
    jobs = [Job(point, *each, design.plan) for point in design.points for each in starts_by_seed]

    with Progress(len(jobs) * design.plan.last, progress) as bar:
        spread = Spread(jobs, bar)
        try:
            spread.run(executor, workers)
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["partial_ensemble"] = _assemble(design, jobs, spread.outcomes)
            raise
    return _reported(_assemble(design, jobs, spread.outcomes))


def _assemble(design: Design, jobs: Sequence[Job], outcomes: Sequence[Outcome]) -> Ensemble:
    plan = design.plan
    objective = " or ".join(dict.fromkeys(repr(point.objective) for point in design.points))
    about = design.config, objective, design.sweep, design.seeds, plan.last, plan.record, plan.every
    return Ensemble(*about, _core.__version__, tuple(map(Job.replica, jobs, outcomes)))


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
    error.add_note(first.traceback or "")
    raise error
