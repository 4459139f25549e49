"""Where each replica stands after some batches."""

from __future__ import annotations

import numpy as np

from .. import _core
from .._util.arrays import Marks
from .batch import COMPLETED, EXTINCT, UNFINISHED, Batch, Failure

#: The most entries that an array over replicas and steps is padded to. Beyond that, its axis of
#: steps ends with the longest replica.
_MOST_PADDED = 10_000_000
#: A replica that has failed can go on from where it stood, if no more than these are kept.
_MOST_SNAPSHOTS = 1024


class Standing:
    """The status of some replicas that are to take `steps` steps, and what they need to go on."""

    def __init__(self, replicas: int, steps: int) -> None:
        self._steps = steps
        self.status = np.full(replicas, UNFINISHED, np.int8)
        self.steps_taken = np.zeros(replicas, np.int64)
        #: By replica: where those stand that can go on, and why some failed.
        self.paused: dict[int, _core.Snapshot] = {}
        self.failures: dict[int, Failure] = {}

    def apply(self, batch: Batch) -> None:
        """It is safe to repeat after Ctrl-C."""
        self.status[batch.replica] = batch.status
        self.steps_taken[batch.replica] = batch.last
        if self.paused or self.failures:
            for replica in batch.replica.tolist():
                self.paused.pop(replica, None)
                self.failures.pop(replica, None)
        self.failures.update(batch.failures)
        for replica, snapshot in batch.snapshots.items():
            if replica not in self.failures or len(self.paused) < _MOST_SNAPSHOTS:
                self.paused[replica] = snapshot

    @property
    def finished(self) -> Marks:
        finished: Marks = (self.status == COMPLETED) | (self.status == EXTINCT)
        return finished

    @property
    def horizon(self) -> int:
        """The length of the axis of steps."""
        if self._steps * len(self.status) <= _MOST_PADDED:
            return self._steps
        return int(self.steps_taken.max())
