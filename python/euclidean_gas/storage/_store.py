"""A store that is open for writing, and its way from one commit to the next."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from .._util.extras import require
from ._additions import Additions, group, groups_of
from ._chunks import METADATA, Array
from ._commits import FORMAT, HEADER, MANIFEST, Header, Kind, read_group
from ._errors import StoreError, not_overwritten
from ._files import LOCK, PRIVATE, Directory, Drafts, Json, read_bytes
from ._opening import open_reader

#: While a commit brings or drops arrays, this lists them all. So after a kill they are still known
#: as the store's own, though its header may lack them.
_PENDING = f"{PRIVATE}/pending.json"
_NO_STORE = {"run": "is not the store of a run", "ensemble": "is not a stored ensemble"}
_OTHER_KIND = {
    "run": "holds an ensemble, not the store of a run",
    "ensemble": "holds a single run, not a stored ensemble",
}


class Store:
    """A path that is new, empty or a store of this kind, with all other writers kept out."""

    def __init__(self, path: Path, kind: Kind) -> None:
        if kind == "ensemble":
            require("numcodecs", "store")
        self.path, self.kind = path, kind
        self._old_lock = ExitStack()
        with ExitStack() as resources:
            resources.push(self._old_lock)
            if kind == "ensemble" and self._has_manifest and not (path / HEADER).exists():
                from . import legacy

                self._old_lock.enter_context(legacy.locked(path))
            elif not _is_free_or_ours(path):
                raise not_overwritten(path, _NO_STORE[kind])
            self.directory = resources.enter_context(closing(Directory(path)))
            #: Whether it held results when it was opened.
            self.is_taken = any((path / name).exists() for name in (METADATA, HEADER, MANIFEST))
            #: That of the latest commit, if it can be read.
            self.header = _readable_header(path) if self.is_taken else None
            if self.header is not None and self.header.kind != kind:
                raise not_overwritten(path, _OTHER_KIND[kind])
            self._left_over = _pending_arrays(path)
            #: The metadata that has been drafted for each array and group.
            self._drafted: dict[str, Json] = {}
            #: They are closed in reverse order, so the lock goes last.
            self.resources = resources.pop_all()

    def stage(self, header: Header, *, replaces: bool, durable: bool) -> Callable[[], None]:
        """Drafts all metadata, and returns the function that commits it, in any thread.

        The header's chunks and archives must have been drafted. If it `replaces` the results,
        what the user has added is no longer taken to fit them.
        """
        # The user's arrays go first, so that after a kill none stands beside the wrong labels.
        users = self._fit_additions(header, replaces)
        listed = users.listed
        # It is marked as a group, so that Zarr readers that list the store accept it.
        self._draft_node(PRIVATE, group({}, None))
        for name in sorted(groups_of(header.arrays)):
            attributes = users.node_attributes.get(name, {})
            self._draft_node(name, group(attributes, None))
            listed[name] = group(attributes, {})
        for name, array in header.arrays.items():
            metadata = listed[name] = array.metadata()
            metadata["attributes"] = users.node_attributes.get(name, {}) | metadata["attributes"]
            self._draft_node(name, metadata)
        own = header.all_attributes()
        # An ensemble shows xarray just what `Ensemble.to_xarray` has.
        hidden = () if header.kind == "run" else ("id", "contents", "checksum")
        shown = {name: value for name, value in own.items() if name not in hidden}
        self._draft(METADATA, group(users.attributes | shown, listed))
        self._draft(HEADER, group(own, None))
        previous, self.header = self.header, header
        return partial(self._commit, previous, header, self.directory.take_drafts(), durable)

    def remove_first_format(self) -> None:
        """Removes an ensemble of format 1, once a commit has taken its place."""
        if self._has_manifest and self.header is not None and (self.path / HEADER).exists():
            from . import legacy

            # Windows removes no file that is open.
            self._old_lock.close()
            legacy.remove_ensemble(self.directory, self.header.arrays)

    def _commit(
        self, previous: Header | None, header: Header, drafts: Drafts, durable: bool
    ) -> None:
        """Makes a staged header the store's, and removes what only earlier ones needed."""
        directory = self.directory
        old = list(previous.arrays.values()) if previous else []
        brought = _without(header.arrays.values(), old)
        dropped = _without([*old, *self._left_over], header.arrays.values())
        is_listed = not directory.is_new and bool(brought or dropped or self._left_over)
        if is_listed:
            listing = [replace(a, blank=frozenset()).to_dict() for a in (*brought, *dropped)]
            directory.publish(_PENDING, json.dumps(listing).encode(), durable=durable)
            # A commit that was killed may have left chunks under the same names.
            stale = [*brought, *_without(self._left_over, [*old, *dropped])]
            directory.remove(key for key in self._chunks(stale) if key not in drafts)
        directory.commit(drafts, (METADATA, HEADER), durable=durable)

        # While the store is the same, a reader may still count on any chunk that it had.
        is_same = previous is not None and previous.identity == header.identity
        directory.remove(self._chunks(_without(dropped, old) if is_same else dropped))
        gone = {array.name for array in dropped} - header.arrays.keys()
        emptied_groups = groups_of(gone) - groups_of(header.arrays)
        for name in [*gone, *emptied_groups]:
            directory.remove([f"{name}/{METADATA}"])
            self._drafted.pop(name, None)
        archives = directory.archives() | set(previous.archives.values() if previous else ())
        directory.remove(archives - set(header.archives.values()))
        if is_listed:
            directory.remove([_PENDING])
        self._left_over = []

    def _fit_additions(self, header: Header, replaces: bool) -> Additions:
        """What the user has added, with its arrays drafted anew where they must change."""
        own = {array.name for array in self._left_over}
        if self.header is not None:
            own.update(self.header.arrays)
        elif self.is_taken:
            # The list is lost, so the names that are needed now are taken to have been ours.
            own.update(header.arrays)
        if self._has_manifest:
            from . import legacy

            own.update(legacy.root_arrays(self.path))
        found = Additions.read(self.path, own)
        found.require_free(header.arrays, self.path)
        if replaces:
            found = found._replace(attributes={}, node_attributes={})
        arrays = found.fitted(header.sizes, same_labels=not replaces)
        for name, metadata in arrays.items():
            if metadata != found.arrays[name]:
                self._draft(f"{name}/{METADATA}", metadata)
        return found._replace(arrays=arrays)

    def _draft_node(self, name: str, metadata: Json) -> None:
        if self._drafted.get(name) != metadata:
            self._draft(f"{name}/{METADATA}", metadata)
            self._drafted[name] = metadata

    def _draft(self, file: str, metadata: Json) -> None:
        # An infinity among a user's attributes stays as it is.
        self.directory.write(file, json.dumps(metadata).encode())

    def _chunks(self, arrays: Iterable[Array]) -> Iterator[str]:
        return (key for array in arrays for key in array.keys_in(self.directory))

    @property
    def _has_manifest(self) -> bool:
        return (self.path / MANIFEST).is_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.resources.close()


