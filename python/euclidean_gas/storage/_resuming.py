"""Goes on from a run's checkpoint: as the same run, or as a new one under other settings."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._model.callbacks import require_callable
from .._model.config import GasConfig, checked_config
from .._model.functions import (
    Fitness,
    Force,
    Functions,
    Valid,
    given_functions,
    is_built_in,
    role_in_words,
)
from .._model.objective import Objective
from .._model.state import Snapshot
from .._model.trace import Trace
from .._run.plan import Observable, Plan, checked_observables
from .._run.swarm import Swarm, go_on
from .._util.progress import Show
from ..objectives import Flat
from . import _checkpoints as checkpoints
from ._comparing import (
    Difference,
    complete,
    other_fields,
    other_kinds,
    other_observables,
    other_results,
    other_streams,
)
from ._errors import MismatchError, MissingFunctionError, StoreError
from ._files import Directory, Location, locate, read_archive
from ._header import Header, read_last_commit
from ._reading import open_trace
from ._recorder import StoreRecorder

_RESTORE = (
    "To start a new run from the stored state all the same, make a swarm with eg.restore(path, ...)"
)


def resume_run(
    root: Path,
    given: Mapping[str, Any],
    observe: Mapping[str, Observable] | None,
    config: GasConfig | None,
    verify: bool,
    threads: int | None,
    progress: Show,
    callback: Callable[[Swarm], object] | None,
) -> Trace:
    """`euclidean_gas.resume` for the store of a run."""
    if callback is not None:
        require_callable("callback", callback)
    header = Header.read(root)
    if not (run := open_trace(header)).finished:
        with closing(Directory(root)) as directory:
            # Another writer may have moved the run on before the lock was taken.
            header = Header.read(root)
            if not (run := open_trace(header)).finished:
                archive, now = _checkpoint(header, run)
                _require_same_streams(header, run)
                _require_same_kinds(header, run, given, config)
                functions = _functions(run, given)
                plan = replace(Plan.of(run), observe=_observables(run, observe))
                if verify and not functions.are_built_in:
                    _refuse(header, other_results(header, run, plan, functions), may_be_noise=True)
                if verify:
                    _refuse(header, other_observables(archive, plan), may_be_noise=True)
                _require_chunks(header)
                config = plan.config_at(run.config, now.steps_taken)
                swarm = Swarm.from_snapshot(
                    config, snapshot=now, seed=run.seed, threads=threads, **functions.by_role()
                )
                with StoreRecorder.reopen(directory, header, plan, archive) as recorder:
                    return go_on(swarm, plan, recorder, progress, callback)
    _require_chunks(header)
    _require_same_kinds(header, run, given, config)
    if verify:
        _require_same_results(header, run, given)
    print(f"{root} is already finished: {run.status} after {len(run)} steps", file=sys.stderr)
    return run


def check(
    path: Location,
    objective: Objective | None = None,
    *,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    valid: Valid | None = None,
    fitness: Fitness | None = None,
    config: GasConfig | None = None,
) -> None:
    """Raises `MismatchError` unless all that is given is what the stored run used.

    The objective's values can be checked alone. Any other function of your own is checked by
    taking steps again, which needs all of them.
    """
    header = Header.read(locate(path))
    run = open_trace(header)
    given = given_functions(objective, potential, extra_force, valid, fitness)
    _require_same_kinds(header, run, given, config)
    _require_same_results(header, run, given)


def restore(
    path: Location,
    objective: Objective | None = None,
    *,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    valid: Valid | None = None,
    fitness: Fitness | None = None,
    config: GasConfig | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Swarm:
    """A swarm at a store's last checkpoint, under any settings. The store does not change.

    What is left out is taken from the store, so the swarm can also prolong a finished run. With
    another objective, it forgets its best point and its donor history. Walkers outside another box
    or region die, as in `Swarm.replace`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
    >>> trace = swarm.run(30, store="warm.zarr")
    >>> restore("warm.zarr", config=trace.config.replace(velocity_noise=0.1)).steps_taken
    30
    """
    given = given_functions(objective, potential, extra_force, valid, fitness)

    def read(header: Header) -> tuple[Trace, Snapshot, Functions]:
        run = open_trace(header)
        now = _checkpoint(header, run)[1]
        functions = complete(run.functions, given)
        if "objective" in given and _is_another_objective(header, run, functions):
            now = replace(now, best=None, history=())
        return run, now, functions

    run, now, functions = read_last_commit(locate(path), read)
    own = Plan.of(run).config_at(run.config, now.steps_taken)
    config = own if config is None else checked_config(config)
    if config.d != own.d:
        raise ValueError(f"config must have the stored walkers' d = {own.d}, got {config.d}")
    roles = replace(functions, valid=None).by_role()
    seed = run.seed if seed is None else seed
    swarm = Swarm.from_snapshot(own, snapshot=now, seed=seed, threads=threads, **roles)
    return swarm.replace(config=config, valid=functions.valid)


def last_snapshot(path: Location) -> tuple[Trace, Snapshot]:
    """A stored run, and the swarm at its checkpoint."""
    header = Header.read(locate(path))
    run = open_trace(header)
    return run, _checkpoint(header, run)[1]


def _checkpoint(header: Header, run: Trace) -> tuple[checkpoints.Archive, Snapshot]:
    if "last" not in header.archives:
        raise StoreError(
            f"{header.path} holds a saved trace, which has no checkpoint; only a run with store= "
            "has one. To go on from a saved state, give its x, v and alive to a new eg.Swarm"
        )
    archive = read_archive(header.path, header.archives["last"])
    return archive, checkpoints.unpack_snapshot(archive, run.planned.start + len(run), run.best)


def _functions(run: Trace, given: Mapping[str, Any]) -> Functions:
    """The run's functions. A potential that is given to a run without one is its objective."""
    shared = run.functions["potential"] is None
    return complete(
        run.functions, {r: f for r, f in given.items() if r != "potential" or not shared}
    )


