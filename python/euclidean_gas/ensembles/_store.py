"""An ensemble on disk. ``docs/formats.md`` describes it.

The root has the summaries and the observables, by seed. A folder for each N and d has a log of the
stretches that were run, with their walkers and recorded steps in the same order.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from .._model.state import Best, Snapshot
from .._run.batch import FAILED, Batch, Failure, empty_summary
from .._util.arrays import Ints
from .._util.extras import require
from ..storage import _checkpoints as checkpoints
from ..storage import _layout as layout
from ..storage._additions import Additions
from ..storage._arrays import Array, GrowingArray
from ..storage._errors import StoreError, not_overwritten
from ..storage._files import Directory, is_free_or_ours, read_archive
from ..storage._header import Committer, Header, Headless, has_header, kind_at, read_last_commit
from ..storage._lazy import in_pieces, stored_arrays
from ..storage._reading import StoredSteps
from ..storage._recorder import next_commit
from . import _exports, _format_1
from ._batch import VOID, Held
from ._group import GroupWriter, read_columns
from ._outline import Outline, as_bytes
from ._results import Ensemble
from ._table import Table

#: The columns of the log. A replica stands in it by an identity that outlasts added seeds.
_LOG = ("replica", "first", "last", "status", "best_step", "state_count", "trace_count")
_FOLDER = "walkers-{}x{}/"


class Stored(NamedTuple):
    """What a store holds. In format 1 it has no `header`."""

    table: Table
    header: Header | None
    identities: Ints

    def additions(self, path: Path) -> Additions:
        own = self.header.arrays if self.header else _format_1.root_arrays(path)
        return Additions.read(path, own)


def holds_ensemble(path: Path) -> bool:
    kind = kind_at(path)
    return kind == "ensemble" or (kind is None and _format_1.is_there(path))


def load_ensemble(path: Path) -> Ensemble:
    return Ensemble(read_store(path).table)


def read_store(path: Path) -> Stored:
    """The last commit, even while a writer is replacing its files."""
    if kind_at(path) is None and _format_1.is_there(path):
        table = _format_1.read(path)
        return Stored(table, None, np.arange(len(table.outline)))
    return read_last_commit(path, _read)


def _read(header: Header) -> Stored:
    design = read_archive(header.path, header.archives["outline"])
    outline, identities = Outline.from_archive(design), design["identities"]
    table, numbers = Table(outline, header.path), np.argsort(identities)
    progress = read_archive(header.path, header.archives["progress"])
    notes = json.loads(progress["notes"].tobytes())
    for size in outline.sizes[0]:
        if not (arrays := stored_arrays(header, _FOLDER.format(*size))):
            continue
        log = dict(zip(_LOG, np.asarray(arrays["log"]).T.copy(), strict=True))
        best, replica = np.asarray(arrays["best"]), numbers[log["replica"]]
        # A stretch from step 0 voids all earlier ones of its replica.
        latest_start = np.zeros(len(outline), np.int64)
        np.maximum.at(latest_start, replica[log["first"] == 0], np.flatnonzero(log["first"] == 0))
        replica[np.arange(len(replica)) < latest_start[replica]] = VOID
        kept_steps = np.asarray(arrays.get("step", replica[:0]))
        shapes = notes["shapes"].get(_FOLDER.format(*size), {})
        batch = Batch(
            size=size,
            **log | {"replica": replica, "status": log["status"].astype(np.int8)},
            unobserved=np.zeros(len(best), np.bool_),
            best_value=best[:, 0],
            best_x=best[:, 1:],
            summary=empty_summary(int((log["last"] - log["first"]).sum()), size),
            kept_steps=kept_steps,
            observed={k: np.full((len(kept_steps), *shape), np.nan) for k, shape in shapes.items()},
        )
        read_columns(header.path, outline, header.arrays, batch)
        table.add(batch)
    _attach_walkers(table, header)

    messages = [Failure(*message) for message in notes["messages"]]
    table.failures = {int(numbers[identity]): messages[k] for identity, k in progress["failures"]}
    for identity, best in notes["paused"].items():
        replica = int(numbers[int(identity)])
        point = Best(np.array(best[0]), *best[1:])
        taken = int(table.steps_taken[replica])
        now = checkpoints.unpack_snapshot(progress, taken, point, f"{identity}_")
        table.paused[replica] = now.for_engine()
    return Stored(table, header, identities)


def _attach_walkers(table: Table, header: Header) -> None:
    """Has the batches read their states and recorded steps from the store."""
    for size in table.outline.sizes[0]:
        arrays = stored_arrays(header, _FOLDER.format(*size))
        walkers = {name: array for name, array in arrays.items() if name in ("x", "v", "alive")}
        steps = StoredSteps(arrays)
        for batch in table.batches:
            if batch.size == size:
                vars(batch).update(walkers=walkers, traces=steps)
    table.path = header.path


@contextmanager
def writing(path: Path) -> Iterator[Directory]:
    """Takes a directory that is new, empty or an ensemble's, and keeps other writers out."""
    require("numcodecs", "store")
    with ExitStack() as resources:
        if _format_1.is_there(path) and kind_at(path) is None:
            resources.enter_context(_format_1.locked(path))
        elif not is_free_or_ours(path):
            raise not_overwritten(path, "is not a stored ensemble")
        directory = resources.enter_context(closing(Directory(path)))
        if kind_at(path) == "run":
            raise not_overwritten(path, "holds a single run, not a stored ensemble")
        yield directory


