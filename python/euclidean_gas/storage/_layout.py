"""Which attributes and arrays make up a run. Each array grows along its first dimension."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import STAGES
from .._model import schema
from .._model.config import GasConfig
from .._model.state import Best
from .._model.step_trace import FIELDS, Rotations, StepTrace
from .._model.trace import Level, Trace
from .._run.batch import Batch
from .._run.plan import Plan
from .._util.arrays import Floats, read_only
from ._chunks import Array
from ._files import PRIVATE, Json

#: The attributes that give an array's name among a trace's observables, or in its schedule.
OBSERVABLE, SCHEDULED = "observable", "scheduled"
_BYTES_OF_ROTATIONS = 1 << 24
#: Names that every file system keeps apart. Windows has devices of the excepted ones.
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z][a-z0-9_]{0,60}")


def stored_name(field: str) -> str:
    """The array that holds a field of a StepTrace."""
    return field.replace(".", "_")


def _arrays(dimensions: str, dtype: str, *names: str) -> dict[str, tuple[tuple[str, ...], str]]:
    return dict.fromkeys(names, (tuple(dimensions.split()), dtype))


def _stages(*parts: str) -> list[str]:
    return [f"{stage}_{part}" for stage in STAGES for part in parts]


#: The arrays behind the names of `Trace.summary`, and behind the states.
SUMMARY = {name: "summary_step" if name == "step" else name for name in schema.SUMMARY}
STATES = {"steps": "step", "x": "x", "v": "v", "alive": "alive"}

_SUMMARY = {
    SUMMARY[name]: (("summary_step", *column.dimensions), column.dtype)
    for name, column in schema.SUMMARY.items()
}
_KEPT = _arrays("step", "int64", "step")
_STATES = {
    name: (("step", *column.dimensions), column.dtype) for name, column in schema.WALKERS.items()
}
_STEPS = {
    **_arrays("traced_step", "int64", "traced_step", "rotation_count"),
    **_arrays("traced_step walker dim", "float64", *_stages("x", "v")),
    **_arrays("traced_step walker dim", "float64", "jitter", "thermostat", "diffusion"),
    **_arrays("traced_step walker", "bool", *_stages("alive"), "accepted"),
    **_arrays("traced_step walker", "int64", "companion", "donor", "donor_frame", "component"),
    **_arrays("traced_step walker", "float64", "reward", "separation", "fitness", "gate"),
    **_arrays("traced_step walker", "float64", "reward_score", "diversity_score"),
    **_arrays("traced_step walker", "float64", "accept_probability"),
    **_arrays("traced_step walker", "int8", "death_stage"),
    **_arrays("traced_step kick walker dim", "float64", "forces"),
    **_arrays("rotation row column", "float64", "rotations"),
}
_ALL = _SUMMARY | _KEPT | _STATES | _STEPS
#: Every name that a run's arrays, dimensions and folders may have.
_RESERVED = {PRIVATE, "planned_step", *map(str.lower, _ALL)}
_RESERVED.update(*(dimensions for dimensions, _ in _ALL.values()))


def kept_arrays(record: Level, observes: bool) -> list[str]:
    """The arrays that a level of recording has beyond the summary and the observables."""
    return {
        "summary": [*_KEPT] if observes else [],
        "states": [*_KEPT, *_STATES],
        "full": [*_KEPT, *_STATES, *_STEPS],
    }[record]


def empty_array(name: str, n: int, d: int, steps: int, kept: int) -> Array:
    """One of the arrays of `n` walkers, with chunks that suit so many steps and kept states."""
    dimensions, dtype = _ALL[name]
    sizes = {"walker": n, "kick": 2, "dim": d, "row": d, "column": d}
    most = {"summary_step": steps, "step": kept, "traced_step": kept - 1, "rotation": kept * n // 4}
    row_shape = tuple(sizes[dimension] for dimension in dimensions[1:])
    return Array.of_rows(name, dimensions, dtype, most[dimensions[0]], row_shape)


def observable_names(names: Iterable[str], taken: Collection[str] = _RESERVED) -> dict[str, str]:
    """The array of each observable. It has the same name, if that is free and fit for a folder."""

    def is_fit(name: str) -> bool:
        is_ours = name in taken or re.match(r"observed_\d|schedule_|.*_dim\d+$", name)
        return bool(_PLAIN_NAME.fullmatch(name)) and not is_ours

    return {name: name if is_fit(name) else f"observed_{k}" for k, name in enumerate(names)}


def column_in_grid(column: str, name: str, row_axes: int) -> tuple[list[str], Json]:
    """For the array `name` of a figure or an observable: the dimensions that follow those of a
    grid of replicas, and its attributes."""
    if column in schema.FIGURES:
        return ["step", *schema.FIGURES[column].dimensions], {}
    return ["kept_step", *schema.observable(name, row_axes).dimensions], {OBSERVABLE: column}


def schedule_arrays(schedule: Mapping[str, Floats]) -> Iterator[tuple[Array, Floats]]:
    """An empty array for each scheduled field, and its values."""
    for field, values in schedule.items():
        name = f"schedule_{field}"
        dimensions = ["planned_step"] if values.ndim == 1 else ["planned_step", "dim"]
        array = Array.of_rows(name, dimensions, "float64", len(values), values.shape[1:])
        yield replace(array, attributes={SCHEDULED: field}), values


def run_arrays(run: Trace, plan: Plan, observes: bool) -> list[Array]:
    """The arrays of a run's summary, states and recorded steps, empty."""
    steps, kept = plan.last - plan.first, plan.slot(plan.last) + 1
    names = [*_SUMMARY, *kept_arrays(run.record, observes)]
    return [empty_array(name, run.n, run.config.d, steps, kept) for name in names]


