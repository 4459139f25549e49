"""The pickles of releases 0.1.0 and 0.2.0, which name classes by the files that they stood in.

A file that is gone is imported as a stand-in. There a public class is today's, whose `__setstate__`
has an old state brought up to date here, and any other class only holds what was pickled.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any, Self, TypeAlias

import cloudpickle
import numpy as np

from ... import _core
from ..._model.functions import ROLES
from ..._model.schema import SUMMARY
from ..._model.state import Best, Frame, Snapshot, State
from ..._model.trace import Trace
from ..._run.batch import UNFINISHED, Batch
from ..._util.pickling import public_class
from .._chunks import Array
from .._stored_array import Source, StoredArray
from .._stored_steps import ByPosition, StoredSteps
from ._ensembles_1 import outline_archive, replica_batch

_State: TypeAlias = dict[str, Any]

#: The old files, by the public classes that pickles name in each. Its other classes are private.
_FILES = {
    # Release 0.1.0.
    "config": ["GasConfig"],
    "objective": ["Objective"],
    "state": ["Best", "State"],
    "step_trace": ["Innovations", "StepTrace"],
    "swarm": ["Swarm"],
    "trace": ["Trace"],
    "ensembles.replica": ["Replica"],
    "ensembles.results": ["Average", "Ensemble"],
    "laws.estimate": ["Estimate"],
    "storage.chunks": [],
    "storage.header": [],
    "storage.lazy": [],
    "storage.reading": [],
    # Release 0.2.0.
    "ensembles._batch": [],
    "storage._arrays": [],
    "storage._header": [],
    "storage._lazy": [],
    "storage._reading": [],
}
#: The `replica` that 0.2.0 gave a stretch once its replica had started over.
_VOID = -1


def module_spec(name: str) -> ModuleSpec | None:
    """How to import the stand-in for an old file, if there was one of this name."""
    public = _FILES.get(name.removeprefix("euclidean_gas."))
    return None if public is None else ModuleSpec(name, _StandIn(public))


class _StandIn(Loader):
    def __init__(self, public: list[str]) -> None:
        self._public = public

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = self._find

    def _find(self, name: str) -> type:
        if name in self._public:
            kind: type = public_class(name)
            return kind
        if not name.lstrip("_")[:1].isupper():
            raise AttributeError(f"{name} is no class that a pickle of an earlier release names")
        return _Held


class _Held:
    """Any private object: its attributes, or the `items` of a named tuple."""

    items: tuple[Any, ...]

    def __new__(cls, *items: object) -> Self:
        held = super().__new__(cls)
        held.items = items
        return held

    def read(self) -> None:
        """Pickles of 0.1.0 hold a reader as its method of this name."""


def _stored_array(old: Any) -> Any:
    """An array that is still read from its store. One in memory stays as it is."""
    if isinstance(old, np.ndarray):
        return old
    parts = vars(old)
    if "_grid" in parts:
        name, rows, row_shape = parts["_grid"].items
        array = Array(name, (), old.dtype.name, old.shape, (rows, *row_shape))
        header = parts["_read"].__self__.header
    else:
        array = Array(**{k: value for k, value in vars(parts["_array"]).items() if k != "items"})
        header = vars(parts["_reader"])["_header"]
    source = Source(header.path, header.attributes["id"])
    return StoredArray(array, source, parts.get("_rows"), parts["_held"])


def swarm_state(old: _State) -> _State:
    """From 0.1.0, which had no region and no fitness."""
    now = old["snapshot"]
    state = State(now["x"], now["v"], now["alive"])
    best = now["best"] and Best(*now["best"])
    history = tuple(Frame(**frame) for frame in now["history"])
    snapshot = Snapshot(state, now["steps_taken"], best, history)
    return dict.fromkeys(ROLES) | old | {"snapshot": snapshot}


def trace_state(old: _State) -> _State:
    """A trace that read from a store still does."""
    state = {part.name: old[part.name] for part in fields(Trace) if part.name != "recorded"}
    arrays = dict(vars(old["recorded"])) if "recorded" in old else _arrays_of_first_release(old)
    if "summary" in old and "recorded" in old:
        arrays["summary"] = old["summary"]  # it had been read already
    for part in ("summary", "states", "observed", "schedule", "step_arrays"):
        arrays[part] = {name: _stored_array(rows) for name, rows in arrays.get(part, {}).items()}
    if isinstance(arrays["step_traces"], dict):
        return state | {"arrays": arrays}
    steps = ByPosition(StoredSteps(arrays["step_arrays"]), old["planned"].start)
    return state | {"arrays": arrays | {"step_traces": steps}}


def _arrays_of_first_release(old: _State) -> _State:
    summary, states = old["summary"], old["_states"]
    arrays = {"summary": summary, "states": states, "step_traces": old["_step_traces"]}
    if old["_source"] is not None:
        header, step_arrays = old["_source"].items
        arrays |= {"summary": vars(summary)["_arrays"], "states": vars(states)["_arrays"]}
        arrays |= {"path": header.path, "step_arrays": step_arrays}
    arrays["summary"] = {name: arrays["summary"][name] for name in SUMMARY}
    return arrays


def ensemble_state(old: _State) -> _State:
    if "_table" not in old:
        return _ensemble_of_first_release(old)
    table = old["_table"]
    return {
        "outline": table.outline.to_archive(),
        "batches": [_batch_state(vars(batch)) for batch in table.batches],
        "failures": {replica: failure.items for replica, failure in table.failures.items()},
        "fixed": old["_fixed"],
    }


def _batch_state(old: Mapping[str, Any]) -> _State:
    """A batch of 0.2.0 without its void stretches, and with only its own rows of a store."""
    live = old["replica"] != _VOID
    steps = np.repeat(live, old["last"] - old["first"])
    states = np.flatnonzero(np.repeat(live, old["state_count"]))
    traced = np.flatnonzero(np.repeat(live, old["trace_count"])) + old["trace_start"]

    def own_rows(rows: Any) -> Any:
        if isinstance(rows, np.ndarray):
            return rows[states]
        return _stored_array(rows).select(states + old["walker_start"])

    traces = old["traces"]
    if len(traced) and not isinstance(traces, list):
        arrays = {name: _stored_array(rows) for name, rows in traces.arrays.items()}
        traces = StoredSteps(arrays)
    each = ("replica", "first", "last", "status", "state_count", "trace_count")
    return {
        **{name: old[name][live] for name in (*each, "best_step", "best_value", "best_x")},
        "size": old["size"],
        "unobserved": np.zeros(live.sum(), np.bool_),
        "summary": {name: rows[steps] for name, rows in old["summary"].items()},
        "kept_steps": old["kept_steps"][states],
        "observed": {name: rows[states] for name, rows in old["observed"].items()},
        "walkers": {name: own_rows(rows) for name, rows in old["walkers"].items()},
        "traces": [traces[row] for row in traced],
    }


def _ensemble_of_first_release(old: _State) -> _State:
    replicas, seeds = old["replicas"], len(old["seeds"])
    points = []
    for start in range(0, len(replicas), seeds):
        first = replicas[start]
        functions = {"objective": {"text": old["objective"]}}
        for replica in replicas[start : start + seeds]:
            functions = functions if replica.trace is None else replica.trace.functions
        about = {"labels": first.labels, "config": first.config.to_dict(), "n": first.n}
        points.append(about | {"functions": functions})
    batches, failures = [], {}
    for number, replica in enumerate(replicas):
        status = _core.STATUSES.index(replica.status)
        if replica.trace is not None or status != UNFINISHED:
            batch = replica_batch(number, (replica.n, replica.config.d), status, replica.trace)
            batches.append({part.name: getattr(batch, part.name) for part in fields(Batch)})
        if replica.error is not None:
            failures[number] = replica.error, replica.traceback
    outline = outline_archive(old | {"config": old["config"].to_dict()}, points, {})
    return {"outline": outline, "batches": batches, "failures": failures, "fixed": {}}


def replica_state(old: _State) -> _State:
    if "trace" in old:
        return old | {"steps_taken": 0 if old["trace"] is None else len(old["trace"])}
    # Release 0.2.0 pickled the whole ensemble with it.
    state = dict(old)
    make_trace: partial[Trace] = state.pop("_make_trace")
    table = make_trace.func.__self__  # type: ignore[attr-defined]
    runs = object.__new__(public_class("Ensemble"))
    runs.__setstate__({"_table": table, "_fixed": {}})
    return state | {"trace": runs.replicas[make_trace.args[0]].trace}


def optimizer_state(old: _State) -> _State:
    """All that a search needs in order to go on with new runs."""
    progress = old["progress"]
    if isinstance(progress, tuple):
        progress = dict(zip(("x", "value", "nit", "nfev", "njev"), progress, strict=True))
        progress |= {"stderr": 0.0, "violations": [], "infeasibility": 0.0}
    settings: _State = {"integrality": [], "constraints": [], "batch_size": None}
    settings |= old["settings"] | {"init": [], "tol": 0.0, "atol": 0.0}
    settings.pop("without", None)
    constraints = _plain_constraints(old["constraints"]) if old.get("constraints") else None
    return old | {"settings": settings, "progress": progress, "constraints": constraints}


class _ConstraintsReader(pickle.Unpickler):
    """Release 0.2.0 pickled an optimizer's constraints as objects of private classes."""

    def find_class(self, module: str, name: str) -> Any:
        if module == "euclidean_gas.optimize._constraints":
            return SimpleNamespace
        return super().find_class(module, name)


def _plain_constraints(pickled: bytes) -> bytes:
    old = vars(_ConstraintsReader(io.BytesIO(pickled)).load())
    parts = zip(old["_parts"], old["_sizes"], strict=True)
    return bytes(cloudpickle.dumps([vars(part) | {"size": size} for part, size in parts]))
