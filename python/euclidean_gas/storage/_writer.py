"""Writes the driver's batches to a store, with a checkpoint in each commit."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from .._model.state import State, state_of
from .._run.batch import COMPLETED, EXTINCT, FAILED, Batch, Evidence
from .._run.plan import Plan
from .._run.standing import Standing
from .._util.arrays import Floats, Marks
from ._background import Background
from ._checkpoints import Checkpoint, StoredStep, digest
from ._chunks import Array
from ._commits import Header, Kind
from ._committer import Commit, Committer
from ._files import Directory

#: Gives the fingerprint of the user's functions as plain data. It is told if this is the last time.
Fingerprints: TypeAlias = Callable[[bool], object]

SECONDS_BETWEEN_COMMITS = 0.5
#: Large checkpoints come no faster than this, which leaves the disk and the swarm their time.
_CHECKPOINT_BYTES_A_SECOND = 2e7


class Contents(NamedTuple):
    """A layout's part of a `Header`."""

    attributes: Mapping[str, Any]
    arrays: Iterable[Array]
    archives: Mapping[str, str]
    notes: Mapping[str, Any]


class Layout(Protocol):
    """Puts the rows of batches into arrays. A row that has been committed keeps its place."""

    kind: Kind
    plan: Plan

    def add(self, batch: Batch) -> None: ...

    def wait(self) -> None:
        """Returns once it writes nothing in the background."""

    def stage(self, standing: Standing, is_broken_off: bool) -> Contents:
        """Drafts all that it has been given."""


def breaks_off(batch: Batch, plan: Plan) -> Marks:
    """Which stretches end on a kept state that will give way when their replica goes on."""
    goes_on = (batch.status != COMPLETED) & (batch.status != EXTINCT) & (batch.state_count > 0)
    last_rows = (batch.state_starts + batch.state_count - 1)[goes_on]
    goes_on[goes_on] = ~plan.is_kept(batch.kept_steps[last_rows]) | batch.unobserved[goes_on]
    marks: Marks = goes_on
    return marks


