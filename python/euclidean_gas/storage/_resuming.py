"""Goes on from a store's checkpoint: as the same run, or as a new one under other settings."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._model.config import GasConfig
from .._model.descriptions import describe, rebuild
from .._model.objective import Objective, as_objective
from .._model.trace import Trace
from .._run.loop import check_callback, drive
from .._run.swarm import Swarm
from .._util.arrays import Floats
from .._util.progress import Show
from ._checkpoints import read_snapshot
from ._chunks import GrowingArray
from ._directory import Directory, Location, locate
from ._errors import MismatchError, StoreError
from ._header import Header
from ._layout import STATES
from ._probes import differences
from ._reading import is_ensemble, open_trace
from ._recorder import StoreRecorder
from ._writing import Writer

Force = Callable[[Floats, Floats], ArrayLike]


def resume(
    path: Location,
    objective: Objective | None = None,
    *,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    config: GasConfig | None = None,
    threads: int | None = None,
    progress: Show = None,
    callback: Callable[[Swarm], object] | None = None,
) -> Any:
    """Takes a stored run from its last checkpoint to its end, and returns its whole `Trace`.

    The result has the same bits as an unbroken run. If the run has already finished, this says so
    on the standard error stream and changes nothing. A stored ensemble gives its `Ensemble`.

    Parameters
    ----------
    objective, potential, extra_force
        The run's own functions. A store holds no code, so only built-in ones may be left out.
    config
        If given, it must be the run's.
    threads, progress, callback
        As for `Swarm` and `Swarm.run`.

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
    root = locate(path)
    if is_ensemble(root):
        from ..ensembles import resume_ensemble

        for name, value in {"config": config, "threads": threads, "callback": callback}.items():
            if value is not None:
                raise TypeError(f"{name} applies to a single run, and {root} holds an ensemble")
        return resume_ensemble(
            root, objective, potential=potential, extra_force=extra_force, progress=progress
        )
    check_callback(callback)
    given = _given(objective, potential, extra_force)
    header = Header.read(root)
    if not (run := open_trace(header)).finished:
        with closing(Directory(root)) as directory:
            # Another writer may have moved the run on before the lock was taken.
            header = Header.read(root)
            if not (run := open_trace(header)).finished:
                swarm = _same_swarm(header, run, given, config, threads)
                with closing(_reopen(directory, header, run, swarm)) as recorder, swarm._stepping():
                    recorder.begin()
                    return drive(swarm, header.plan, recorder, progress, callback)
    header.require_chunks()
    _require_same(header, run, given, config)
    print(f"{root} is already finished: {run.status} after {len(run)} steps", file=sys.stderr)
    return run


def check(
    path: Location,
    objective: Objective | None = None,
    *,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    config: GasConfig | None = None,
) -> None:
    """Raises `MismatchError` unless all that is given is what the stored run used."""
    header = Header.read(locate(path))
    _require_same(header, open_trace(header), _given(objective, potential, extra_force), config)


