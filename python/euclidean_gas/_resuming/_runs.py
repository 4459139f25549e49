"""Goes on from a run's checkpoint: as the same run, or as a new one under other settings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import storage
from .._model.callbacks import require_callable
from .._model.config import GasConfig, checked_config
from .._model.functions import Fitness, Force, Functions, Valid, given_functions
from .._model.objective import Objective
from .._model.state import Snapshot
from .._model.trace import Trace
from .._run.plan import Observable, Plan, checked_observables
from .._run.swarm import Swarm, go_on
from .._util.progress import Show
from ..objectives import Flat
from ..observables import Step
from ..storage import Location, MismatchError, MissingFunctionError, Reader, locate
from ._retaking import Retake
from ._sameness import (
    Checker,
    Difference,
    RunningFingerprint,
    complete,
    other_fields,
    other_kinds,
    other_streams,
    own_functions,
    own_observables,
)

_RESTORE = (
    "To start a new run from the stored state all the same, make a swarm with eg.restore(path, ...)"
)


def new_recorder(
    store: storage.Store, run: Trace, plan: Plan, functions: Functions
) -> storage.RunWriter:
    own = own_functions(functions.by_role()) | own_observables(plan.observe)
    return storage.RunWriter(store, run, plan, RunningFingerprint(own))


@dataclass(frozen=True)
class RunJob:
    """`euclidean_gas.resume` for the store of a run."""

    reader: Reader
    given: Mapping[str, Any]
    observe: Mapping[str, Observable] | None
    config: GasConfig | None
    verify: bool
    threads: int | None
    progress: Show
    callback: Callable[[Swarm], object] | None

    def __post_init__(self) -> None:
        if self.callback is not None:
            require_callable("callback", self.callback)

    @property
    def ending(self) -> str | None:
        run = self.reader.trace
        return f"{run.status} after {len(run)} steps" if run.finished else None

    def confirm(self) -> Trace:
        _require_same_kinds(self.reader, self.given, self.config)
        if self.verify:
            _require_same_results(self.reader, self.given, self.observe)
        return self.reader.trace

    def go_on(self, store: storage.Store) -> Trace:
        reader, run, now = self.reader, self.reader.trace, self.reader.snapshot
        setting = run.config, run.n, run.functions, run.schedule
        if reason := other_streams(reader.stream_version, *setting):
            raise MismatchError(f"{store.path} cannot go on with the same bits: {reason}", _RESTORE)
        _require_same_kinds(reader, self.given, self.config)
        functions = _functions(run, self.given)
        plan = replace(Plan.of(run), observe=_observables(run, self.observe))

        own = own_functions(functions.by_role()) | own_observables(plan.observe)
        retake = Retake(reader)
        if self.verify:
            fingerprint = _require_same(
                reader, own, partial(retake.of_all, functions, plan.observe)
            )
        else:
            fingerprint = RunningFingerprint(own)
        recorder = storage.RunWriter(store, run, plan, fingerprint, reader)
        last_step = None
        is_kept_again = plan.is_kept(now.steps_taken) and not recorder.has_present_state
        if is_kept_again and any(isinstance(f, Step) for f in plan.observe.values()):
            last_step = retake.last_step(functions)
        config = plan.config_at(run.config, now.steps_taken)
        swarm = Swarm.from_snapshot(
            config, snapshot=now, seed=run.seed, threads=self.threads, **functions.by_role()
        )
        return go_on(swarm, plan, recorder, self.progress, self.callback, last_step)


def check(
    path: Location,
    objective: Objective | None = None,
    *,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    valid: Valid | None = None,
    fitness: Fitness | None = None,
    observe: Mapping[str, Observable] | None = None,
    config: GasConfig | None = None,
) -> None:
    """Raises `MismatchError` unless all that is given is what the stored run used.

    The objective and the observables can be checked alone. Any other function of your own is
    checked by taking steps again, which needs all of them.
    """
    given = given_functions(objective, potential, extra_force, valid, fitness)

    def compare(reader: Reader) -> None:
        _require_same_kinds(reader, given, config)
        _require_same_results(reader, given, observe)

    storage.read(locate(path), compare)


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
    >>> eg.restore("warm.zarr", config=trace.config.replace(velocity_noise=0.1)).steps_taken
    30
    """
    given = given_functions(objective, potential, extra_force, valid, fitness)

    def read(reader: Reader) -> tuple[Trace, Snapshot, Functions]:
        run, now = reader.trace, reader.snapshot
        functions = complete(run.functions, given)
        if "objective" in given and _is_another_objective(reader, functions.objective):
            now = replace(now, best=None, history=())
        return run, now, functions

    run, now, functions = storage.read(locate(path), read)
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
    return storage.read(locate(path), lambda reader: (reader.trace, reader.snapshot))