def holds_anything(directory: Directory) -> bool:
    return not directory.is_new and (
        has_header(directory.path) or _format_1.is_there(directory.path)
    )


class StoreWriter:
    """Keeps a store up with a table."""

    def __init__(
        self, directory: Directory, table: Table, stored: Stored | None, identities: Ints
    ) -> None:
        """`stored` is what the table has taken over from the store. Without it, the table replaces
        whatever is there, as soon as a replica has taken a step without failing."""
        self._directory, self._table, self._identities = directory, table, identities
        self._replaces = stored is None and holds_anything(directory)
        previous = None if stored is None else stored.header
        if self._replaces:
            with suppress(StoreError):
                previous = Header.read(directory.path)
        format_1 = Headless(_format_1.root_arrays(directory.path), goes_on=stored is not None)
        self._committer = Committer(directory, previous, format_1)
        self._logs: dict[str, GrowingArray] = {}
        self._identity, self._logged = os.urandom(8).hex(), 0
        if stored is not None and stored.header is not None:
            self._identity = stored.header.attributes["id"]
            self._logged = len(stored.table.batches)
            for name, array in stored.header.arrays.items():
                if "/" in name:
                    array.require_chunks(directory.path)
                    self._logs[name] = GrowingArray(directory, array)
        arrays = table.outline.to_archive() | {"identities": identities}
        self._outline_file = directory.write_archive("outline", arrays)
        self._group: GroupWriter | None = None
        self._durable = holds_anything(directory)
        self._due, self._committed = 0.0, -1
        #: True while it writes. If that fails or is cut short, nothing may build on it.
        self._writing = False

    def keep_up(self) -> None:
        """Drafts the table's new batches, and commits if it is time to."""
        if self._may_write:
            self._log_batches()
            if monotonic() >= self._due and self._committed != len(self._table.batches):
                self._durable |= self._committed >= 0
                self._commit()

    def finish(self) -> Table:
        """Commits all, and returns the table as the store has it."""
        if self._writing:
            return read_store(self._directory.path).table
        if self._may_write:
            self._log_batches()
            if self._committed != len(self._table.batches):
                self._commit()
            assert self._committer.header is not None
            _attach_walkers(self._table, self._committer.header)
        return self._table

    @property
    def _may_write(self) -> bool:
        table = self._table
        if self._replaces:
            under_way = (table.steps_taken > 0) & (table.status != FAILED)
            self._replaces = not (under_way.any() or table.finished.all())
        return not self._replaces

    def _log_batches(self) -> None:
        self._writing = True
        for batch in self._table.batches[self._logged :]:
            logs = self._logs_of(batch.size)
            # Only a batch of format 1, which is one stretch, can be void before it is written.
            live = batch.replica != VOID
            columns = {name: getattr(batch, name)[live] for name in _LOG}
            columns["replica"] = self._identities[columns["replica"]]
            logs["log"].append(np.column_stack(list(columns.values())))
            logs["best"].append(np.column_stack([batch.best_value, batch.best_x])[live])
            if "step" in logs and live.any():
                self._log_states(batch, logs)
            self._logged += 1
        self._writing = False

    def _log_states(self, batch: Held, logs: Mapping[str, GrowingArray]) -> None:
        vars(batch)["walker_start"] = logs["step"].length
        logs["step"].append(batch.kept_steps)
        for name, values in batch.walkers.items():
            for piece in in_pieces(values):
                logs[name].append(piece)
        if "traced_step" in logs:
            vars(batch)["trace_start"] = logs["traced_step"].length
            for step in batch.traces:
                for name, rows in layout.step_rows(step):
                    logs[name].append(rows)
        vars(batch).update(walkers={}, traces=())

    def _logs_of(self, size: tuple[int, int]) -> dict[str, GrowingArray]:
        outline, folder, (n, d) = self._table.outline, _FOLDER.format(*size), size
        names = layout.kept_arrays(outline.record, bool(outline.observables))
        if f"{folder}log" not in self._logs:
            # Replicas may be added later, so chunks are never cut to fit a very small ensemble.
            most = max(len(outline), 1024)
            kept = max(len(outline) * (outline.plan.slot(outline.steps) + 1), 64)
            log = Array.of_rows(f"{folder}log", ("stretch", "entry"), "int64", most, (len(_LOG),))
            best = Array.of_rows(
                f"{folder}best", ("stretch", "value_and_x"), "float64", most, (1 + d,)
            )
            arrays = [
                replace(log, compressed=True, attributes={"entries": _LOG}),
                replace(best, compressed=True),
            ]
            arrays += [layout.empty_array(name, n, d, 0, kept, folder) for name in names]
            old = self._committer.header.arrays if self._committer.header else {}
            for array in arrays:
                self._logs[array.name] = GrowingArray(
                    self._directory, array.replacing(old.get(array.name))
                )
        return {name: self._logs[folder + name] for name in ("log", "best", *names)}

    def _commit(self) -> None:
        self._writing = True
        directory, table, outline = self._directory, self._table, self._table.outline
        if self._group is None or not self._group.fits:
            old = self._committer.header.arrays if self._committer.header else {}
            self._group = GroupWriter(directory, table, old)
        arrays = self._group.stage() | {name: log.stage() for name, log in self._logs.items()}
        progress = self._progress()
        archives = {
            "outline": self._outline_file,
            "progress": directory.write_archive("progress", progress),
        }
        attributes = _exports.attributes(outline.config, outline.points, outline.version)
        header = Header(
            directory.path, "ensemble", attributes | {"id": self._identity}, arrays, archives
        )
        self._committer.commit(self._committer.stage(header), durable=self._durable)
        self._committed, self._due = len(table.batches), next_commit(progress)
        self._writing = False
        _format_1.remove(directory, arrays)

    def _progress(self) -> checkpoints.Archive:
        """The swarms of the paused replicas, the failures, and the observables' shapes."""
        table, arrays = self._table, checkpoints.Archive()
        notes: dict[str, Any] = {"paused": {}, "shapes": {}}
        for replica, paused in table.paused.items():
            now = Snapshot.from_engine(paused)
            assert now.best is not None
            identity = int(self._identities[replica])
            notes["paused"][identity] = now.best.x.tolist(), now.best.value, now.best.step
            arrays |= checkpoints.pack_snapshot(now, f"{identity}_")
        for name, shapes in table.observed_shapes.items():
            for size, shape in shapes.items():
                notes["shapes"].setdefault(_FOLDER.format(*size), {})[name] = shape
        messages = {failure: k for k, failure in enumerate(dict.fromkeys(table.failures.values()))}
        failures = [
            (self._identities[replica], messages[f]) for replica, f in table.failures.items()
        ]
        notes["messages"] = list(messages)
        return arrays | {"notes": as_bytes(notes), "failures": np.array(failures, np.int64)}