def restore(
    path: Location,
    objective: Objective | None = None,
    *,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    config: GasConfig | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Swarm:
    """A swarm at a store's last checkpoint, under any settings. The store does not change.

    What is left out is taken from the store, so the swarm can also prolong a finished run.
    With another objective, it forgets its best point and its donor history.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
    >>> trace = swarm.run(30, store="warm.zarr")
    >>> restore("warm.zarr", config=trace.config.replace(velocity_noise=0.1)).steps_taken
    30
    """
    header, snapshot = _latest(path)
    run, given = open_trace(header), _given(objective, potential, extra_force)
    config = run.config if config is None else _checked_config(config)
    if config.d != run.config.d:
        raise ValueError(f"config must have the stored walkers' d = {run.config.d}, got {config.d}")
    if any(role == "objective" for role, _ in _changes(header, run, given)):
        snapshot |= {"best": None, "history": []}
    del snapshot["history"][config.donor_history :]
    settings = _complete(run, given) | {"seed": run.seed if seed is None else seed}
    return _swarm(snapshot, config, settings, threads)


def _latest(path: Location) -> tuple[Header, dict[str, Any]]:
    """The last commit, even while a run is replacing its checkpoint."""
    header = Header.read(locate(path))
    while True:
        try:
            return header, read_snapshot(header)
        except StoreError:
            if header == (header := Header.read(header.path)):
                raise


def _same_swarm(
    header: Header, run: Trace, given: dict[str, Any], config: GasConfig | None, threads: int | None
) -> Swarm:
    snapshot = read_snapshot(header)
    assert header.checkpoint is not None
    if (streams := header.checkpoint["stream_version"]) != _core.STREAM_VERSION:
        raise MismatchError(
            f"{header.path} was run by euclidean-gas {run.version} with version {streams} of the "
            f"random streams, and this release has version {_core.STREAM_VERSION}"
        )
    _require_same(header, run, given, config)
    header.require_chunks()
    if run.functions["potential"] is None:
        given = given | {"potential": None}
    return _swarm(snapshot, run.config, _complete(run, given) | {"seed": run.seed}, threads)


def _swarm(
    snapshot: dict[str, Any], config: GasConfig, settings: dict[str, Any], threads: int | None
) -> Swarm:
    swarm = Swarm(config, n=1, threads=threads, **settings)
    swarm._start(snapshot)
    return swarm


def _reopen(directory: Directory, header: Header, run: Trace, swarm: Swarm) -> StoreRecorder:
    assert header.checkpoint is not None
    directory.sweep(header.checkpoint["file"])
    # The state at which the run broke off is not among those of an unbroken run.
    lengths = header.lengths | dict.fromkeys(STATES.values(), header.regular_states)
    arrays = {
        name: GrowingArray(directory, grid, lengths[name]) for name, grid in header.grids.items()
    }
    writer = Writer(directory, header.attributes["id"], arrays)
    return StoreRecorder(swarm, header.plan, run.metadata, writer, header.checkpoint)


def _given(objective: Any, potential: Any, extra_force: Any) -> dict[str, Any]:
    if not (extra_force is None or callable(extra_force)):
        raise TypeError(f"extra_force must be callable, got {extra_force!r}")
    pair = {"objective": objective, "potential": potential}
    given = {role: None if f is None else as_objective(role, f) for role, f in pair.items()}
    return given | {"extra_force": extra_force}


def _complete(run: Trace, given: dict[str, Any]) -> dict[str, Any]:
    """The given functions, and the store's own for those that are left out."""
    functions = dict(given)
    for role, description in run.functions.items():
        if description is not None and given[role] is None:
            functions[role] = rebuild(description)
            if functions[role] is None:
                raise TypeError(
                    f"this run's {role} was {description['text']}, and a store holds no code; "
                    f"pass it again as {role}="
                )
    return functions


def _checked_config(config: object) -> GasConfig:
    if not isinstance(config, GasConfig):
        raise TypeError(f"config must be an eg.GasConfig, got {config!r}")
    return config


def _require_same(
    header: Header, run: Trace, given: dict[str, Any], config: GasConfig | None
) -> None:
    if config is not None and _checked_config(config) != run.config:
        was, now = run.config.to_dict(), config.to_dict()
        changed = (f"{k} was {was[k]!r}, and is {now[k]!r}" for k in was if was[k] != now[k])
        raise MismatchError(f"the configuration is not that of {header.path}: {'; '.join(changed)}")
    for role, evidence in _changes(header, run, given):
        raise MismatchError(f"the {role} is not that of {header.path}: {evidence}")


def _changes(header: Header, run: Trace, given: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The role of each given function that is not the run's, and the evidence."""
    stored, shared = dict(run.functions), run.functions["potential"] is None
    stored["potential"] = stored["potential"] or stored["objective"]
    for role, function in given.items():
        if function is None:
            continue
        was, now = stored[role], describe(function)
        # A function of the user's may be renamed or rewritten, as long as it gives the same.
        if was is None or any(was.get(key) != now.get(key) for key in ("name", "parameters")):
            yield role, f"it was {was and was['text']}, and is {now['text']}"
    for probe in (header.checkpoint or {}).get("probes", []):
        yield from differences(probe, given, run.n)
        if shared:
            as_potential = dict.fromkeys(given) | {"potential": given["objective"]}
            for _, evidence in differences(probe, as_potential, run.n):
                yield "objective", evidence