def _is_free_or_ours(path: Path) -> bool:
    if not path.exists() or (path / LOCK).is_file():
        return True
    # Programs that copy a store may leave out its lock, which is an empty file.
    for name in (HEADER, METADATA):
        with suppress(StoreError):
            attributes = read_group(path, name).get("attributes", {})
            if attributes.get("format") == FORMAT and "checksum" in attributes:
                return True
    return path.is_dir() and not os.listdir(path)


def _readable_header(path: Path) -> Header | None:
    """A damaged store may be replaced too. Either copy of its header tells its arrays."""
    with suppress(StoreError):
        return open_reader(path).header
    for name in (HEADER, METADATA):
        with suppress(StoreError, KeyError, TypeError, AttributeError):
            return Header.parse(path, read_group(path, name))
    return None


def _pending_arrays(path: Path) -> list[Array]:
    try:
        return [Array.from_dict(fields) for fields in json.loads(read_bytes(path / _PENDING))]
    except (FileNotFoundError, ValueError):
        return []


def _without(arrays: Iterable[Array], others: Iterable[Array]) -> list[Array]:
    """The arrays whose chunks have other names than those of all `others`."""
    taken = {(array.name, array.keys) for array in others}
    return [array for array in arrays if (array.name, array.keys) not in taken]
