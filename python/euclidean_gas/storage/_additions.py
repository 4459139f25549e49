"""The attributes, variables and groups that users add to a store with xarray."""

from __future__ import annotations

import json
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from ._arrays import METADATA, is_written_by_a_store
from ._files import PRIVATE


class Additions(NamedTuple):
    """The root's `attributes`, and the Zarr metadata of what is not the store's own.

    That is the `arrays` at the root, and the `groups` with all that they hold.
    """

    attributes: dict[str, Any]
    arrays: dict[str, Any]
    groups: dict[str, Any]

    @classmethod
    def read(cls, path: Path, own: Collection[str]) -> Self:
        """`own` names the store's arrays."""
        try:
            root = json.loads((path / METADATA).read_bytes())
            listed = (root.get("consolidated_metadata") or {}).get("metadata", {})
            listed = {k: node for k, node in listed.items() if (path / k / METADATA).exists()}
            # A commit that was killed may have listed arrays that `own` lacks.
            ours = {
                PRIVATE,
                *own,
                *(k for k, node in listed.items() if is_written_by_a_store(node)),
            }
            folders = set(map(_top_folder, ours))
            theirs = {k: node for k, node in listed.items() if _top_folder(k) not in folders}
            arrays = {k: n for k, n in theirs.items() if "/" not in k and n["node_type"] == "array"}
            groups = {k: node for k, node in theirs.items() if k not in arrays}
            json.dumps([root["attributes"], theirs], allow_nan=False)
            return cls(root["attributes"], arrays, groups)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return cls({}, {}, {})

    def over(self, dimension: str) -> list[str]:
        """The arrays that have this dimension."""
        return [name for name, array in self.arrays.items() if dimension in _dimensions(array)]

    def require_free(self, names: Collection[str], path: Path) -> None:
        """Refuses to write arrays of these names over the user's."""
        for name in sorted({*self.arrays, *self.groups} & set(map(_top_folder, names))):
            raise FileExistsError(
                f"{path} needs the name {name!r}, under which you have added data to it; give "
                "another store, or move that folder out of this one"
            )

    def fitted(self, sizes: Mapping[str, int], relabelled: Collection[str]) -> dict[str, Any]:
        """The arrays beside dimensions of these `sizes`, of which some now mean something else."""
        return {k: _fitted(k, array, sizes, relabelled) for k, array in self.arrays.items()}


def _fitted(
    name: str, array: dict[str, Any], sizes: Mapping[str, int], relabelled: Collection[str]
) -> dict[str, Any]:
    """Along a dimension that has grown, floats go on as NaN. An array that cannot follow gets a
    dimension of its own, or xarray would not open the group."""
    shape, dimensions = list(array["shape"]), _dimensions(array)
    for axis, dimension in enumerate(dimensions):
        size = sizes.get(dimension, shape[axis])
        can_grow = array["fill_value"] == "NaN" and size > shape[axis]
        if dimension not in relabelled and (size == shape[axis] or can_grow):
            shape[axis] = size
            continue
        dimensions[axis] = f"{name}_{dimension}"
        array = array | {"dimension_names": dimensions}
        warnings.warn(
            f"your variable {name!r} no longer fits the store's dimension {dimension!r}, and now "
            f"has {dimensions[axis]!r} in its place",
            stacklevel=1,
        )
    return array | {"shape": shape}


def _dimensions(array: Mapping[str, Any]) -> list[str]:
    return list(array.get("dimension_names") or [""] * len(array["shape"]))


def _top_folder(name: str) -> str:
    return name.partition("/")[0]
