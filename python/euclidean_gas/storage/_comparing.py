"""Tells whether functions are those of a stored run, from what its steps had computed anyway."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._model.config import GasConfig
from .._model.functions import (
    Description,
    Functions,
    could_be,
    depends_on_seam,
    describe,
    is_built_in,
    rebuild,
)
from .._model.trace import Trace
from .._run.batch import Evidence
from .._run.plan import Plan
from .._run.swarm import Swarm
from .._util.arrays import Floats
from ..objectives import Flat
from ..observables import Step
from . import _checkpoints as checkpoints
from ._errors import MissingFunctionError
from ._files import read_archive
from ._header import Header


class Difference(NamedTuple):
    """The `role` whose function is not the run's, and the `proof`."""

    role: str
    proof: str


def other_streams(
    version: int,
    config: GasConfig,
    n: int,
    functions: Mapping[str, Description | None],
    schedule: Mapping[str, Floats],
) -> str | None:
    """Why a run with this version of the random streams cannot go on with the same bits."""
    if version == _core.STREAM_VERSION:
        return None
    if version < 3 and depends_on_seam(functions, config, schedule):
        return "its ready-made objective did not yet measure the shorter way round a periodic axis"
    keeps_draws = version == 2 or (version == 1 and config.engine.keeps_bits_of_streams_1(n))
    if keeps_draws and _core.STREAM_VERSION == 3:
        return None
    return (
        f"it was run with version {version} of the random streams, and this release has version "
        f"{_core.STREAM_VERSION}"
    )


def other_fields(was: GasConfig, now: GasConfig) -> Iterator[tuple[str, Any, Any]]:
    """The name of each field that differs, with both values."""
    old, new = was.to_dict(), now.to_dict()
    return ((name, old[name], new[name]) for name in old if old[name] != new[name])


def complete(described: Mapping[str, Description | None], given: Mapping[str, Any]) -> Functions:
    """The given functions, and the stored ones for the roles that are left out."""
    functions = dict(given)
    for role, description in described.items():
        if description is not None and role not in given:
            functions[role] = rebuild(description)
            if functions[role] is None:
                raise MissingFunctionError(role, description["text"])
    return Functions(**functions)


def other_kinds(
    described: Mapping[str, Description | None], given: Mapping[str, Any]
) -> Iterator[Difference]:
    """The given functions that do not fit their descriptions."""
    stored = {**described, "potential": described["potential"] or described["objective"]}
    for role, function in given.items():
        if not could_be(was := stored.get(role), describe(function)):
            yield Difference(
                role, f"it was {was and was['text']}, and is {describe(function)['text']}"
            )


def other_results(
    header: Header, run: Trace, plan: Plan, functions: Functions, *, values_only: bool = False
) -> Iterator[Difference]:
    """Takes the run's first step and its last one again. With `values_only`, just the objective's
    values count."""
    if values_only:
        functions = Functions(functions.objective, Flat())
    for name in header.archives.values():
        if found := checkpoints.unpack_evidence(read_archive(header.path, name)):
            yield from _replayed(*found, run, plan, functions, values_only)
    if (
        "first" not in header.archives
        and run.best is not None
        and not is_built_in(functions.objective)
    ):
        # A run of format 1, or a saved trace, has no steps to take again.
        yield from _at_best(run, functions)
    for probe in (json.loads(header.attributes["checkpoint"]) or {}).get("probes", []):
        yield from _probed(probe, run, functions, values_only)


def other_observables(archive: checkpoints.Archive, plan: Plan) -> Iterator[Difference]:
    if found := checkpoints.unpack_observation(archive):
        state, values = found
        config = GasConfig(state.x.shape[1], low=-np.inf, high=np.inf)
        swarm = Swarm(config, Flat(), x=state.x, v=state.v, alive=state.alive)
        observed = swarm.run(0, observe=plan.observe).observed
        for (name, (now,)), was in zip(observed.items(), values, strict=False):
            if isinstance(plan.observe[name], Step):
                continue
            if not np.array_equal(was, now, equal_nan=True):
                yield Difference(
                    f"observable {name!r}", f"it was {_brief(was)}, and is {_brief(now)}"
                )


