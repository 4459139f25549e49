"""Ensembles of format 2. Their arrays are in the order of the last call, and a log knows each
replica by an identity."""

from __future__ import annotations

import json
from functools import cached_property

import numpy as np

from ..._model.state import Best
from ..._run.batch import Batch, Failure
from ..._run.plan import Plan
from ..._util.arrays import Ints
from .. import _layout as layout
from .._checkpoints import Checkpoint, unpack_snapshot
from .._files import Archive, Json
from .._grid import Arrangement
from .._logs import ENTRIES, Group, array_names, folder_of
from .._reader import Reader


class SecondEnsemble(Reader):
    @cached_property
    def _outline(self) -> Json:
        outline: Json = json.loads(self.description["outline"].tobytes())
        return outline

    @cached_property
    def _progress(self) -> Archive:
        return self.archive("progress")

    @cached_property
    def _notes(self) -> Json:
        notes: Json = json.loads(self._progress["notes"].tobytes())
        return notes

    @cached_property
    def _replica_of(self) -> Ints:
        """By identity."""
        return np.argsort(self.description["identities"])

    @cached_property
    def _logs(self) -> dict[Group, Ints]:
        """A row of a log has a replica's identity, and then the `ENTRIES`."""
        sizes = dict.fromkeys((p["n"], p["config"]["d"]) for p in self._outline["points"])
        groups = map(self.group, sizes)
        return {group: np.asarray(group.arrays["log"]) for group in groups if group.arrays}

    @cached_property
    def arrangement(self) -> Arrangement:
        status = self.header.arrays["status"]
        return Arrangement.plain(dict(zip(status.dimensions, status.shape, strict=True)))

    @cached_property
    def checkpoint(self) -> Checkpoint:
        steps_taken = np.zeros(len(self._replica_of), np.int64)
        for log in self._logs.values():
            steps_taken[log[:, 0]] = log[:, 1 + ENTRIES.index("last")]
        paused = {}
        for identity, (x, value, step) in self._notes["paused"].items():
            taken, best = int(steps_taken[int(identity)]), Best(np.array(x), value, step)
            now = unpack_snapshot(self._progress, f"{identity}_", taken, best)
            paused[int(self._replica_of[int(identity)])] = now.for_engine()
        messages = [Failure(*message) for message in self._notes["messages"]]
        failed = self._progress["failures"].tolist()
        return Checkpoint(paused, {int(self._replica_of[k]): messages[m] for k, m in failed})

    def batches(self) -> list[Batch]:
        batches = []
        for group, log in self._logs.items():
            shapes = self._notes["shapes"].get(f"{folder_of(group.size)}/", {})
            batches.append(group.batch(self._replica_of[log[:, 0]], log[:, 1:], shapes))
        plan = Plan(0, *(self._outline[name] for name in ("steps", "record", "every")))
        return self.filled_in(batches, plan, self.header.marked(layout.OBSERVABLE))

    def group(self, size: tuple[int, int]) -> Group:
        names = array_names(self._outline["record"], bool(self._outline["observables"]))
        keys = {name: f"{folder_of(size)}/{name}" for name in names}
        arrays = {name: self.array(key) for name, key in keys.items() if key in self.header.arrays}
        return Group(size, arrays)
