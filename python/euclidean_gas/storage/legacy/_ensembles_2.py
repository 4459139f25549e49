"""Ensembles of format 2. Their arrays are in the order of the last call, and a log knows each
replica by an identity."""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any

import numpy as np

from ..._model.state import Best
from ..._run.batch import Batch, Failure
from ..._run.plan import Plan
from ..._util.arrays import Ints
from .. import _layout as layout
from .._checkpoints import Checkpoint, unpack_snapshot
from .._files import Archive
from .._grid import Arrangement
from .._logs import ENTRIES, array_names, folder_of, read_log
from .._reader import Reader
from .._stored_array import StoredArray


class SecondEnsemble(Reader):
    @cached_property
    def _outline(self) -> dict[str, Any]:
        outline: dict[str, Any] = json.loads(self.description["outline"].tobytes())
        return outline

    @cached_property
    def _progress(self) -> Archive:
        return self.archive("progress")

    @cached_property
    def _notes(self) -> dict[str, Any]:
        notes: dict[str, Any] = json.loads(self._progress["notes"].tobytes())
        return notes

    @cached_property
    def _replica_of(self) -> Ints:
        """By identity."""
        return np.argsort(self.description["identities"])

    @cached_property
    def _logs(self) -> dict[tuple[int, int], dict[str, Ints]]:
        sizes = dict.fromkeys((p["n"], p["config"]["d"]) for p in self._outline["points"])
        return {
            size: dict(zip(("identity", *ENTRIES), np.asarray(arrays["log"]).T, strict=True))
            for size in sizes
            if (arrays := self.group(size))
        }

    @cached_property
    def arrangement(self) -> Arrangement:
        status = self.header.arrays["status"]
        return Arrangement.plain(dict(zip(status.dimensions, status.shape, strict=True)))

    @cached_property
    def checkpoint(self) -> Checkpoint:
        steps_taken = np.zeros(len(self._replica_of), np.int64)
        for log in self._logs.values():
            steps_taken[log["identity"]] = log["last"]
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
        for size, log in self._logs.items():
            replica = self._replica_of[log["identity"]]
            shapes = self._notes["shapes"].get(f"{folder_of(size)}/", {})
            batches.append(read_log(size, log, replica, self.group(size), shapes))
        names = {
            array.attributes[layout.OBSERVABLE]: name
            for name, array in self.header.arrays.items()
            if layout.OBSERVABLE in array.attributes
        }
        plan = Plan(0, *(self._outline[name] for name in ("steps", "record", "every")))
        return self.filled_in(batches, plan, names)

    def group(self, size: tuple[int, int]) -> dict[str, StoredArray]:
        names = array_names(self._outline["record"], bool(self._outline["observables"]))
        keys = {name: f"{folder_of(size)}/{name}" for name in names}
        return {name: self.array(key) for name, key in keys.items() if key in self.header.arrays}