class Writer:
    """The one way in which results reach a store. Call `close` before the directory is closed."""

    def __init__(
        self,
        directory: Directory,
        committer: Committer,
        layout: Layout,
        replicas: int,
        fingerprints: Fingerprints | None,
        *,
        replaces: bool,
    ) -> None:
        """What it `replaces` stays until a replica has taken a step without failing. Without
        `fingerprints` it writes no checkpoint, and nothing can go on from the store."""
        self._directory, self._committer, self._layout = directory, committer, layout
        self._fingerprints = fingerprints
        self._standing = Standing(replicas, layout.plan.last)
        self._broken_off: dict[int, Mapping[str, Floats]] = {}
        self._identity = os.urandom(8).hex()
        self._archives: dict[str, str] = {}
        #: A single run's last step: as it is stored, or with the state that it led to.
        self._stored_step: StoredStep | None = None
        self._latest_step: tuple[Evidence, State] | None = None
        self.is_waiting = replaces
        #: Results that end before their second commit are easy to repeat, and wait for no disk.
        self._durable = committer.header is not None or replaces
        self._background = Background()
        self._due: float | None = None
        self._is_committed = False
        #: What was cut short, if anything. No commit may build on it.
        self._adding = self._committing = False

    def go_on(self, header: Header, checkpoint: Checkpoint, earlier: Iterable[Batch]) -> None:
        """Continues the commit `header`, whose stretches are `earlier`."""
        self._identity, self._stored_step = header.identity, checkpoint.last_step
        if "first" in header.archives:
            self._archives["first"] = header.archives["first"]
        for batch in earlier:
            self._follow(batch)

    @property
    def header(self) -> Header | None:
        """Its latest commit, once that is complete and holds all batches."""
        return self._committer.header if self._is_committed and self.is_sound else None

    @property
    def is_sound(self) -> bool:
        return not (self._adding or self._committing)

    def owns(self, header: Header) -> bool:
        return header.identity == self._identity

    def add(self, batch: Batch) -> None:
        self._adding, self._is_committed = True, False
        self._layout.add(batch)
        self._follow(batch)
        evidence = batch.evidence
        if evidence is not None and evidence.before.steps_taken + 1 == batch.last[0]:
            self._latest_step = evidence, state_of(batch.snapshots[0].state)
            if "first" not in self._archives:
                self._keep_first_step()
        self._adding = False

    def keep_up(self) -> None:
        """Commits, if it is time to."""
        if self._background.busy:
            return
        self._background.finish()
        if self.is_waiting or self._is_committed or not self.is_sound:
            return
        if self._due is None:
            # The first commit is one that later ones build on, and that others may be waiting for.
            self._commit(self._stage(is_last=False))
        elif monotonic() >= self._due:
            self._durable = True
            self._background.start(partial(self._commit, self._stage(is_last=False)))

    def finish(self) -> None:
        """Commits all, unless the results that it was to replace are to stay."""
        if not self.is_waiting:
            self._commit(self._stage(is_last=True))

    def claim(self, archives: Mapping[str, str]) -> None:
        """Commits these archives with the arrays as they are. They name the labels to come, which
        are then fixed before any reader can see them."""
        previous = self._committer.header
        assert previous is not None
        header = replace(previous, archives={**archives, "last": self._write_checkpoint(False)})
        self._commit(self._committer.stage(header))
        self._due = None

    def close(self) -> None:
        self._layout.wait()
        self._background.wait()

    def _follow(self, batch: Batch) -> None:
        standing, plan = self._standing, self._layout.plan
        standing.apply(batch)
        if self._broken_off:
            for replica in batch.replica[(batch.last > batch.first) | (batch.state_count > 0)]:
                self._broken_off.pop(int(replica), None)
        is_latest = batch.last == standing.steps_taken[batch.replica]
        for k in np.flatnonzero(breaks_off(batch, plan) & is_latest):
            row = batch.state_starts[k] + batch.state_count[k] - 1
            values = {name: np.array(rows[row]) for name, rows in batch.observed.items()}
            self._broken_off[int(batch.replica[k])] = values
        if self.is_waiting:
            is_under_way = (batch.last > plan.first) & (batch.status != FAILED)
            self.is_waiting = not (is_under_way.any() or standing.finished.all())

    def _keep_first_step(self) -> None:
        """The first walkers are spread the widest, so they show changes that later ones miss."""
        self._layout.wait()
        step = self._last_step()
        assert step is not None
        self._archives["first"] = self._directory.write_archive("first", step.to_archive())

    def _last_step(self) -> StoredStep | None:
        if self._latest_step is None:
            return self._stored_step
        evidence, after = self._latest_step
        return StoredStep(evidence, digest(after))

    def _stage(self, *, is_last: bool) -> Commit:
        self._background.finish()
        self._committing = True
        contents = self._layout.stage(self._standing, bool(self._broken_off))
        archives = {**self._archives, **contents.archives}
        if self._fingerprints is not None:
            archives["last"] = self._write_checkpoint(is_last)
        header = Header(
            self._directory.path,
            self._layout.kind,
            {**contents.attributes, "id": self._identity},
            {array.name: array for array in contents.arrays},
            archives,
            contents.notes,
        )
        self._is_committed = True
        return self._committer.stage(header)

    def _write_checkpoint(self, is_last: bool) -> str:
        assert self._fingerprints is not None
        standing, fingerprint = self._standing, self._fingerprints(is_last)
        parts = standing.paused, standing.failures, self._broken_off, fingerprint
        arrays = Checkpoint(*parts, self._last_step()).to_archive()
        size = sum(array.nbytes for array in arrays.values())
        name = self._directory.write_archive(standing.steps_taken.max(), arrays)
        self._due = monotonic() + max(SECONDS_BETWEEN_COMMITS, size / _CHECKPOINT_BYTES_A_SECOND)
        return name

    def _commit(self, commit: Commit) -> None:
        self._committer.commit(commit, durable=self._durable)
        self._committing = False
