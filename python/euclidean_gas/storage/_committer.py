"""Moves a store from one header to the next, and keeps what users have added to it."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ._additions import Additions, group, groups_of
from ._chunks import METADATA, Array
from ._commits import HEADER, Header
from ._files import PRIVATE, Directory, Drafts, read_bytes

#: While a commit brings or drops arrays, this lists them all. So after a kill they are still known
#: as the store's own, though its header may lack them.
_PENDING = f"{PRIVATE}/pending.json"


class Commit(NamedTuple):
    """A header with the drafts that it needs, and the header that it follows."""

    header: Header
    drafts: Drafts
    previous: Header | None


class Committer:
    def __init__(
        self,
        directory: Directory,
        previous: Header | None,
        *,
        unlisted: Collection[str] | None,
        same_labels: bool,
    ) -> None:
        """`unlisted` names the store's arrays that `previous` lacks, and is None if the list is
        lost. Without `same_labels`, the first commit replaces the results by others."""
        self.header = previous
        self._directory, self._unlisted, self._same_labels = directory, unlisted, same_labels
        #: What each node's own metadata says, if this writer wrote it.
        self._stated: dict[str, dict[str, Any]] = {}
        self._left_over = [] if directory.is_new else _pending(directory)

    def stage(self, header: Header) -> Commit:
        """Drafts all metadata. The header's chunks and archives must have been drafted."""
        # The user's arrays go first, so that after a kill none stands beside the wrong labels.
        users, listed = self._users_additions(header), {}
        # It is marked as a group, so that Zarr readers that list the store accept it.
        self._state(PRIVATE, group({}, None))
        for name in sorted(groups_of(header.arrays)):
            attributes = users.node_attributes.get(name, {})
            self._state(name, group(attributes, None))
            listed[name] = group(attributes, {})
        for name, array in header.arrays.items():
            metadata = array.metadata()
            metadata["attributes"] = users.node_attributes.get(name, {}) | metadata["attributes"]
            self._state(name, metadata)
            listed[name] = metadata
        own = header.all_attributes()
        # An ensemble shows xarray just what `Ensemble.to_xarray` has.
        hidden = () if header.kind == "run" else ("id", "contents", "checksum")
        shown = {name: value for name, value in own.items() if name not in hidden}
        self._write(METADATA, group(users.attributes | shown, users.listed | listed))
        self._write(HEADER, group(own, None))
        previous, self.header = self.header, header
        self._same_labels = True
        return Commit(header, self._directory.take_drafts(), previous)

    def commit(self, commit: Commit, *, durable: bool) -> None:
        """Makes a staged header the store's, and removes what only earlier ones needed."""
        directory, (header, drafts, previous) = self._directory, commit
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
        for name in [*gone, *groups_of(gone) - groups_of(header.arrays)]:
            directory.remove([f"{name}/{METADATA}"])
            self._stated.pop(name, None)
        archives = directory.archives() | set(previous.archives.values() if previous else ())
        directory.remove(archives - set(header.archives.values()))
        if is_listed:
            directory.remove([_PENDING])
        self._left_over = []

    def _state(self, name: str, metadata: dict[str, Any]) -> None:
        if self._stated.get(name) != metadata:
            self._write(f"{name}/{METADATA}", metadata)
            self._stated[name] = metadata

    def _write(self, name: str, metadata: dict[str, Any]) -> None:
        # An infinity among a user's attributes stays as it is.
        self._directory.write(name, json.dumps(metadata).encode())

    def _chunks(self, arrays: Iterable[Array]) -> Iterator[str]:
        for array in arrays:
            files = filter(array.owns, self._directory.listing(array.name))
            yield from (f"{array.name}/{file}" for file in files)

    def _users_additions(self, header: Header) -> Additions:
        """What xarray has added, with its arrays drafted anew where they must change."""
        own = {array.name for array in self._left_over}
        own.update(self.header.arrays if self.header else ())
        own.update(header.arrays if self._unlisted is None else self._unlisted)
        found = Additions.read(header.path, own)
        found.require_free(header.arrays, header.path)
        if not self._same_labels:
            found = found._replace(attributes={}, node_attributes={})
        arrays = found.fitted(header.sizes, same_labels=self._same_labels)
        for name, metadata in arrays.items():
            if metadata != found.arrays[name]:
                self._write(f"{name}/{METADATA}", metadata)
        return found._replace(arrays=arrays)


def _without(arrays: Iterable[Array], others: Iterable[Array]) -> list[Array]:
    """The arrays whose chunks have other names than those of all `others`."""
    taken = {(array.name, array.keys) for array in others}
    return [array for array in arrays if (array.name, array.keys) not in taken]


def _pending(directory: Directory) -> list[Array]:
    try:
        return list(map(Array.from_dict, json.loads(read_bytes(directory.path / _PENDING))))
    except (FileNotFoundError, ValueError):
        return []
