"""A store's directory while it is written: who may write to it, and how files get into it.

Every file is written under `checkpoint/` and renamed to its place by a commit. The root's
``zarr.json`` goes last, so until then readers see the previous commit, whole.
"""

from __future__ import annotations

import os
import shutil
import sys
from collections import deque
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias
from weakref import ref

from ._errors import BusyError
from ._layout import DIMENSIONS

Location: TypeAlias = str | os.PathLike[str]
#: Written files, each with the name that it will have in the store.
Batch: TypeAlias = dict[str, str]

METADATA = "zarr.json"
PRIVATE = "checkpoint"
#: A copy of the root's metadata, which xarray replaces when a user adds an array to the store.
SPARE = f"{PRIVATE}/header.json"
#: It also marks a directory as one that may be overwritten.
_LOCK = "euclidean-gas.lock"
_LARGE_FILE = 1 << 20
_CACHED_FILES = 4
#: Not a WeakSet, whose clean-up would swallow a Ctrl-C that lands in it.
_locks: list[ref[FileIO]] = []


def locate(path: Location) -> Path:
    """The absolute path, which stays right when the working directory changes."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise TypeError(f"a store must be given as the path of a directory, got {path!r}")
    if "://" in os.fspath(path):
        raise ValueError(f"a store must be a directory of this machine, got the URL {path!r}")
    return Path(path).expanduser().resolve()


class Directory:
    """The sole writer of a store, until it is closed."""

    def __init__(self, path: Path, *, hidden: bool = False) -> None:
        self.path = path
        #: Whether commits wait for the disk, and so outlast a power cut as well as a kill.
        self.durable = False
        #: A new store is hidden beside its path until its first commit, so it appears whole.
        self._root = path.with_name(f".{path.name}.{os.urandom(4).hex()}") if hidden else path
        #: Whether large files leave the system's cache soon after they are written.
        self.streaming = False
        self._cached: deque[FileIO] = deque()
        self._folders = {"", PRIVATE}
        self._batch: Batch = {}
        self._unflushed: set[str] = set()
        # No name may recur, or a commit that Ctrl-C left running could move a later writer's file.
        self._numbers = count(int.from_bytes(os.urandom(8)))
        (self._root / PRIVATE).mkdir(parents=True, exist_ok=True)
        self._lock = _lock(self._root)

    @classmethod
    def create(cls, path: Path, overwrite: bool) -> Directory:
        """Takes a path that is free, or with `overwrite` empties the store that is there."""
        if not isinstance(overwrite, bool):
            raise TypeError(f"overwrite must be True or False, got {overwrite!r}")
        if not path.exists():
            return cls(path, hidden=True)
        is_store = (path / PRIVATE / _LOCK).is_file()
        if not is_store and (not path.is_dir() or any(path.iterdir())):
            raise FileExistsError(
                f"{path} exists and is not the store of a run, so it is never overwritten; "
                "give a new path or an empty directory"
            )
        directory = cls(path)
        try:
            # Asked again under the lock, since another run may have come and gone.
            if (is_store or (path / METADATA).exists()) and not overwrite:
                raise FileExistsError(
                    f"{path} already holds a run; resume it, give another path, "
                    "or replace it with overwrite=True"
                )
            directory._clear()
        except BaseException:
            directory._lock.close()
            raise
        return directory

    def _clear(self) -> None:
        """Removes the run, and leaves any other file that users have put beside it."""
        for name in (METADATA, SPARE):
            (self.path / name).unlink(missing_ok=True)
        for name in DIMENSIONS.keys() & os.listdir(self.path):
            for pattern in (METADATA, "c.[0-9]*"):
                for file in (self.path / name).glob(pattern):
                    file.unlink()
            with suppress(OSError):
                (self.path / name).rmdir()
        self.sweep()

    def open(self, name: str) -> Any:
        """A file to write, which the next commit gives this name."""
        temporary = self._batch.get(name) or f"{PRIVATE}/{next(self._numbers)}.tmp"
        self._batch[name] = temporary
        return open(f"{self._root}/{temporary}", "wb")

    def write(self, name: str, *parts: Any) -> None:
        with self.open(name) as file:
            file.writelines(parts)
            if self.streaming and sys.platform == "linux" and file.tell() >= _LARGE_FILE:
                file.flush()
                self._uncache(FileIO(os.dup(file.fileno()), "w"))

    def _uncache(self, file: FileIO) -> None:
        """Lets a stream reuse a few pages of cache: fresh ones cost more than the copy does."""
        self._cached.append(file)
        # The first advice starts a file's way to the disk, and the second frees its pages.
        _advise_unneeded(file)
        if len(self._cached) > _CACHED_FILES:
            with self._cached.popleft() as oldest:
                _advise_unneeded(oldest)

    def take_batch(self) -> Batch:
        """The files written since the last call. The root's metadata must be the last."""
        batch, self._batch = self._batch, {}
        return batch

    def commit(self, batch: Batch) -> None:
        """Moves files into place."""
        (*names, last), flush = batch, self.durable
        if flush:
            self._flush({*batch.values(), *self._unflushed})
        self._unflushed = set() if flush else self._unflushed | set(batch)
        for name in names:
            self._move(batch[name], name)
        if flush:
            self._flush_folders(self._folders)
        self._move(batch[last], last)
        if self._root != self.path:
            self._reveal()
        if flush:
            self._flush_folders({"", ".."})

    def remove(self, name: str) -> None:
        self._unflushed.discard(name)
        # Windows refuses while a reader has it open, and a later sweep then takes it.
        with suppress(OSError):
            os.unlink(f"{self._root}/{name}")

    def sweep(self, *kept: str) -> None:
        """Removes the files that no commit took, and the checkpoints that are not `kept`."""
        for file in os.listdir(self._root / PRIVATE):
            if file.endswith((".tmp", ".npz")) and f"{PRIVATE}/{file}" not in kept:
                self.remove(f"{PRIVATE}/{file}")

    def close(self) -> None:
        """Gives up the lock, and all that was not committed."""
        while self._cached:
            self._cached.pop().close()
        if not self._lock.closed:
            with self._lock:
                for file in (self._root / PRIVATE).glob("*.tmp"):
                    self.remove(f"{PRIVATE}/{file.name}")
        if self._root != self.path:
            shutil.rmtree(self._root, ignore_errors=True)

    def _move(self, source: str, name: str) -> None:
        if (folder := name.rpartition("/")[0]) not in self._folders:
            os.makedirs(f"{self._root}/{folder}", exist_ok=True)
            self._folders.add(folder)
        os.replace(f"{self._root}/{source}", f"{self._root}/{name}")

    def _reveal(self) -> None:
        if sys.platform == "win32":
            self._lock.close()  # a directory with an open file cannot be renamed
        try:
            os.rename(self._root, self.path)
        except OSError:
            if self.path.exists():
                raise BusyError(f"another run has just made {self.path}") from None
            raise
        self._root = self.path
        if sys.platform == "win32":
            self._lock = _lock(self.path)

    def _flush(self, names: set[str], mode: int = os.O_RDWR) -> None:
        for name in names:
            if not self.durable:
                return
            descriptor = os.open(f"{self._root}/{name}", mode)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _flush_folders(self, names: set[str]) -> None:
        # Windows and some network file systems cannot flush a directory.
        with suppress(OSError):
            self._flush(names, os.O_RDONLY)


def _advise_unneeded(file: FileIO) -> None:
    if sys.platform == "linux":
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _lock(root: Path) -> FileIO:
    """An open file that holds the lock. The system frees it however the process ends."""
    file = FileIO(root / PRIVATE / _LOCK, "a")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        file.close()
        raise BusyError(f"another run is writing to {root}; wait for it, or stop it") from None
    for held in _locks.copy():
        if held() is None:
            with suppress(ValueError):
                _locks.remove(held)
    _locks.append(ref(file))
    return file


def _close_inherited_locks() -> None:
    for held in _locks:
        if file := held():
            file.close()


if sys.platform != "win32":
    # Otherwise an objective's worker processes would hold the lock after the run has ended.
    os.register_at_fork(after_in_child=_close_inherited_locks)
