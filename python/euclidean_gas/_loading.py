"""Opens and resumes a store. This is the one place that tells a run from an ensemble."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from concurrent.futures import Executor

from . import _resuming, storage
from ._model.config import GasConfig
from ._model.functions import Fitness, Force, Valid, given_functions
from ._model.objective import Objective
from ._model.trace import Trace
from ._run.plan import Observable
from ._run.start import Law
from ._run.swarm import Swarm
from ._util.arrays import flag
from ._util.progress import Show
from .ensembles._api import EnsembleJob
from .ensembles._dispatch import Where
from .ensembles._results import Ensemble
from .ensembles._reuse import Stored
from .storage import Location, Reader, locate


def load(path: Location) -> Trace | Ensemble:
    """Opens a stored run as a `Trace`, or a stored ensemble as an `Ensemble`.

    Walkers are read when they are used, and nothing is imported or unpickled. A run that was
    killed, or is still going, opens as it was at its last checkpoint.

    Raises
    ------
    StoreError
        If the directory is not a store, is damaged, or has a later format.
    """
    return storage.read(locate(path), _results)


def _results(reader: Reader) -> Trace | Ensemble:
    return reader.trace if reader.kind == "run" else Ensemble(Stored(reader).table)


def resume(
    path: Location,
    objective: Objective | None = None,
    *,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    valid: Valid | None = None,
    fitness: Fitness | None = None,
    observe: Mapping[str, Observable] | None = None,
    x: Law | None = None,
    v: Law | None = None,
    alive: Law | None = None,
    config: GasConfig | None = None,
    together: bool = False,
    verify: bool = True,
    threads: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Show = None,
    callback: Callable[[Swarm], object] | None = None,
) -> Trace | Ensemble:
    """Takes a stored run or ensemble from its last checkpoint to its end, and returns all of it.

    The result has the same bits as an unbroken run. If there is nothing left to do, this says so
    on the standard error stream and changes nothing.

    Parameters
    ----------
    objective, potential, extra_force, valid, fitness, observe
        The run's own functions. A store holds no code, so only built-in ones may be left out.
    x, v, alive
        For an ensemble, the laws that its starts are drawn from.
    config
        For a run. If given, it must be the run's.
    verify
        Whether to check that your functions are the ones that it began with. One with noise of its
        own needs False.
    threads, callback
        For a run, as for `Swarm` and `Swarm.run`.
    together, workers, executor
        For an ensemble, as for `ensemble`.
    progress
        Whether to show a bar.

    Raises
    ------
    MismatchError
        If a function, the configuration or the random streams are not those of the run.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
    >>> swarm.run(30, store="paused.zarr", callback=lambda swarm: swarm.steps_taken == 12)
    <Trace of 12 steps: stopped, ...>
    >>> eg.resume("paused.zarr")
    <Trace of 30 steps: completed, ...>
    """
    root, verify = locate(path), flag("verify", verify)
    given = given_functions(objective, potential, extra_force, valid, fitness)
    together = flag("together", together)
    laws = {"x": x, "v": v, "alive": alive}

    def prepare(reader: Reader) -> _resuming.Job[Trace | Ensemble]:
        if reader.kind == "run":
            places = {"together": together or None, "workers": workers, "executor": executor}
            _refuse("an ensemble", f"{root} holds none", **laws, **places)
            return _resuming.RunJob(
                reader, given, observe, config, verify, threads, progress, callback
            )
        fact = f"{root} holds an ensemble"
        _refuse("a single run", fact, config=config, threads=threads, callback=callback)
        where, stored = Where(workers, executor), Stored(reader)
        return EnsembleJob(reader, stored, given, observe, laws, together, verify, where, progress)

    return _resuming.resume(root, prepare)


def _refuse(kind: str, fact: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise TypeError(f"{name} applies to {kind}, and {fact}")
