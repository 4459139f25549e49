"""A commit of a store: its attributes, its arrays and its archives.

The header stands twice. ``zarr.json`` is for xarray, which may rewrite it. The copy in the private
folder is renamed last, and that rename is the commit.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypeVar

from ._additions import Additions, consolidated
from ._arrays import METADATA, Array
from ._errors import StoreError, damaged, rechunked
from ._files import LOCK, PRIVATE, Directory, Drafts, checksum

Kind: TypeAlias = Literal["run", "ensemble"]
_Read = TypeVar("_Read")

FORMAT = "euclidean-gas"
FORMAT_VERSION = 2
#: The attributes by which a Zarr group is known as a store.
MARK = {"format": FORMAT, "format_version": FORMAT_VERSION}
_COPY = f"{PRIVATE}/header.json"
_EMPTY_GROUP = b'{"zarr_format":3,"node_type":"group"}'
#: The attributes of a run in format 1, which its checksum covers.
_FORMAT_1 = (
    *("version", "status", "record", "every", "walkers", "first_step", "last_step", "seed"),
    *("config", "functions", "best", "metadata", "id", "checkpoint"),
)


@dataclass(frozen=True)
class Header:
    """One commit of the store at `path`."""

    path: Path
    kind: Kind
    #: Numbers and strings. Zarr's JSON has no infinity, and netCDF no nesting.
    attributes: Mapping[str, Any]
    arrays: Mapping[str, Array] = field(default_factory=dict)
    #: The ``.npz`` files that belong to it, by their use.
    archives: Mapping[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.exists():
            raise FileNotFoundError(f"there is no store at {path}")
        try:
            root = _read_group(path, METADATA)
            shown = root.get("attributes", {})
            if not (path / _COPY).is_file():
                _require_readable(path, shown)
                if "checksum" not in shown:
                    if (path / LOCK).exists():
                        raise damaged(path, f"it has no {_COPY}")
                    raise rechunked(path, "the arrays")
                return cls._parse(path, root)
            copy = _read_group(path, _COPY)
            if shown.get("format") == FORMAT:
                _require_readable(path, shown)
            # If xarray has kept our attributes they must be whole, but they may be out of date.
            if (
                "checksum" in shown
                and shown["format_version"] == copy["attributes"]["format_version"]
            ):
                cls._parse(path, root)
            header = cls._parse(path, copy)
        except (KeyError, TypeError, AttributeError) as error:
            raise damaged(path, f"{METADATA} has a missing or wrong entry ({error})") from None
        if header.format_version == 1 and root != copy:
            return header._with_deleted_chunks()
        return header

    @classmethod
    def _parse(cls, path: Path, group: dict[str, Any]) -> Self:
        known = group["attributes"]
        _require_readable(path, known)
        listed: Any = (group.get("consolidated_metadata") or {}).get("metadata")
        if known["format_version"] == 1:
            return cls._parse_format_1(path, known, listed)
        try:
            contents = json.loads(known["contents"])
        except ValueError as error:
            raise damaged(path, f"the attribute contents is not JSON ({error})") from None
        attributes = {name: known[name] for name in contents["attributes"]}
        if known["checksum"] != _checksum([attributes, known["contents"]]):
            raise damaged(path, f"{METADATA} does not match its checksum")
        arrays = {fields["name"]: Array.from_dict(fields) for fields in contents["arrays"]}
        for name in arrays.keys() & (listed or {}).keys():
            if not arrays[name].is_laid_out_as(listed[name]):
                raise rechunked(path, name)
        return cls(path, contents["kind"], attributes, arrays, contents["archives"])

    @classmethod
    def _parse_format_1(cls, path: Path, known: dict[str, Any], listed: Any) -> Self:
        """Format 1 has no list of its own arrays, so the copy's consolidated metadata serves."""
        has_copy = (path / _COPY).is_file()
        own = _read_group(path, _COPY)["consolidated_metadata"]["metadata"] if has_copy else listed
        arrays = {}
        for name, metadata in own.items():
            found = (listed or own).get(name, metadata)
            shape, chunks = found["shape"], found["chunk_grid"]["configuration"]["chunk_shape"]
            about = tuple(metadata["dimension_names"]), metadata["data_type"]
            arrays[name] = Array(name, *about, tuple(shape), tuple(chunks))
            if not (arrays[name].is_laid_out_as(found) and arrays[name].is_laid_out_as(metadata)):
                raise rechunked(path, name)
        attributes = {name: known[name] for name in _FORMAT_1}
        sizes = {name: [array.shape, array.chunks] for name, array in arrays.items()}
        if known["checksum"] != _checksum([attributes, sizes]):
            raise damaged(path, f"{METADATA} does not match its checksum")
        checkpoint = json.loads(known["checkpoint"])
        return cls(
            path, "run", attributes, arrays, {"last": checkpoint["file"]} if checkpoint else {}, 1
        )

    def _with_deleted_chunks(self) -> Self:
        """Format 1 does not say which chunks are blank. After xarray has written to the store, a
        missing one is taken to be, unless it has positions or other floats that are never NaN."""
        arrays = dict(self.arrays)
        for name, array in arrays.items():
            if not array.shape[0]:
                continue  # format 1 wrote no folder for an array without rows
            try:
                same = array.is_laid_out_as(json.loads((self.path / name / METADATA).read_bytes()))
            except (OSError, ValueError, KeyError) as error:
                raise damaged(self.path, f"{name}/{METADATA} is unreadable ({error})") from None
            if not same:
                raise rechunked(self.path, name)
            if array.data_type != "float64" or name.startswith("output_"):
                missing = frozenset(
                    key for key in array.row_keys() if not (self.path / key).exists()
                )
                arrays[name] = replace(array, blank=missing)
        return replace(self, arrays=arrays)

    @property
    def sizes(self) -> dict[str, int]:
        """The size of each dimension of the arrays at the root."""
        arrays = (array for name, array in self.arrays.items() if "/" not in name)
        return {d: n for a in arrays for d, n in zip(a.dimensions, a.shape, strict=True)}

    def version_on_disk(self) -> object:
        """A value that changes with each commit to the store."""
        try:
            status = os.stat(f"{self.path}/{METADATA}")
        except FileNotFoundError:
            raise StoreError(
                f"the store {self.path} was moved or removed after it was opened"
            ) from None
        return status.st_ino, status.st_ctime_ns


