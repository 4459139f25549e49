"""All that a run records as arrays: its summary, its states and its observables."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

#: Whether a column has a row for every step, or for every kept state.
Cadence: TypeAlias = Literal["step", "kept"]


@dataclass(frozen=True)
class Column:
    """An array that grows by rows as a run goes on."""

    name: str
    dtype: str
    #: Those of one row.
    dimensions: tuple[str, ...] = ()
    cadence: Cadence = "step"
    #: What stands for its rows in an ensemble, once the replica has died out.
    after_extinction: float = math.nan
    title: str = ""
    #: Whether it is a point of the box, and so an angle along a periodic axis.
    is_position: bool = False
    #: The least value that it can have.
    least: float = -math.inf

    @property
    def is_count(self) -> bool:
        """Whether it counts walkers, or groups of them."""
        return self.after_extinction == 0

    def row_shape(self, n: int, d: int) -> tuple[int, ...]:
        """For `n` walkers in `d` dimensions. An observable's is known from its values alone."""
        sizes = {"walker": n, "dim": d}
        return tuple(sizes[dimension] for dimension in self.dimensions)


def _by_name(*columns: Column) -> dict[str, Column]:
    return {column.name: column for column in columns}


def _count(name: str, title: str) -> Column:
    return Column(name, "int64", after_extinction=0, title=title, least=0)


#: What the engine reports of each step.
FIGURES = _by_name(
    _count("cloned", "Walkers cloned"),
    _count("revived", "Walkers revived"),
    _count("components", "Components"),
    _count("largest_component", "Size of the largest component"),
    Column("input_best_objective", "float64", title="Lowest objective, before the step"),
    Column("input_mean_objective", "float64", title="Mean objective, before the step"),
    _count("output_alive", "Walkers alive"),
    Column("output_position_mean", "float64", ("dim",), title="Mean position", is_position=True),
    Column("output_position_variance", "float64", title="Variance of the positions", least=0),
    Column("output_kinetic_energy", "float64", title="Mean kinetic energy", least=0),
)
#: The columns of `Trace.summary`.
SUMMARY = _by_name(Column("step", "int64")) | FIGURES
#: The figures in the order in which a report shows them.
SHOWN = (
    "input_mean_objective",
    "input_best_objective",
    "output_position_variance",
    "output_kinetic_energy",
    "output_position_mean",
    "output_alive",
    "cloned",
    "revived",
    "components",
    "largest_component",
)
#: The walkers of the kept states.
WALKERS = _by_name(
    Column("x", "float64", ("walker", "dim"), "kept", is_position=True),
    Column("v", "float64", ("walker", "dim"), "kept"),
    Column("alive", "bool", ("walker",), "kept"),
)


@lru_cache
def row_bytes(cadence: Cadence, n: int, d: int) -> int:
    """The size of a step's summary or of a kept state, for `n` walkers in `d` dimensions."""
    columns = SUMMARY if cadence == "step" else WALKERS
    total = 0
    for column in columns.values():
        entry_bytes = 1 if column.dtype == "bool" else 8
        total += entry_bytes * math.prod(column.row_shape(n, d))
    return total


def observable(name: str, axes: int = 0) -> Column:
    """The column of an observable whose values have so many axes."""
    dimensions = tuple(f"{name}_dim{axis}" for axis in range(axes))
    return Column(name, "float64", dimensions, "kept", title=name)


def column(name: str) -> Column:
    """The column of a figure of the summary, or else of an observable."""
    return SUMMARY.get(name) or observable(name)
