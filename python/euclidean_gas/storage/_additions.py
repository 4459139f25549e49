"""The attributes, variables and groups that users add to a store with xarray."""

from __future__ import annotations

import json
import warnings
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from ._arrays import METADATA, is_written_by_a_store
from ._files import PRIVATE

#: What xarray notes about an array's encoding, which is no attribute of the user's.
_ENCODING = ("_FillValue", "dtype")


class Additions(NamedTuple):
    """What a store holds besides its own results. Zarr's metadata stands for arrays and groups."""

    #: The root's, with the store's own among them.
    attributes: dict[str, Any]
    #: Those of each of the store's arrays, likewise.
    array_attributes: dict[str, dict[str, Any]]
    #: The user's arrays at the root.
    arrays: dict[str, Any]
    #: The user's groups, and all that is in them.
    groups: dict[str, Any]

    @classmethod
    def read(cls, path: Path, own: Collection[str]) -> Self:
        """`own` names the store's arrays. It looks into the folders, since the root's list of them
        may be out of date."""
        found = cls(_node(path).get("attributes", {}), {}, {}, {})
        own_folders = {PRIVATE, *map(_top_folder, own)}
        for name, node in _children(path):
            if name in own:
                attributes = node.get("attributes", {}).items()
                found.array_attributes[name] = {k: v for k, v in attributes if k not in _ENCODING}
            # A commit that was killed may have left nodes that `own` lacks.
            elif name in own_folders or is_written_by_a_store(node):
                continue
            elif node["node_type"] == "array":
                found.arrays[name] = node
            else:
                found.groups.update(_tree(path, name, node))
        return found

    def over(self, dimension: str) -> list[str]:
        """The arrays that have this dimension."""
        return [name for name, array in self.arrays.items() if dimension in _dimensions(array)]

    @property
    def listed(self) -> dict[str, Any]:
        """Their part of the consolidated metadata. xarray fails on an array with unnamed axes."""
        named = {name: array for name, array in self.arrays.items() if all(_dimensions(array))}
        return named | self.groups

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


def consolidated(nodes: Mapping[str, Any]) -> dict[str, Any]:
    """A group's entry that lists the metadata of these nodes."""
    return {"kind": "inline", "must_understand": False, "metadata": nodes}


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


def _node(folder: Path) -> dict[str, Any]:
    """The metadata of the array or group in a folder. It is empty if there is none."""
    try:
        node = json.loads((folder / METADATA).read_bytes())
    except (OSError, ValueError):
        return {}
    return node if isinstance(node, dict) and "node_type" in node else {}


def _children(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for child in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not child.is_symlink() and (node := _node(child)):
            yield child.name, node


def _tree(root: Path, name: str, node: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A node and all below it, as consolidated metadata lists them."""
    if node["node_type"] == "array":
        yield name, node
        return
    yield name, node | {"consolidated_metadata": consolidated({})}
    for child, below in _children(root / name):
        yield from _tree(root, f"{name}/{child}", below)


def _dimensions(array: Mapping[str, Any]) -> list[str]:
    return list(array.get("dimension_names") or [""] * len(array["shape"]))


def _top_folder(name: str) -> str:
    return name.partition("/")[0]
