"""Locks, atomic renames and checksums, for the stores of runs and of ensembles alike.

A writer drafts every file in a folder of its own, and a commit renames the drafts to their places.
Files are removed through that folder too. If the store is moved, or another writer takes it over,
the folder is gone, and so the first writer can change nothing any more.
"""

from __future__ import annotations

import errno
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader, FileIO
from itertools import count
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from .._util.paths import expanded
from ._errors import BusyError, StoreError, damaged

Location: TypeAlias = str | os.PathLike[str]
#: Drafts by the names that they will have in the store.
Drafts: TypeAlias = dict[str, str]
Archive: TypeAlias = dict[str, NDArray[Any]]
#: An object of JSON, such as the metadata of a Zarr array or group.
Json: TypeAlias = dict[str, Any]
_Result = TypeVar("_Result")

#: The folder for all that is no part of the Zarr group.
PRIVATE = "checkpoint"
#: It also marks a directory as a store.
LOCK = f"{PRIVATE}/euclidean-gas.lock"
_DRAFT_FOLDER = re.compile(r"drafts-[0-9a-f]{16}")
_DRAFT = re.compile(r"[0-9]+\.tmp")
_ARCHIVE = re.compile(r"[a-z0-9]+-[0-9a-f]{16}\.npz")
#: What a file system without locks answers.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)
#: The seconds between tries. Windows refuses to replace a file that is open, and the reverse.
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, *[0.5] * 60)
#: Windows would open a file as text, and then cut off a last byte that means the end of a text.
_BINARY = getattr(os, "O_BINARY", 0)
#: Not a WeakSet, whose clean-up would swallow a Ctrl-C that lands in it.
_locks: list[ref[FileIO]] = []