def observable_array(observable: str, name: str, plan: Plan, shape: tuple[int, ...]) -> Array:
    """The empty array `name` for an observable of a run, whose values have this shape."""
    dimensions = ["step", *schema.observable(name, len(shape)).dimensions]
    array = Array.of_rows(name, dimensions, "float64", plan.slot(plan.last) + 1, shape)
    return replace(array, attributes={OBSERVABLE: observable})


def step_rows(step: StepTrace) -> Iterator[tuple[str, NDArray[Any]]]:
    """The name of each array of recorded steps, and rows to add to it."""
    # The copy keeps the step itself from caching every field.
    step = copy.copy(step)
    rotations = step.rotations
    yield "traced_step", np.array([step.step])
    yield "rotation_count", np.array([len(rotations)])
    for field in FIELDS:
        if field != "rotations":
            yield stored_name(field), step.field(field)[None]
    if isinstance(rotations, Rotations):
        # All at once, the matrices can take d times the memory of the walkers.
        size = _BYTES_OF_ROTATIONS // (8 * rotations.shape[1] ** 2)
        for start in range(0, len(rotations), size):
            yield "rotations", rotations.between(start, start + size)
    else:
        yield "rotations", rotations


def plan_as_taken(run: Trace) -> Plan:
    """The plan of a run that ends where this one did."""
    return replace(Plan.of(run), last=run.planned.start + len(run))


def batch_of(run: Trace, replica: int, status: int) -> Batch:
    """One stretch with all of a run. What it has on disk stays there."""
    recorded, first = run.recorded, np.array([run.planned.start])
    batch = Batch.without_steps((run.n, run.config.d), np.array([replica]), first, status)
    batch.best_step[0] = 0
    if run.best is not None:
        batch.best_x[0], batch.best_value[0], batch.best_step[0] = run.best
    kept_steps = np.asarray(recorded.states.get("steps", batch.kept_steps))
    return replace(
        batch,
        last=first + len(run),
        state_count=np.array([len(kept_steps)]),
        trace_count=np.array([len(recorded.step_traces)]),
        summary={name: recorded.summary[name] for name in schema.FIGURES},
        kept_steps=kept_steps,
        observed=recorded.observed,
        walkers={name: rows for name, rows in recorded.states.items() if name != "steps"},
        traces=list(recorded.step_traces.values()),
    )


def attributes(trace: Trace) -> Json:
    """A run's description. What is nested is JSON inside a string."""
    best = trace.best and trace.best._asdict() | {"x": trace.best.x.tolist()}
    return {
        "version": trace.version,
        "status": trace.status,
        "record": trace.record,
        "every": trace.every,
        "walkers": trace.n,
        "first_step": trace.planned.start,
        "last_step": trace.planned.stop,
        "seed": str(trace.seed),
        "config": json.dumps(trace.config.to_dict()),
        "functions": json.dumps(trace.functions),
        "best": json.dumps(best),
        "metadata": json.dumps(trace.metadata),
    }


def trace_fields(known: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `attributes`."""
    best = json.loads(known["best"])
    return {
        **{name: known[name] for name in ("version", "status", "record", "every")},
        **{name: json.loads(known[name]) for name in ("functions", "metadata")},
        "n": known["walkers"],
        "planned": range(known["first_step"], known["last_step"]),
        "seed": int(known["seed"]),
        "config": GasConfig(**json.loads(known["config"])),
        "best": best and Best(read_only(np.array(best["x"])), best["value"], best["step"]),
    }
