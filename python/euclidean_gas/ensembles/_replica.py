"""One run of an ensemble, which is made only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, overload

from .. import _core
from .._model import upward
from .._model.config import GasConfig
from .._model.trace import Trace
from .._util.arrays import Ints
from .._util.pickling import pickled_as
from ._outline import Label, in_words
from ._table import Table

ReplicaStatus: TypeAlias = Literal["completed", "extinct", "failed", "unfinished"]


@pickled_as("Replica")
@dataclass(frozen=True, eq=False, repr=False)
class Replica:
    """One run of an ensemble.

    Attributes
    ----------
    labels
        Its place on each axis of the sweep.
    seed, config, n
        Those of its swarm.
    status
        ``"completed"``, ``"extinct"``, ``"failed"`` with an exception, or ``"unfinished"`` in an
        ensemble that was interrupted.
    steps_taken
        The number of whole steps that it took.
    error, traceback
        If it failed, the exception in one line, and its path through your own functions.
    """

    labels: Mapping[str, Label]
    seed: int
    config: GasConfig
    n: int
    status: ReplicaStatus
    steps_taken: int
    error: str | None
    traceback: str | None
    _make_trace: Callable[[], Trace | None] = field(repr=False)

    @cached_property
    def trace(self) -> Trace | None:
        """The run, as far as it went. None if it never began, or took its process down at once."""
        return self._make_trace()

    @property
    def finished(self) -> bool:
        """Whether it took all its steps or died out."""
        return self.status in ("completed", "extinct")

    @property
    def name(self) -> str:
        """Its labels and seed, such as ``h=0.02, seed=7``."""
        return in_words({**self.labels, "seed": self.seed})

    def __getstate__(self) -> dict[str, Any]:
        """It holds its own trace, and nothing of the other replicas."""
        state = vars(self) | {"trace": self.trace}
        state.pop("_make_trace", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if not state.keys() >= {"trace", "steps_taken"}:
            state = upward.old_pickles().replica_state(state)
        vars(self).update(state)

    def __repr__(self) -> str:
        error = f" ({self.error})" if self.error else ""
        return f"<Replica {self.name}: {self.status} after {self.steps_taken} steps{error}>"


class Replicas(Sequence[Replica]):
    """Some replicas of a table, given by their numbers."""

    def __init__(self, table: Table, numbers: Ints) -> None:
        self._table, self._numbers = table, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Replica: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Replica]: ...
    def __getitem__(self, index: int | slice) -> Replica | Sequence[Replica]:
        if isinstance(index, slice):
            return Replicas(self._table, self._numbers[index])
        table, number = self._table, int(self._numbers[index])
        k, position = divmod(number, len(table.outline.seeds))
        point = table.outline.points[k]
        error, traceback = table.failures.get(number, (None, None))
        status: Any = _core.STATUSES[table.status[number]]
        seed, steps = table.outline.seeds[position], int(table.steps_taken[number])
        make_trace = partial(table.trace, number)
        return Replica(
            point.labels, seed, point.config, point.n, status, steps, error, traceback, make_trace
        )
