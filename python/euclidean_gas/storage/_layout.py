"""Which arrays make up a run. Each grows along its first dimension."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core import STAGES
from .._model.state import State
from .._model.step_trace import FIELDS, Rotations, StepTrace
from .._model.trace import Trace

#: The name of an array, and rows to add to it.
Rows: TypeAlias = tuple[str, NDArray[Any]]

_BYTES_OF_ROTATIONS = 1 << 24


def stored_name(field: str) -> str:
    """The array that holds a field of a StepTrace."""
    return field.replace(".", "_")


def _arrays(dimensions: str, dtype: str, *names: str) -> dict[str, tuple[tuple[str, ...], str]]:
    return dict.fromkeys(names, (tuple(dimensions.split()), dtype))


def _stages(*parts: str) -> list[str]:
    return [f"{stage}_{part}" for stage in STAGES for part in parts]


_SUMMARY = {
    **_arrays("summary_step", "int64", "summary_step", "cloned", "revived", "components"),
    **_arrays("summary_step", "int64", "largest_component"),
    **_arrays("summary_step", "float64", "input_best_objective", "input_mean_objective"),
    **_arrays("summary_step", "int64", "output_alive"),
    **_arrays("summary_step dim", "float64", "output_position_mean"),
    **_arrays("summary_step", "float64", "output_position_variance", "output_kinetic_energy"),
}
_STATES = {
    **_arrays("step", "int64", "step"),
    **_arrays("step walker dim", "float64", "x", "v"),
    **_arrays("step walker", "bool", "alive"),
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
#: The dimensions and the type of each array, at each level of recording.
ARRAYS = {"summary": _SUMMARY, "states": _SUMMARY | _STATES, "full": _SUMMARY | _STATES | _STEPS}
DIMENSIONS = {name: dimensions for name, (dimensions, _) in ARRAYS["full"].items()}
#: The arrays behind the names of `Trace.summary`, and behind the states.
SUMMARY = {"step" if name == "summary_step" else name: name for name in _SUMMARY}
STATES = {"steps" if name == "step" else name: name for name in _STATES}


def row_shape(name: str, n: int, d: int) -> tuple[int, ...]:
    sizes = {"walker": n, "kick": 2, "dim": d, "row": d, "column": d}
    return tuple(sizes[dimension] for dimension in DIMENSIONS[name][1:])


def summary_rows(summary: Mapping[str, NDArray[Any]]) -> Iterator[Rows]:
    return ((SUMMARY[name], values) for name, values in summary.items())


def state_rows(step: int, state: State) -> Iterator[Rows]:
    yield "step", np.array([step])
    yield from ((name, values[None]) for name, values in vars(state).items())


def step_rows(step: StepTrace) -> Iterator[Rows]:
    rotations = step.rotations
    yield "traced_step", np.array([step.step])
    yield "rotation_count", np.array([len(rotations)])
    for field in FIELDS:
        if field != "rotations":
            yield stored_name(field), step._field(field)[None]
    if isinstance(rotations, Rotations):
        # All at once, the matrices can take d times the memory of the walkers.
        size = _BYTES_OF_ROTATIONS // (8 * rotations.shape[1] ** 2)
        for start in range(0, len(rotations), size):
            yield "rotations", rotations._trace.rotations(start, start + size)
    else:
        yield "rotations", rotations


def trace_rows(trace: Trace) -> Iterator[Rows]:
    """All of a trace, in pieces that need little memory."""
    yield from summary_rows(trace.summary)
    if trace.record != "summary":
        for key, name in STATES.items():
            values = trace._states[key]
            pieces = [values] if isinstance(values, np.ndarray) else values._chunks()
            yield from ((name, piece) for piece in pieces)
    for step in trace._step_traces.values():
        # The copy keeps the trace from caching every field.
        yield from step_rows(step.__copy__())