def _functions(run: Trace, given: Mapping[str, Any]) -> Functions:
    """The run's functions. A potential that is given to a run without one is its objective."""
    if run.functions["potential"] is None:
        given = {role: function for role, function in given.items() if role != "potential"}
    return complete(run.functions, given)


def _observables(run: Trace, observe: Mapping[str, Observable] | None) -> dict[str, Observable]:
    """The run's observables, in its order."""
    given, names = checked_observables(observe), list(run.recorded.observed)
    if names and not given:
        raise MissingFunctionError("observe", ", ".join(map(repr, names)))
    if set(names) != set(given):
        reason = f"{run.recorded.path} has the observables {names}, not {list(given)}"
        raise MismatchError(reason, _RESTORE)
    return {name: given[name] for name in names}


def _is_another_objective(reader: Reader, objective: Objective) -> bool:
    if any(other_kinds(reader.trace.functions, {"objective": objective})):
        return True
    take_step = partial(Retake(reader).of_values, Functions(objective, Flat()))
    try:
        _require_same(reader, own_functions({"objective": objective}), take_step)
    except MismatchError:
        return True
    return False


def _require_same_kinds(reader: Reader, given: Mapping[str, Any], config: GasConfig | None) -> None:
    run, checker = reader.trace, Checker(reader.path, _RESTORE)
    if config is not None and checked_config(config) != run.config:
        fields = other_fields(run.config, config)
        changed = [f"{name} was {was!r}, and is {now!r}" for name, was, now in fields]
        checker.refuse([Difference("configuration", "; ".join(changed))])
    checker.refuse(other_kinds(run.functions, given))
    force = "objective" if run.functions["potential"] is None else "potential"
    if force in given and not given[force].has_gradient:
        checker.refuse([Difference(force, "it has no gradient")])


def _require_same_results(
    reader: Reader, given: Mapping[str, Any], observe: Mapping[str, Observable] | None
) -> None:
    """Checks the functions that are given, which need not be all."""
    run, retake, own = reader.trace, Retake(reader), own_functions(given)
    observables = _observables(run, observe) if observe else {}

    def take_steps() -> Iterable[Difference]:
        try:
            functions = complete(run.functions, given)
        except MissingFunctionError:
            if own.keys() - {"objective"}:
                raise
            if own:
                yield from retake.of_values(Functions(given["objective"], Flat()))
            yield from retake.of_observables(observables)
        else:
            yield from retake.of_all(functions, observables)

    _require_same(reader, own | own_observables(observables), take_steps)


def _require_same(
    reader: Reader, own: Mapping[str, object], take_step: Callable[[], Iterable[Difference]]
) -> RunningFingerprint:
    if not own:
        return RunningFingerprint(own)
    used, run = set(own), reader.trace
    if not len(run):
        # Before the first step, only the start and its observables can have come of them.
        has_values = [name for name, rows in run.observed.items() if not np.isnan(rows).all()]
        used = {"valid region", *own_observables(dict.fromkeys(has_values))}
    checker = Checker(reader.path, _RESTORE)
    return checker.require_same(reader.checkpoint.fingerprint, own, used, take_step)