def read_last_commit(path: Path, read: Callable[[Header], _Read]) -> _Read:
    """``read(header)``, tried again if a writer has replaced the commit's files meanwhile."""
    header = Header.read(path)
    while True:
        try:
            return read(header)
        except StoreError:
            latest = Header.read(path)
            if latest == header:
                raise
            header = latest


def has_header(path: Path) -> bool:
    return (path / METADATA).exists() or (path / _COPY).exists()


def remove_run(directory: Directory, folder: str) -> None:
    """Removes the store of a run from a folder. What a user has added stays there, as a group."""
    header = Header.read(directory.path / folder)
    files = [*header.archives.values(), LOCK, f"{PRIVATE}/{METADATA}"]
    for array in header.arrays.values():
        files += [*array.row_keys(), f"{array.name}/{METADATA}"]
    # The files that make it a store go last.
    files.append(_COPY)
    users = Additions.read(header.path, header.arrays)
    own = {*header.attributes, *MARK, "contents", "checksum"}
    attributes = {name: value for name, value in users.attributes.items() if name not in own}
    if attributes or users.arrays or users.groups:
        directory.write(f"{folder}/{METADATA}", _with_additions(_group(attributes, users.listed)))
        directory.commit(directory.take_drafts(), (), durable=True)
    else:
        files.append(METADATA)
    directory.remove(f"{folder}/{file}" for file in files)


def kind_at(path: Path) -> Kind | None:
    """What a store holds, if its header can be read."""
    try:
        return Header.read(path).kind
    except (StoreError, OSError):
        return None


class Commit(NamedTuple):
    """A header with the drafts that it needs, and the header that it follows."""

    header: Header
    drafts: Drafts
    previous: Header | None


class Headless(NamedTuple):
    """A Zarr group that has no `Header` before the first commit: an ensemble of format 1."""

    arrays: Collection[str] = ()
    #: Whether the commit takes its results over.
    goes_on: bool = False


