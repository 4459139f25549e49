"""A batch as a table holds it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from .._model.schema import FIGURES
from .._run.batch import Batch, Failure

COUNTS = tuple(name for name, column in FIGURES.items() if column.is_count)
#: The `replica` of a stretch that no longer counts, because its replica has started over.
VOID = -1


@dataclass(frozen=True, eq=False)
class Held(Batch):
    """In a store its walkers and recorded steps are on disk, with those of other batches."""

    #: The first of those rows that are its own.
    walker_start: int = 0
    trace_start: int = 0

    @classmethod
    def of(cls, batch: Batch) -> Self:
        return cls(**{name: getattr(batch, name) for name in batch.__dataclass_fields__})

    @cached_property
    def in_memory(self) -> Self:
        """The batch without what is on disk."""
        return replace(self, walkers={}, traces=())


def __getattr__(name: str) -> type:
    """Pickles of 0.2.0 name the failures of replicas in this file."""
    if name == "Failure":
        return Failure
    raise AttributeError(name)