def locate(path: Location) -> Path:
    """The absolute path, which stays right when the working directory changes."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise TypeError(f"a store must be given as the path of a directory, got {path!r}")
    if "://" in os.fspath(path):
        raise ValueError(f"a store must be a directory of this machine, got the URL {path!r}")
    return expanded(path).resolve()


def opened(path: Location) -> BufferedReader:
    """A file to read. This waits while a writer is replacing it."""
    try:
        return open(path, "rb")
    except PermissionError:
        if os.path.isdir(path) or not os.access(path, os.R_OK):
            raise
    return patiently(lambda: open(path, "rb"))


def read_bytes(path: Location) -> bytes:
    with opened(path) as file:
        return file.read()


def patiently(attempt: Callable[[], _Result]) -> _Result:
    for pause in _PAUSES:
        try:
            return attempt()
        except PermissionError:
            time.sleep(pause)
    return attempt()


def as_bytes(plain: object) -> NDArray[np.uint8]:
    """JSON text, as an entry of an archive."""
    return np.frombuffer(json.dumps(plain).encode(), np.uint8)


def checksum(data: bytes | NDArray[Any]) -> bytes:
    """The CRC-32C, as Zarr appends it to a chunk."""
    raw = data if isinstance(data, bytes) else data.reshape(-1).view(np.uint8)
    return int(require("google_crc32c", "store").value(raw)).to_bytes(4, "little")


def read_archive(root: Path, name: str) -> Archive:
    """The arrays of an ``.npz`` file, which has checksums of its own."""
    try:
        with opened(root / name) as file, np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except MemoryError:
        raise
    except Exception as error:
        # A damaged archive can raise nearly any kind of error.
        raise damaged(root, f"{name} cannot be read ({error})") from None


class Directory:
    """The sole writer of a store, until it is closed."""

    def __init__(self, path: Path) -> None:
        require("google_crc32c", "store")
        self.path, self.is_new = path, not path.exists()
        token = os.urandom(8).hex()
        #: A new store is hidden beside its path until its first commit, so it appears whole.
        self._root = path.with_name(f".{path.name}.{token[:8]}") if self.is_new else path
        self._own = f"{PRIVATE}/drafts-{token}"
        self._drafts: Drafts = {}
        self._numbers = count()
        self._folders = {"", PRIVATE}
        #: What commits have moved into place without waiting for the disk.
        self._unflushed: set[str] = set()
        (self._root / PRIVATE).mkdir(parents=True, exist_ok=True)
        self._lock = lock(self._root / LOCK, path)
        try:
            for folder in filter(_DRAFT_FOLDER.fullmatch, os.listdir(self._root / PRIVATE)):
                _discard_drafts(self._root / PRIVATE / folder)
            (self._root / self._own).mkdir()
        except BaseException:
            self.close()
            raise

    def write(self, name: str, *parts: bytes | memoryview) -> None:
        """Drafts a file, which the next commit gives this name."""
        with self._open_draft(self._drafts.setdefault(name, self._new_draft())) as file:
            file.writelines(parts)

    def write_archive(self, label: object, arrays: Mapping[str, Any]) -> str:
        """Drafts an ``.npz`` file under a name that no other file has had, and returns that."""
        name = f"{PRIVATE}/{label}-{os.urandom(8).hex()}.npz"
        self._drafts[name] = self._new_draft()
        with self._open_draft(self._drafts[name]) as file:
            try:
                np.savez(file, **arrays)
            except ValueError as error:
                # The clean-up of zipfile fails if Ctrl-C lands in it, and would hide that.
                if isinstance(error.__context__, KeyboardInterrupt):
                    raise error.__context__ from None
                raise
        return name

    def archives(self) -> set[str]:
        """The files that any writer has committed with `write_archive`."""
        return {f"{PRIVATE}/{name}" for name in self.listing(PRIVATE) if _ARCHIVE.fullmatch(name)}

    def listing(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._root / folder)
        except (FileNotFoundError, NotADirectoryError):
            return []

    def publish(self, name: str, content: bytes, *, durable: bool) -> None:
        """Puts one file in place at once, whatever else has been drafted."""
        draft = self._new_draft()
        with self._open_draft(draft) as file:
            file.write(content)
        self.commit({name: draft}, (), durable=durable)

    def take_drafts(self) -> Drafts:
        """The drafts since the last call, in the order in which they were first written."""
        drafts, self._drafts = self._drafts, {}
        return drafts

    def commit(self, drafts: Drafts, last: Iterable[str], *, durable: bool) -> None:
        """Moves drafts into place, those named in `last` after all others.

        A `durable` commit waits for the disk, and so outlasts a power cut as well as a kill.
        """
        last = list(last)
        with self._in_place():
            if durable:
                self._flush([*drafts.values(), *self._unflushed])
            self._unflushed = set() if durable else self._unflushed | set(drafts)
            for names in ([name for name in drafts if name not in last], last):
                for name in names:
                    self._move(drafts[name], name)
                if durable:
                    self._flush_folders({name.rpartition("/")[0] for name in names} | {""})
        if self._root != self.path:
            self._reveal()
        if durable:
            self._flush_folders({".."})

    def remove(self, names: Iterable[str]) -> None:
        """Removes files, and the folders that this leaves empty."""
        for name in names:
            self._unflushed.discard(name)
            draft = self._root / self._new_draft()
            # Windows refuses while a reader has the file open. It then stays, and harms nothing.
            with suppress(OSError):
                os.replace(self._root / name, draft)
                draft.unlink()
                while name := name.rpartition("/")[0]:
                    (self._root / name).rmdir()
                    self._folders.discard(name)

    def close(self) -> None:
        """Gives up the lock, and all that was not committed."""
        try:
            _discard_drafts(self._root / self._own)
        finally:
            self._lock.close()
        if self._root != self.path:
            shutil.rmtree(self._root, ignore_errors=True)

    def _new_draft(self) -> str:
        return f"{self._own}/{next(self._numbers)}.tmp"

    @contextmanager
    def _open_draft(self, draft: str) -> Iterator[IO[bytes]]:
        with self._in_place(), open(f"{self._root}/{draft}", "wb") as file:
            yield file

    @contextmanager
    def _in_place(self) -> Iterator[None]:
        """Explains what has happened if the folder of drafts is gone."""
        try:
            yield
        except FileNotFoundError:
            if (self._root / self._own).exists():
                raise
            raise StoreError(
                f"the store {self.path} was moved, removed or taken over while this run wrote to "
                "it. Wherever it is now, it can be resumed from its last checkpoint"
            ) from None

    def _move(self, draft: str, name: str) -> None:
        source, target = f"{self._root}/{draft}", f"{self._root}/{name}"
        if (folder := name.rpartition("/")[0]) not in self._folders:
            os.stat(source)  # no folder is made in a store that is no longer this one
            os.makedirs(f"{self._root}/{folder}", exist_ok=True)
            self._folders.add(folder)
        patiently(partial(os.replace, source, target))

    def _reveal(self) -> None:
        if sys.platform == "win32":
            self._lock.close()  # a directory with an open file cannot be renamed
        try:
            os.rename(self._root, self.path)
        except OSError:
            if self.path.exists():
                raise BusyError(f"another run has just made {self.path}") from None
            raise
        self._root, self.is_new = self.path, False
        if sys.platform == "win32":
            self._lock = lock(self.path / LOCK, self.path)

    def _flush(self, names: Iterable[str], mode: int = os.O_RDWR) -> None:
        for name in names:
            descriptor = os.open(f"{self._root}/{name}", mode | _BINARY)
            try:
                _sync(descriptor)
            finally:
                os.close(descriptor)

    def _flush_folders(self, names: Iterable[str]) -> None:
        # Windows and some network file systems cannot flush a directory.
        with suppress(OSError):
            self._flush(names, os.O_RDONLY)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # On macOS fsync leaves the data in the drive's cache. Not every file system has this call.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _discard_drafts(folder: Path) -> None:
    with suppress(OSError):
        for name in filter(_DRAFT.fullmatch, os.listdir(folder)):
            (folder / name).unlink()
        folder.rmdir()


def lock(path: Path, store: Path) -> FileIO:
    """An open file that holds a store's lock. The system frees it however the process ends."""
    file = FileIO(path, "a")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        file.close()
        raise BusyError(f"another run is writing to {store}; wait for it, or stop it") from None
    except OSError as error:
        # Without locks the later of two writers wins, since it removes the other's drafts.
        if error.errno not in _NO_LOCKS:
            file.close()
            raise
    still_held = [held for held in _locks.copy() if held() is not None]
    _locks[:] = [*still_held, ref(file)]
    return file


def _close_inherited_locks() -> None:
    for held in _locks:
        if file := held():
            file.close()


if sys.platform != "win32":
    # Otherwise an objective's forked children would hold the lock after the run has ended.
    os.register_at_fork(after_in_child=_close_inherited_locks)
