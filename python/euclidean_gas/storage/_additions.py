"""The attributes, variables and groups that users add to a store with xarray."""

from __future__ import annotations

import json
import warnings
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from ._chunks import METADATA
from ._files import PRIVATE, Json, read_bytes

#: What xarray notes about an array's encoding, which is no attribute of the user's.
_ENCODING = ("_FillValue", "dtype")


class Additions(NamedTuple):
    """What a store holds besides its own results. Zarr's metadata stands for arrays and groups."""

    #: The root's, with the store's own among them.
    attributes: Json
    #: Those of each of the store's arrays and groups, likewise.
    node_attributes: dict[str, Json]
    #: The user's arrays at the root.
    arrays: Json
    #: The user's groups with all that is in them, and what the user has put in the store's groups.
    others: Json

    @classmethod
    def read(cls, path: Path, own: Collection[str]) -> Self:
        """`own` names the store's arrays. It looks into the folders, since the root's list of them
        may be out of date."""
        found = cls(_node(path).get("attributes", {}), {}, {}, {})
        own_groups = groups_of(own)
        nodes = [(name, node) for name, node in _children(path) if name != PRIVATE]
        for folder in sorted(own_groups):
            nodes += [(f"{folder}/{name}", node) for name, node in _children(path / folder)]
        for name, node in nodes:
            if name in own or name in own_groups:
                attributes = node.get("attributes", {}).items()
                found.node_attributes[name] = {k: v for k, v in attributes if k not in _ENCODING}
            elif node["node_type"] == "array" and "/" not in name:
                found.arrays[name] = node
            else:
                found.others.update(_tree(path, name, node))
        return found

    @property
    def listed(self) -> Json:
        """Their part of the consolidated metadata. xarray fails on an array with unnamed axes."""
        named = {name: array for name, array in self.arrays.items() if all(_dimensions(array))}
        return named | self.others

    def require_free(self, names: Collection[str], path: Path) -> None:
        """Refuses to write arrays of these names over the user's."""
        for name in sorted({*self.arrays, *self.others} & {*names, *groups_of(names)}):
            raise FileExistsError(
                f"{path} needs the name {name!r}, under which you have added data to it; give "
                "another store, or move that folder out of this one"
            )

    def fitted(self, sizes: Mapping[str, int], *, same_labels: bool) -> Json:
        """The arrays beside dimensions of these `sizes`."""
        return {k: _fitted(k, array, sizes, same_labels) for k, array in self.arrays.items()}


def groups_of(names: Collection[str]) -> set[str]:
    """The groups that hold these arrays, without the root."""
    return {name.rpartition("/")[0] for name in names} - {""}


def group(attributes: Json, nodes: Json | None) -> Json:
    """The metadata of a group, which may list that of all `nodes` below it."""
    listing = None
    if nodes is not None:
        # zarr takes the nodes of one group to stand together.
        names = sorted(nodes, key=lambda name: name.split("/")[:-1])
        metadata = {name: nodes[name] for name in names}
        listing = {"kind": "inline", "must_understand": False, "metadata": metadata}
    about = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    return about | {"consolidated_metadata": listing}


def _fitted(name: str, array: Json, sizes: Mapping[str, int], same_labels: bool) -> Json:
    """Along a dimension that has grown, floats go on as NaN. An array that cannot follow gets a
    dimension of its own, or xarray would not open the group."""
    shape, dimensions = list(array["shape"]), _dimensions(array)
    for axis, dimension in enumerate(dimensions):
        if dimension not in sizes:
            continue
        can_grow = array["fill_value"] == "NaN" and sizes[dimension] > shape[axis]
        if same_labels and (sizes[dimension] == shape[axis] or can_grow):
            shape[axis] = sizes[dimension]
            continue
        dimensions[axis] = f"{name}_{dimension}"
        array = array | {"dimension_names": dimensions}
        warnings.warn(
            f"your variable {name!r} no longer fits the store's dimension {dimension!r}, and now "
            f"has {dimensions[axis]!r} in its place",
            stacklevel=1,
        )
    return array | {"shape": shape}


def _node(folder: Path) -> Json:
    """The metadata of the array or group in a folder. It is empty if there is none."""
    try:
        node = json.loads(read_bytes(folder / METADATA))
    except (OSError, ValueError):
        return {}
    return node if isinstance(node, dict) and "node_type" in node else {}


def _children(folder: Path) -> Iterator[tuple[str, Json]]:
    for child in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not child.is_symlink() and (node := _node(child)):
            yield child.name, node


def _tree(root: Path, name: str, node: Json) -> Iterator[tuple[str, Json]]:
    """A node and all below it, as consolidated metadata lists them."""
    if node["node_type"] == "array":
        yield name, node
        return
    yield name, group(node.get("attributes", {}), {})
    for child, below in _children(root / name):
        yield from _tree(root, f"{name}/{child}", below)


def _dimensions(array: Json) -> list[str]:
    return list(array.get("dimension_names") or [""] * len(array["shape"]))