def _observables(run: Trace, observe: Any) -> dict[str, Observable]:
    """The run's observables, in its order."""
    given, names = checked_observables(observe), list(run.recorded.observed)
    if names and not given:
        raise MissingFunctionError("observe", ", ".join(map(repr, names)))
    if set(names) != set(given):
        reason = f"{run.recorded.path} has the observables {names}, not {list(given)}"
        raise MismatchError(reason, _RESTORE)
    return {name: given[name] for name in names}


def _is_another_objective(header: Header, run: Trace, functions: Functions) -> bool:
    if any(other_kinds(run.functions, {"objective": functions.objective})):
        return True
    if is_built_in(functions.objective):
        return False
    return any(other_results(header, run, Plan.of(run), functions, values_only=True))


def _require_chunks(header: Header) -> None:
    for array in header.arrays.values():
        array.require_chunks(header.path)


def _require_same_streams(header: Header, run: Trace) -> None:
    version = json.loads(header.attributes["checkpoint"])["stream_version"]
    if reason := other_streams(version, run.config, run.n, run.functions, run.schedule):
        raise MismatchError(f"{header.path} cannot go on with the same bits: {reason}", _RESTORE)


def _require_same_kinds(
    header: Header, run: Trace, given: Mapping[str, Any], config: GasConfig | None
) -> None:
    if config is not None and checked_config(config) != run.config:
        changed = (
            f"{k} was {was!r}, and is {now!r}" for k, was, now in other_fields(run.config, config)
        )
        reason = f"the configuration is not that of {header.path}: {'; '.join(changed)}"
        raise MismatchError(reason, _RESTORE)
    _refuse(header, other_kinds(run.functions, given))
    force = "objective" if run.functions["potential"] is None else "potential"
    if force in given and not given[force].has_gradient:
        _refuse(header, [Difference(force, "it has no gradient")])


def _require_same_results(header: Header, run: Trace, given: Mapping[str, Any]) -> None:
    """Checks the functions that are given, which need not be all."""
    if not (own := {role for role, function in given.items() if not is_built_in(function)}):
        return
    try:
        functions, values_only = complete(run.functions, given), False
    except MissingFunctionError:
        if own != {"objective"}:
            raise
        functions, values_only = Functions(given["objective"], Flat()), True
    changes = other_results(header, run, Plan.of(run), functions, values_only=values_only)
    _refuse(header, changes, may_be_noise=True)


def _refuse(
    header: Header, differences: Iterable[Difference], *, may_be_noise: bool = False
) -> None:
    for role, proof in differences:
        reason = f"the {role_in_words(role)} is not that of {header.path}: {proof}"
        raise MismatchError(reason, _RESTORE, may_be_noise)
