"""The one way from a store to its end, for a run and for an ensemble."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from .. import storage

_Result = TypeVar("_Result", covariant=True)


class Job(Protocol[_Result]):
    """What one commit of a store has left to do, with the functions that the caller gave."""

    @property
    def reader(self) -> storage.Reader: ...

    @property
    def ending(self) -> str | None:
        """How it ended, in words, if nothing is left to do."""

    def confirm(self) -> _Result:
        """Returns the finished results, if the functions that were given are theirs."""

    def go_on(self, store: storage.Store) -> _Result:
        """Checks the functions, and takes the steps that are left."""


def resume(path: Path, prepare: Callable[[storage.Reader], Job[_Result]]) -> _Result:
    """A finished store needs no functions and no lock, so it may be read-only."""
    job = storage.read(path, prepare)
    if job.ending is None:
        with storage.Store(path, job.reader.kind) as store:
            # Another writer may have moved it on before the lock was taken.
            latest = storage.open_reader(path)
            if latest.header != job.reader.header or not latest.is_current:
                job = prepare(latest)
            if job.ending is None:
                job.reader.require_chunks()
                return job.go_on(store)
    job.reader.require_chunks()
    results = job.confirm()
    print(f"{path} is already finished: {job.ending}", file=sys.stderr)
    return results
