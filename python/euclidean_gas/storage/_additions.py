"""The attributes and variables that users add to a store with xarray."""

from __future__ import annotations

import json
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from ._arrays import METADATA


class Additions(NamedTuple):
    """The root's `attributes`, and the Zarr metadata of the `arrays` that are not the store's."""

    attributes: dict[str, Any]
    arrays: dict[str, Any]

    @classmethod
    def read(cls, path: Path, own: Collection[str]) -> Self:
        try:
            root = json.loads((path / METADATA).read_bytes())
            listed = root["consolidated_metadata"]["metadata"]
            arrays = {
                name: metadata
                for name, metadata in listed.items()
                if "/" not in name and name not in own and metadata["node_type"] == "array"
            }
            json.dumps([root["attributes"], arrays], allow_nan=False)
            return cls(root["attributes"], arrays)
        except (OSError, ValueError, KeyError, TypeError):
            return cls({}, {})

    def over(self, dimension: str) -> list[str]:
        """The arrays that have this dimension."""
        return [name for name, array in self.arrays.items() if dimension in _dimensions(array)]

    def fitted(self, sizes: Mapping[str, int], relabelled: Collection[str]) -> dict[str, Any]:
        """The arrays at the new `sizes` of their dimensions, where they go on as NaN.

        One that cannot stays on disk, but is left out, or the group would not open.
        """
        arrays = {}
        for name, array in self.arrays.items():
            old, dimensions = array["shape"], _dimensions(array)
            new = [sizes.get(each, size) for each, size in zip(dimensions, old, strict=True)]
            grows = array["fill_value"] == "NaN" and all(map(int.__le__, old, new))
            if (new == old or grows) and not set(dimensions) & set(relabelled):
                arrays[name] = array | {"shape": new}
            else:
                warnings.warn(
                    f"your variable {name!r} no longer fits the store's dimensions, so xarray "
                    "leaves it out. zarr.open_array still opens its folder",
                    stacklevel=1,
                )
        return arrays


def _dimensions(array: Mapping[str, Any]) -> list[str]:
    return list(array.get("dimension_names") or [""] * len(array["shape"]))