def _replayed(
    evidence: Evidence, after: Any, run: Trace, plan: Plan, functions: Functions, values_only: bool
) -> Iterator[Difference]:
    before, roles = evidence.before, functions.by_role()
    # The region comes last, so that another one kills walkers and does not refuse them.
    config = plan.config_at(run.config, before.steps_taken)
    everywhere = replace(functions, valid=None).by_role()
    swarm = Swarm.from_snapshot(config, snapshot=before, seed=run.seed, **everywhere)
    try:
        config = plan.config_at(run.config, before.steps_taken + 1)
        swarm = swarm.replace(config=config, valid=functions.valid)
    except ValueError as error:
        # The step in which a moving wall took the last walkers changed nothing but their marks.
        dead = replace(before.state, alive=np.zeros_like(before.state.alive))
        if not (run.status == "extinct" and np.array_equal(checkpoints.digest(dead), after)):
            yield Difference("valid", str(error))
        return
    x, alive = swarm.x, swarm.alive
    if (lost := before.state.alive & ~alive).any() and not plan.schedule.keys() & {"low", "high"}:
        yield Difference("valid", f"x = {_brief(x[lost][0])} was inside, and is not")
    step = swarm.step()
    yield from _first_change(
        "objective", "reward", x[alive], evidence.reward[alive], step.reward[alive]
    )
    if values_only:
        return
    if functions.fitness is not None:
        yield from _first_change(
            "fitness", "value", x[alive], evidence.fitness[alive], step.fitness[alive]
        )
    if not np.array_equal(checkpoints.digest(swarm.state), after):
        force = "objective" if functions.potential is None else "potential"
        movers = [force, *(role for role in ("extra_force", "valid") if roles[role] is not None)]
        proof = f"step {step.step} now ends on other walkers, so the force or the region differs"
        yield Difference(" or the ".join(movers), proof)


def _at_best(run: Trace, functions: Functions) -> Iterator[Difference]:
    assert run.best is not None
    rows = _rows(run.best.x[None], functions.objective, run.n)
    values = functions.objective(rows)
    # A batched function's rounding may depend on the row.
    if not np.isclose(values[0], run.best.value, rtol=1e-5, atol=1e-12):
        yield from _first_change("objective", "value", rows, [run.best.value], values)


def _probed(
    probe: Mapping[str, Any], run: Trace, functions: Functions, values_only: bool
) -> Iterator[Difference]:
    """Format 1 has the functions' results at a few walkers."""
    x, v = np.array(probe["x"]), np.array(probe["v"])
    objective, potential = functions.objective, functions.potential or functions.objective
    if "value" in probe:
        yield from _first_change(
            "objective", "value", x, probe["value"], objective(_rows(x, objective, run.n))
        )
    if values_only:
        return
    # Differences depend on the release that took them.
    if "gradient" in probe and not potential.is_numeric:
        role = "objective" if potential is objective else "potential"
        gradients = potential.gradient(_rows(x, potential, run.n))
        yield from _first_change(role, "gradient", x, probe["gradient"], gradients)
    if "force" in probe and functions.extra_force is not None:
        forces = functions.extra_force(*(np.resize(rows, (run.n, x.shape[1])) for rows in (x, v)))
        yield from _first_change("extra_force", "force", x, probe["force"], np.array(forces, float))


def _rows(x: Any, objective: Any, n: int) -> Any:
    """As in a step, a batched function gets N rows, so that a JIT compiler does not retrace."""
    return np.resize(x, (n, x.shape[1])) if objective.given and objective.given.batched else x


def _first_change(role: str, what: str, x: Any, old: Any, new: Any) -> Iterator[Difference]:
    old = np.asarray(old)
    same = (old == new[: len(old)]) | (np.isnan(old) & np.isnan(new[: len(old)]))
    for i in np.argwhere(~same)[:1, 0]:
        yield Difference(
            role, f"at x = {_brief(x[i])} its {what} was {_brief(old[i])}, and is {_brief(new[i])}"
        )


def _brief(values: Any) -> str:
    exact: Any = {"float_kind": float.__repr__}
    return np.array2string(np.asarray(values), 10**6, threshold=4, edgeitems=2, formatter=exact)
