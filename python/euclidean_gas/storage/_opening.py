"""Opens a path: to read its last commit in any format, or to write there."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self, TypeVar

from .._util.extras import require
from ._chunks import METADATA
from ._commits import (
    FORMAT,
    FORMAT_VERSION,
    HEADER,
    MANIFEST,
    Header,
    Kind,
    read_group,
    readable_version,
)
from ._committer import Committer
from ._errors import StoreError, damaged, not_overwritten, rechunked
from ._files import LOCK, Directory
from ._reader import Reader

_Read = TypeVar("_Read")

_REFUSALS: dict[Kind, tuple[str, str]] = {
    "run": ("is not the store of a run", "holds an ensemble, not the store of a run"),
    "ensemble": ("is not a stored ensemble", "holds a single run, not a stored ensemble"),
}


def read(path: Path, use: Callable[[Reader], _Read]) -> _Read:
    """``use(reader)``, tried again if a writer has replaced the commit's files meanwhile."""
    reader = open_reader(path)
    while True:
        try:
            return use(reader)
        except StoreError:
            latest = open_reader(path)
            if latest.header == reader.header:
                raise
            reader = latest


def open_reader(path: Path) -> Reader:
    if not path.exists():
        raise FileNotFoundError(f"there is no store at {path}")
    has_header = os.path.exists(path / HEADER)
    if not has_header and (path / MANIFEST).is_file():
        from . import legacy

        return legacy.FirstEnsemble(path)
    try:
        root = read_group(path, METADATA)
        shown = root.get("attributes", {})
        if shown.get("format") == FORMAT or not has_header:
            readable_version(path, root)
        if not (has_header or "checksum" in shown):
            lost = (path / LOCK).exists()
            raise damaged(path, f"it has no {HEADER}") if lost else rechunked(path, "the arrays")
        trusted = read_group(path, HEADER) if has_header else root
        version = readable_version(path, trusted)
        # If xarray has kept our attributes they must be whole, but they may be out of date.
        if "checksum" in shown and shown["format_version"] == version > 1:
            Header.parse(path, root)
        if version == FORMAT_VERSION:
            return Reader(Header.parse(path, trusted))
        from . import legacy

        return legacy.open_reader(path, root, trusted)
    except (KeyError, TypeError, AttributeError) as error:
        raise damaged(path, f"{METADATA} has a missing or wrong entry ({error})") from None


class Store:
    """A path that is new, empty or a store of this kind, with all other writers kept out."""

    def __init__(self, path: Path, kind: Kind) -> None:
        if kind == "ensemble":
            require("numcodecs", "store")
        self.path = path
        self._old_lock = ExitStack()
        self._resources = ExitStack()
        with ExitStack() as resources:
            resources.push(self._old_lock)
            if kind == "ensemble" and self._has_manifest and not (path / HEADER).exists():
                from . import legacy

                self._old_lock.enter_context(legacy.locked(path))
            elif not _is_free_or_ours(path):
                raise not_overwritten(path, _REFUSALS[kind][0])
            self.directory = resources.enter_context(closing(Directory(path)))
            #: Whether it holds results, and their header if that can be read.
            self.is_taken = any((path / name).exists() for name in (METADATA, HEADER, MANIFEST))
            self.header = self._own_list()
            if self.header is not None and self.header.kind != kind:
                raise not_overwritten(path, _REFUSALS[kind][1])
            self._resources = resources.pop_all()

    def committer(self, previous: Header | None, *, same_labels: bool) -> Committer:
        unlisted: Collection[str] | None = None if self.is_taken and previous is None else ()
        if self._has_manifest:
            from . import legacy

            unlisted = legacy.root_arrays(self.path)
        return Committer(self.directory, previous, unlisted=unlisted, same_labels=same_labels)

    def closes(self, close: Callable[[], None]) -> None:
        """Has `close` called before the lock is given up."""
        self._resources.callback(close)

    def tidy(self) -> None:
        """Removes an ensemble of format 1, once a commit has taken its place."""
        if self._has_manifest and (self.path / HEADER).exists():
            from . import legacy

            # Windows removes no file that is open.
            self._old_lock.close()
            legacy.remove_ensemble(self.directory, open_reader(self.path).header.arrays)

    @property
    def _has_manifest(self) -> bool:
        return (self.path / MANIFEST).is_file()

    def _own_list(self) -> Header | None:
        """A damaged store may be replaced too. Either copy of its header tells its arrays."""
        if not self.is_taken:
            return None
        with suppress(StoreError):
            return open_reader(self.path).header
        for name in (HEADER, METADATA):
            with suppress(StoreError, KeyError, TypeError, AttributeError):
                return Header.parse(self.path, read_group(self.path, name))
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()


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
