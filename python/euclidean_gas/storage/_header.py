"""The root ``zarr.json``: all about a run but its arrays, and the sizes of those."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._model.config import GasConfig
from .._model.state import Best
from .._model.trace import Trace
from .._run.loop import Plan
from .._util.arrays import read_only
from ._chunks import Grid, checksum
from ._directory import METADATA, PRIVATE, SPARE
from ._errors import StoreError, damaged
from ._layout import ARRAYS

FORMAT = "euclidean-gas"
FORMAT_VERSION = 1
#: The attributes that the checksum covers. Users may add others.
_CHECKED = (
    *("version", "status", "record", "every", "walkers", "first_step", "last_step", "seed"),
    *("config", "functions", "best", "metadata", "id", "checkpoint"),
)


def attributes(trace: Trace) -> dict[str, Any]:
    """A run's description, in numbers and strings.

    What is nested is JSON inside a string. Zarr's own JSON has no infinity, and netCDF no nesting.
    """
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


def encode(
    trace: Trace, identity: str, checkpoint: Mapping[str, Any] | None, arrays: Mapping[str, Any]
) -> bytes:
    known = attributes(trace) | {"id": identity, "checkpoint": json.dumps(checkpoint)}
    mark = {"format": FORMAT, "format_version": FORMAT_VERSION}
    group = {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": mark | known | {"checksum": _checksum(known, arrays)},
        "consolidated_metadata": {"kind": "inline", "must_understand": False, "metadata": arrays},
    }
    return json.dumps(group).encode()


@dataclass(frozen=True)
class Header:
    """One commit of a store."""

    path: Path
    attributes: dict[str, Any]
    grids: dict[str, Grid]
    lengths: dict[str, int]

    @classmethod
    def read(cls, path: Path) -> Header:
        group = _read_group(path)
        known = group["attributes"]
        try:
            if known["format_version"] > FORMAT_VERSION:
                raise StoreError(
                    f"the store {path} has format {known['format_version']}, and this release "
                    f"reads formats up to {FORMAT_VERSION}; upgrade euclidean-gas"
                )
            listed = group["consolidated_metadata"]["metadata"]
            arrays = {name: listed[name] for name in ARRAYS[known["record"]]}
            if known["checksum"] != _checksum(known, arrays):
                raise damaged(path, f"{METADATA} does not match its checksum")
        except (KeyError, TypeError) as error:
            raise damaged(path, f"{METADATA} has a missing or wrong entry ({error})") from None
        shapes = {name: _chunk_shape(array) for name, array in arrays.items()}
        grids = {name: Grid(name, shape[0], tuple(shape[1:])) for name, shape in shapes.items()}
        return cls(path, known, grids, {name: array["shape"][0] for name, array in arrays.items()})

    @property
    def checkpoint(self) -> dict[str, Any] | None:
        """The checkpoint's `file`, `stream_version` and `probes`. A saved trace has none."""
        checkpoint: dict[str, Any] | None = json.loads(self.attributes["checkpoint"])
        return checkpoint

    @property
    def steps_taken(self) -> int:
        return int(self.attributes["first_step"]) + self.lengths["summary_step"]

    @property
    def plan(self) -> Plan:
        return Plan(*(self.attributes[k] for k in ("first_step", "last_step", "record", "every")))

    @property
    def regular_states(self) -> int:
        """The number of states so far that an unbroken run keeps."""
        return self.plan.slot(self.plan.last_kept(self.steps_taken)) + 1

    def trace_fields(self) -> dict[str, Any]:
        """The inverse of `attributes`."""
        known = self.attributes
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

    def require_chunks(self) -> None:
        for name, grid in self.grids.items():
            grid.require_chunks(self.path, self.lengths[name])


def _read_group(path: Path) -> Any:
    if not path.exists():
        raise FileNotFoundError(f"there is no store at {path}")
    try:
        group = json.loads((path / METADATA).read_bytes())
        if _is_rewritten(group) and (path / SPARE).is_file():
            group = json.loads((path / SPARE).read_bytes())
        if group["attributes"]["format"] == FORMAT:
            return group
    except (FileNotFoundError, NotADirectoryError):
        fault = f"it has no {METADATA}"
    except ValueError as error:
        fault = f"its {METADATA} is not JSON ({error})"
    except (KeyError, TypeError):
        fault = f"its {METADATA} does not describe a run"
    else:
        fault = f"its {METADATA} is that of another format"
    if (path / PRIVATE).is_dir():
        raise damaged(path, fault)
    raise StoreError(f"{path} is not the store of a run: {fault}")


def _is_rewritten(group: Any) -> bool:
    """Whether another Zarr writer has dropped the run's attributes or the list of its arrays."""
    if group["node_type"] != "group":
        return False
    return "checksum" not in group.get("attributes", ()) or not group.get("consolidated_metadata")


def _chunk_shape(array: Mapping[str, Any]) -> Any:
    return array["chunk_grid"]["configuration"]["chunk_shape"]


def _checksum(known: Mapping[str, Any], arrays: Mapping[str, Any]) -> str:
    sizes = {name: [array["shape"], _chunk_shape(array)] for name, array in arrays.items()}
    covered = {name: known[name] for name in _CHECKED}
    return checksum(json.dumps([covered, sizes], sort_keys=True).encode()).hex()
