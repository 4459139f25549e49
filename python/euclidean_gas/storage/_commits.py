"""The header of a commit: a store's attributes, its arrays and its archives.

The root's ``zarr.json`` is for xarray, which may rewrite it. The header in the private folder is
renamed last, and that rename is the commit.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self, TypeAlias

from ._chunks import METADATA, Array
from ._errors import StoreError, damaged, rechunked
from ._files import PRIVATE, Json, checksum, patiently, read_bytes

Kind: TypeAlias = Literal["run", "ensemble"]

FORMAT = "euclidean-gas"
FORMAT_VERSION = 3
#: The attributes by which a Zarr group is known as a store.
MARK = {"format": FORMAT, "format_version": FORMAT_VERSION}
HEADER = f"{PRIVATE}/header.json"
#: An ensemble of format 1 has this file, and no header.
MANIFEST = "ensemble.json"


@dataclass(frozen=True)
class Header:
    """One commit of the store at `path`."""

    path: Path
    kind: Kind
    #: Numbers and strings. Zarr's JSON has no infinity, and netCDF no nesting.
    attributes: Json
    arrays: Mapping[str, Array] = field(default_factory=dict)
    #: The ``.npz`` files that belong to it, by their use.
    archives: Mapping[str, str] = field(default_factory=dict)
    #: What a reader needs to know of the arrays besides.
    notes: Json = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @classmethod
    def parse(cls, path: Path, group: Json) -> Self:
        """From the metadata of a group that has all its attributes."""
        known = group["attributes"]
        try:
            contents = json.loads(known["contents"])
        except ValueError as error:
            raise damaged(path, f"the attribute contents is not JSON ({error})") from None
        attributes = {name: known[name] for name in contents["attributes"]}
        if known["checksum"] != json_checksum([attributes, known["contents"]]):
            raise damaged(path, f"{METADATA} does not match its checksum")
        arrays = {fields["name"]: Array.from_dict(fields) for fields in contents["arrays"]}
        listed = listed_in(group)
        for name in arrays.keys() & listed.keys():
            if not arrays[name].is_laid_out_as(listed[name]):
                raise rechunked(path, name)
        archives, notes = contents["archives"], contents.get("notes", {})
        version = known["format_version"]
        return cls(path, contents["kind"], attributes, arrays, archives, notes, version)

    def all_attributes(self) -> Json:
        """The attributes that `parse` reads it from."""
        contents = {
            "kind": self.kind,
            "attributes": list(self.attributes),
            "archives": self.archives,
            "notes": self.notes,
            "arrays": [array.to_dict() for array in self.arrays.values()],
        }
        text = json.dumps(contents, allow_nan=False)
        sealed = {"contents": text, "checksum": json_checksum([self.attributes, text])}
        return MARK | dict(self.attributes) | sealed

    @property
    def identity(self) -> str:
        """It stays while the store grows, and changes when its results are replaced."""
        return str(self.attributes["id"])

    def marked(self, attribute: str) -> dict[str, str]:
        """The names of the arrays that have this attribute, by its value."""
        arrays = (array for array in self.arrays.values() if attribute in array.attributes)
        return {array.attributes[attribute]: array.name for array in arrays}

    @property
    def sizes(self) -> dict[str, int]:
        """The size of each dimension of the arrays at the root."""
        sizes: dict[str, int] = {}
        for name, array in self.arrays.items():
            if "/" not in name:
                sizes.update(zip(array.dimensions, array.shape, strict=True))
        return sizes


def last_change(path: Path) -> object:
    """A value that changes with each commit to the store."""
    try:
        status = patiently(lambda: os.stat(path / _trusted_file(path)))
    except FileNotFoundError:
        raise StoreError(f"the store {path} was moved or removed after it was opened") from None
    return status.st_ino, status.st_ctime_ns


def identity_at(path: Path) -> object:
    return read_group(path, _trusted_file(path)).get("attributes", {}).get("id")


def _trusted_file(path: Path) -> str:
    return HEADER if os.path.exists(path / HEADER) else METADATA


def listed_in(group: Json) -> Json:
    """The consolidated metadata of a group."""
    listed: Json = (group.get("consolidated_metadata") or {}).get("metadata", {})
    return listed


def json_checksum(value: object) -> str:
    return checksum(json.dumps(value, sort_keys=True).encode()).hex()


def read_group(path: Path, name: str) -> Json:
    try:
        group: Json = json.loads(read_bytes(path / name))
        if group["node_type"] == "group":
            return group
        fault = f"its {name} is that of another format"
    except (FileNotFoundError, NotADirectoryError):
        fault = f"it has no {name}"
    except ValueError as error:
        fault = f"its {name} is not JSON ({error})"
    except (KeyError, TypeError):
        fault = f"its {name} does not describe a run"
    raise _no_store(path, fault)


def readable_version(path: Path, group: Json) -> int:
    """The format of a store, which must not be a later one."""
    attributes = group.get("attributes", {})
    if attributes.get("format") != FORMAT:
        raise _no_store(path, f"its {METADATA} is that of another format")
    version: int = attributes["format_version"]
    if version > FORMAT_VERSION:
        raise StoreError(
            f"the store {path} has format {version}, and this release reads formats up to "
            f"{FORMAT_VERSION}; upgrade euclidean-gas"
        )
    return version


def _no_store(path: Path, fault: str) -> StoreError:
    if (path / PRIVATE).is_dir():
        return damaged(path, fault)
    return StoreError(f"{path} is not the store of a run or an ensemble: {fault}")