class Committer:
    """Moves a store from one header to the next."""

    def __init__(
        self, directory: Directory, previous: Header | None, headless: Headless | None = None
    ) -> None:
        self.directory, self.header, self._headless = directory, previous, headless or Headless()
        #: What each array's own metadata says, if this writer wrote it.
        self._stated: dict[str, dict[str, Any]] = {}

    def stage(self, header: Header) -> Commit:
        """Drafts all metadata. The header's chunks and archives must have been drafted."""
        # The user's arrays go first, so that after a kill none stands beside the wrong labels.
        directory, users, listed = self.directory, self._users_additions(header), {}
        groups = {PRIVATE} | {name.rpartition("/")[0] for name in header.arrays} - {""}
        for group in groups - self._stated.keys():
            # Each folder is marked as a group, so that Zarr readers that list the store accept it.
            directory.write(f"{group}/{METADATA}", _EMPTY_GROUP)
            self._stated[group] = {}
        for name, array in header.arrays.items():
            metadata = array.metadata()
            metadata["attributes"] = users.array_attributes.get(name, {}) | metadata["attributes"]
            if self._stated.get(name) != metadata:
                directory.write(f"{name}/{METADATA}", _with_additions(metadata))
                self._stated[name] = metadata
            if "/" not in name:
                listed[name] = metadata
        arrays = [array.to_dict() for array in header.arrays.values()]
        about = {"attributes": list(header.attributes), "archives": header.archives}
        contents = _strict({"kind": header.kind, **about, "arrays": arrays})
        own = MARK | dict(header.attributes)
        own |= {"contents": contents, "checksum": _checksum([header.attributes, contents])}
        # An ensemble shows xarray just what `Ensemble.to_xarray` has.
        hidden = () if header.kind == "run" else ("id", "contents", "checksum")
        shown = {name: value for name, value in own.items() if name not in hidden}
        root = _group(users.attributes | shown, users.listed | listed)
        directory.write(METADATA, _with_additions(root))
        directory.write(_COPY, _strict(_group(own, {})).encode())
        previous, self.header = self.header, header
        return Commit(header, directory.take_drafts(), previous)

    def commit(self, commit: Commit, *, durable: bool) -> None:
        """Makes a staged header the store's, and removes what only the one before it needed."""
        directory, (header, drafts, previous) = self.directory, commit
        old = previous.arrays if previous else {}
        renewed = [
            a for name, a in header.arrays.items() if name not in old or old[name].keys != a.keys
        ]
        if previous is not None or not directory.is_new:
            # A commit that was killed may have left chunks under the same names.
            directory.remove(key for key in self._chunks(renewed) if key not in drafts)
        directory.commit(drafts, (METADATA, _COPY), durable=durable)
        gone = old.keys() - header.arrays.keys()
        directory.remove(
            self._chunks(
                [*(old[a.name] for a in renewed if a.name in old), *map(old.__getitem__, gone)]
            )
        )
        groups = {name.rpartition("/")[0] for name in gone} - {
            name.rpartition("/")[0] for name in header.arrays
        }
        for name in [*gone, *groups - {""}]:
            directory.remove([f"{name}/{METADATA}"])
            self._stated.pop(name, None)
        archives = directory.archives() | set(previous.archives.values() if previous else ())
        directory.remove(archives - set(header.archives.values()))

    def _chunks(self, arrays: Iterable[Array]) -> Iterator[str]:
        for array in arrays:
            files = filter(array.owns, self.directory.listing(array.name))
            yield from (f"{array.name}/{file}" for file in files)

    def _users_additions(self, header: Header) -> Additions:
        """What xarray has added, with its arrays drafted anew where they must change."""
        before, sizes = self.header, header.sizes
        own = {*self._headless.arrays, *(before.arrays if before else ())}
        found = Additions.read(header.path, own)
        found.require_free(header.arrays, header.path)
        is_same = self._headless.goes_on
        if before is not None:
            is_same = before.attributes["id"] == header.attributes["id"]
        relabelled: Collection[str] = ()
        if not is_same:
            found, relabelled = found._replace(attributes={}, array_attributes={}), sizes
        elif before and sizes.get("summary_step") != before.sizes.get("summary_step"):
            # A run that goes on replaces the state that it kept when it stopped.
            relabelled = "step", "traced_step"
        arrays = found.fitted(sizes, relabelled)
        for name, metadata in arrays.items():
            if metadata != found.arrays[name]:
                self.directory.write(f"{name}/{METADATA}", _with_additions(metadata))
        return found._replace(arrays=arrays)


def _group(attributes: Mapping[str, Any], nodes: Mapping[str, Any]) -> dict[str, Any]:
    group = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    return group | {"consolidated_metadata": consolidated(nodes) if nodes else None}


def _strict(value: object) -> str:
    return json.dumps(value, allow_nan=False)


def _with_additions(value: object) -> bytes:
    """The JSON of a file that may hold a user's attributes, in which an infinity stays as it is."""
    return json.dumps(value).encode()


def _checksum(value: object) -> str:
    return checksum(json.dumps(value, sort_keys=True).encode()).hex()


def _read_group(path: Path, name: str) -> dict[str, Any]:
    try:
        group: dict[str, Any] = json.loads((path / name).read_bytes())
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


def _require_readable(path: Path, attributes: Mapping[str, Any]) -> None:
    if attributes.get("format") != FORMAT:
        raise _no_store(path, f"its {METADATA} is that of another format")
    if (version := attributes["format_version"]) > FORMAT_VERSION:
        raise StoreError(
            f"the store {path} has format {version}, and this release reads formats up to "
            f"{FORMAT_VERSION}; upgrade euclidean-gas"
        )


def _no_store(path: Path, fault: str) -> StoreError:
    if (path / PRIVATE).is_dir():
        return damaged(path, fault)
    return StoreError(f"{path} is not the store of a run or an ensemble: {fault}")
