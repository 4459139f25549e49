"""Writes the driver's batches to a store, with a checkpoint in each commit."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from time import monotonic
from typing import TypeAlias

import numpy as np

from .._run.batch import FAILED, Batch
from .._run.plan import Plan
from .._run.standing import Standing
from .._util.arrays import Floats
from ._background import Background
from ._checkpoints import Checkpoint, StoredStep, broken_off_rows
from ._chunks import Array, GrowingArray
from ._commits import Header
from ._files import Json
from ._store import Store

#: Gives the fingerprint of the user's functions as plain data. It is told if this is the last time.
Fingerprints: TypeAlias = Callable[[bool], object]

SECONDS_BETWEEN_COMMITS = 0.5
#: Large checkpoints come no faster than this, which leaves the disk and the swarm their time.
_CHECKPOINT_BYTES_A_SECOND = 2e7


class Writer(ABC):
    """The one way in which results reach a store. A subclass says where their rows go."""

    def __init__(
        self,
        store: Store,
        plan: Plan,
        replicas: int,
        fingerprints: Fingerprints | None,
        earlier: Header | None,
        *,
        replaces: bool,
    ) -> None:
        """It goes on from the commit `earlier`, if there is one. Without `fingerprints` it writes
        no checkpoint, and nothing can go on from the store."""
        self.store, self.plan = store, plan
        self.identity = earlier.identity if earlier else os.urandom(8).hex()
        self.standing = Standing(replicas, plan.last)
        #: As in a `Checkpoint`.
        self.broken_off: dict[int, Mapping[str, Floats]] = {}
        #: The arrays that it goes on from, and those that it has opened.
        self.kept = dict(earlier.arrays) if earlier else {}
        self.growing: dict[str, GrowingArray] = {}
        self.archives: dict[str, str] = {}
        #: Results that it replaces stay until a replica has taken a step without failing.
        self.is_waiting = replaces and store.is_taken
        self._replaces, self._fingerprints = replaces, fingerprints
        #: Results that end before their second commit are easy to repeat, and wait for no disk.
        self._durable = store.is_taken
        self._background = Background()
        self._due: float | None = None
        self._checkpoint_bytes = 0
        self._is_up_to_date = False
        #: What was cut short, if anything. No commit may build on it.
        self._writing = self._committing = False
        store.resources.callback(self.wait)

    @abstractmethod
    def write_rows(self, batch: Batch) -> None:
        """A row that has been committed keeps its place."""

    @abstractmethod
    def stage_rows(self) -> Header:
        """Drafts all rows that it has been given, and returns their `header`."""

    def last_step(self) -> StoredStep | None:
        """The step that the checkpoint is to hold, to be taken again."""
        return None

    @property
    def is_sound(self) -> bool:
        return not (self._writing or self._committing)

    def write(self, batch: Batch) -> None:
        self._writing, self._is_up_to_date = True, False
        self.write_rows(batch)
        self.follow(batch)
        self._writing = False

    def follow(self, batch: Batch) -> None:
        """Notes where a batch leaves its replicas."""
        standing = self.standing
        standing.apply(batch)
        if self.broken_off:
            has_moved_on = (batch.last > batch.first) | (batch.state_count > 0)
            for replica in batch.replica[has_moved_on].tolist():
                self.broken_off.pop(replica, None)
        for replica, row in broken_off_rows(batch, self.plan).items():
            if batch.kept_steps[row] == standing.steps_taken[replica]:
                observed = batch.observed.items()
                self.broken_off[replica] = {name: np.array(rows[row]) for name, rows in observed}
        if self.is_waiting:
            is_under_way = (batch.last > self.plan.first) & (batch.status != FAILED)
            self.is_waiting = not (is_under_way.any() or standing.finished.all())

    def keep_up(self) -> None:
        """Commits, if it is time to."""
        if self._background.busy:
            return
        self._background.finish()
        if self.is_waiting or self._is_up_to_date or not self.is_sound:
            return
        if self._due is None:
            # The first commit is one that later ones build on, and that others may be waiting for.
            self._stage(is_last=False)()
        elif monotonic() >= self._due:
            self._durable = True
            self._background.start(self._stage(is_last=False))

    def commit_all(self) -> None:
        """The last commit, unless the results that it was to replace are to stay."""
        if not self.is_waiting:
            self._stage(is_last=True)()

    def commit_archives(self, earlier: Header) -> None:
        """Commits its archives and a checkpoint, with the arrays as `earlier` has them."""
        archives = self.archives | self._write_checkpoint(is_last=False)
        self.store.stage(replace(earlier, archives=archives), replaces=False, durable=True)()

    def wait(self) -> None:
        """Returns once it does nothing in the background."""
        self._background.wait()

    def replacing(self, new: Array) -> Array:
        """`new` with other keys than the store's array of its name, which stays whole meanwhile."""
        old = self.store.header.arrays.get(new.name) if self.store.header else None
        return replace(new, keys="v2" if old is not None and old.keys == "default" else "default")

    def open(self, new: Array) -> GrowingArray:
        """The kept array that has the name of `new`, or else `new` itself."""
        if new.name not in self.growing:
            array = self.kept.get(new.name) or self.replacing(new)
            self.growing[new.name] = GrowingArray(self.store.directory, array)
        return self.growing[new.name]

    def header(self, attributes: Json, arrays: Iterable[Array], notes: Json) -> Header:
        attributes = attributes | {"id": self.identity}
        by_name = {array.name: array for array in arrays}
        return Header(self.store.path, self.store.kind, attributes, by_name, self.archives, notes)

    def _stage(self, *, is_last: bool) -> Callable[[], None]:
        """Drafts a commit, and returns the function that makes it."""
        self._background.finish()
        self._committing = True
        header = self.stage_rows()
        header = replace(header, archives=self.archives | self._write_checkpoint(is_last))
        spacing = self._checkpoint_bytes / _CHECKPOINT_BYTES_A_SECOND
        self._due = monotonic() + max(SECONDS_BETWEEN_COMMITS, spacing)
        move_into_place = self.store.stage(header, replaces=self._replaces, durable=self._durable)
        self._replaces, self._is_up_to_date = False, True

        def commit() -> None:
            move_into_place()
            self._committing = False

        return commit

    def _write_checkpoint(self, is_last: bool) -> dict[str, str]:
        """Drafts it, and returns its entry among a header's archives."""
        if self._fingerprints is None:
            return {}
        standing, fingerprint = self.standing, self._fingerprints(is_last)
        checkpoint = Checkpoint(
            standing.paused, standing.failures, self.broken_off, fingerprint, self.last_step()
        )
        arrays = checkpoint.to_archive()
        self._checkpoint_bytes = sum(array.nbytes for array in arrays.values())
        return {"last": self.store.directory.write_archive(standing.steps_taken.max(), arrays)}
