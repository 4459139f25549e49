"""Runs of formats 1 and 2. They have today's arrays, so a writer goes on from them in place."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..._model.functions import Functions
from ..._model.objective import Objective
from ..._model.state import Snapshot
from ..._run.plan import Plan
from ..._util.arrays import Floats
from .. import _layout as layout
from .._checkpoints import Checkpoint, StoredStep, unpack_snapshot
from .._chunks import METADATA, Array
from .._commits import Header, json_checksum, listed_in
from .._errors import damaged, rechunked
from .._files import Json, read_bytes
from .._reader import Comparison, Reader
from .._stored_array import StoredArray

#: The attributes of a run in format 1, which its checksum covers.
_ATTRIBUTES = (
    *("version", "status", "record", "every", "walkers", "first_step", "last_step", "seed"),
    *("config", "functions", "best", "metadata", "id", "checkpoint"),
)


class OldRun(Reader):
    """These formats have the state at which a run broke off as the last row of its arrays. Here
    that row is cut off, and shown as part of the checkpoint."""

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        self._about = json.loads(header.attributes["checkpoint"]) or {}
        names = header.marked(layout.OBSERVABLE)
        self._observed = {observable: self.array(name) for observable, name in names.items()}
        self._last_values = self._values_at_break()
        arrays = dict(header.arrays)
        for name, array in header.arrays.items():
            if self._last_values is not None and array.dimensions[0] == "step":
                arrays[name] = replace(array, shape=(array.shape[0] - 1, *array.shape[1:]))
        notes = {
            "observables": names,
            "breaks_off": self._last_values is not None,
            "stream_version": self._about.get("stream_version"),
        }
        self.header = replace(header, arrays=arrays, notes=notes)

    @cached_property
    def _steps_taken(self) -> int:
        first: int = self.header.attributes["first_step"]
        return first + self.header.arrays["summary_step"].shape[0]

    def _values_at_break(self) -> dict[str, Floats] | None:
        """The observables of the last kept state, if going on will replace that."""
        known, arrays = self.header.attributes, self.header.arrays
        if not self._about or known["status"] in ("completed", "extinct") or "step" not in arrays:
            return None
        if self.array("step")[-1:].tolist() != [self._steps_taken]:
            return None
        plan = Plan(known["first_step"], known["last_step"], known["record"], known["every"])
        values = {name: np.array(rows[-1]) for name, rows in self._observed.items()}
        has_failed = any(np.isnan(value).all() for value in values.values())
        if plan.is_kept(self._steps_taken) and not has_failed:
            return None
        return values

    @cached_property
    def checkpoint(self) -> Checkpoint:
        if "last" not in self.header.archives:
            return Checkpoint()
        arrays, best = self.archive("last"), layout.trace_fields(self.header.attributes)["best"]
        now = unpack_snapshot(arrays, "", self._steps_taken, best)
        broken_off = {} if self._last_values is None else {0: self._last_values}
        return Checkpoint(
            {0: now.for_engine()}, {}, broken_off, None, StoredStep.from_archive(arrays)
        )

    def sampled_states(self) -> list[Snapshot]:
        """Format 2 also has the last state on which any observable had a value."""
        samples = super().sampled_states()
        arrays = self.archive("last") if "last" in self.header.archives else {}
        row = _last_row_with_a_value(self.trace.recorded.observed)
        if "observed_x" in arrays and row is not None:
            samples.append(unpack_snapshot(arrays, "observed_", int(self.trace.steps[row])))
        return samples

    def probes(self, functions: Functions, values_only: bool) -> Iterator[Comparison]:
        n = self.trace.n
        objective, potential = functions.objective, functions.potential or functions.objective
        for probe in self._about.get("probes", []):
            x, v = np.array(probe["x"]), np.array(probe["v"])
            if "value" in probe:
                values = objective(_rows(x, objective, n))
                yield Comparison("objective", "value", x, probe["value"], values)
            # Differences depend on the release that took them.
            if "gradient" in probe and not (values_only or potential.is_numeric):
                role = "objective" if potential is objective else "potential"
                gradients = potential.gradient(_rows(x, potential, n))
                yield Comparison(role, "gradient", x, probe["gradient"], gradients)
            if "force" in probe and functions.extra_force is not None:
                forces = functions.extra_force(*(np.resize(a, (n, x.shape[1])) for a in (x, v)))
                yield Comparison("extra_force", "force", x, probe["force"], np.array(forces, float))


def _rows(x: Floats, objective: Objective, n: int) -> Floats:
    """As in a step, a batched function gets N rows, so that a JIT compiler does not retrace."""
    return np.resize(x, (n, x.shape[1])) if objective.given and objective.given.batched else x


def _last_row_with_a_value(observed: Mapping[str, StoredArray]) -> int | None:
    for row in reversed(range(min(map(len, observed.values()), default=0))):
        if not all(np.isnan(rows[row]).all() for rows in observed.values()):
            return row
    return None


def first_header(path: Path, root: Json, trusted: Json) -> Header:
    """Format 1 has no list of its own arrays, so the copy's consolidated metadata serves."""
    shown = root.get("attributes", {})
    if "checksum" in shown and shown["format_version"] == 1:
        _parse(path, root, listed_in(trusted))
    header = _parse(path, trusted, listed_in(trusted))
    return header if root == trusted else _with_deleted_chunks(header)


def _parse(path: Path, group: Json, own: Json) -> Header:
    known, listed, arrays = group["attributes"], listed_in(group), {}
    for name, metadata in own.items():
        found: Json = listed.get(name) or metadata
        shape, chunks = found["shape"], found["chunk_grid"]["configuration"]["chunk_shape"]
        about = tuple(metadata["dimension_names"]), metadata["data_type"]
        arrays[name] = Array(name, *about, tuple(shape), tuple(chunks))
        if not (arrays[name].is_laid_out_as(found) and arrays[name].is_laid_out_as(metadata)):
            raise rechunked(path, name)
    attributes = {name: known[name] for name in _ATTRIBUTES}
    sizes = {name: [array.shape, array.chunks] for name, array in arrays.items()}
    if known["checksum"] != json_checksum([attributes, sizes]):
        raise damaged(path, f"{METADATA} does not match its checksum")
    checkpoint = json.loads(known["checkpoint"])
    archives = {"last": checkpoint["file"]} if checkpoint else {}
    return Header(path, "run", attributes, arrays, archives, format_version=1)


def _with_deleted_chunks(header: Header) -> Header:
    """Format 1 does not say which chunks are blank. After xarray has written to the store, a
    missing one is taken to be, unless it has positions or other floats that are never NaN."""
    path, arrays = header.path, dict(header.arrays)
    for name, array in arrays.items():
        if not array.shape[0]:
            continue  # format 1 wrote no folder for an array without rows
        try:
            same = array.is_laid_out_as(json.loads(read_bytes(path / name / METADATA)))
        except (OSError, ValueError, KeyError) as error:
            raise damaged(path, f"{name}/{METADATA} is unreadable ({error})") from None
        if not same:
            raise rechunked(path, name)
        if array.data_type != "float64" or name.startswith("output_"):
            missing = frozenset(key for key in array.row_keys() if not (path / key).exists())
            arrays[name] = replace(array, blank=missing)
    return replace(header, arrays=arrays)
