"""The one place that calls observables."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from .. import _core
from .._model.callbacks import function_name
from .._model.row_wise import RowWise
from .._model.state import State
from .._model.step_trace import StepTrace
from .._util.arrays import Floats, real_array
from ..observables import Mean, Step
from .plan import Observable

Shape: TypeAlias = tuple[int, ...]
#: An observable's value for one swarm, those of several swarms, or None for a swarm that has none.
_Part: TypeAlias = Floats | float | None
#: By a swarm's place in the sight.
_Failures: TypeAlias = dict[int, BaseException]

_ADVICE = "For a figure of the whole swarm, observe a plain function of a State"


class Answer(NamedTuple):
    """What the engine is told of a sight. The lists have an entry for each observable."""

    values: list[list[_Part]]
    widths: list[int | None]
    failures: _Failures


class Observer:
    """Takes observables of the swarms that the engine shows it, and holds each to one shape.

    An observable that raises fails the swarm that it was given, and no other.
    """

    def __init__(
        self,
        observe: Mapping[str, Observable],
        most_rows: int,
        shapes: Mapping[str, Shape] | None = None,
        last_step: StepTrace | None = None,
    ) -> None:
        """A `Mean` gets `most_rows` at a time. `last_step` led to the first state in sight."""
        self.shapes: dict[str, Shape] = {}
        self._widths: dict[str, int] = {}
        for name, shape in (shapes or {}).items():
            self._learn(name, shape)
        self._observe, self._last_step = observe, last_step
        self._of_rows = {
            name: _row_wise(name, observable.function, most_rows)
            for name, observable in observe.items()
            if isinstance(observable, Mean)
        }
        self.needs_traces = any(isinstance(observable, Step) for observable in observe.values())
        self._needs_states = any(callable(observable) for observable in observe.values())

    def __call__(self, sight: _core.Sight) -> Answer:
        failures: _Failures = {}
        states = _states(sight) if self._needs_states else []
        steps = self._steps(sight) if self.needs_traces else []
        values = []
        for name, observable in self._observe.items():
            if isinstance(observable, Mean):
                values.append(self._means(name, sight, 0, sight.size[0], failures))
            elif isinstance(observable, Step):
                values.append(self._each(name, observable.function, steps, failures))
            else:
                values.append(self._each(name, observable, states, failures))
        return Answer(values, list(map(self._widths.get, self._observe)), failures)

    def _steps(self, sight: _core.Sight) -> list[StepTrace | None]:
        last_step, self._last_step = self._last_step, None
        count, _, d = sight.size
        return [StepTrace.from_engine(trace, d) for trace in sight.traces] or [last_step] * count

    def _each(
        self,
        name: str,
        function: Callable[..., ArrayLike],
        subjects: list[State | None] | list[StepTrace | None],
        failures: _Failures,
    ) -> list[_Part]:
        parts: list[_Part] = [None] * len(subjects)
        for swarm, subject in enumerate(subjects):
            if subject is None or swarm in failures:
                continue
            try:
                parts[swarm] = self._checked(name, function(subject))
            except (Exception, SystemExit) as error:
                failures[swarm] = error
        return parts

    def _checked(self, name: str, result: ArrayLike) -> Floats | float:
        if isinstance(result, float) and self.shapes.get(name) == ():
            return result
        # The function may reuse its buffer.
        value = real_array(f"the result of observe[{name!r}]", result).copy()
        self._learn(name, value.shape)
        return value

    def _means(
        self, name: str, sight: _core.Sight, start: int, stop: int, failures: _Failures
    ) -> list[_Part]:
        """For the swarms from `start` up to `stop`, which are halved if the function raises."""
        if (rows := sight.rows(start, stop)) is None:
            return [None] * (stop - start)
        try:
            values = self._of_rows[name](*rows)
            self._learn(name, values.shape[1:])
        except _core.CoupledRowsError:
            raise
        except (Exception, SystemExit) as error:
            if stop - start == 1:
                failures.setdefault(start, error)
                return [None]
        else:
            return [sight.means(start, stop, values)]
        middle = (start + stop) // 2
        first_half = self._means(name, sight, start, middle, failures)
        return first_half + self._means(name, sight, middle, stop, failures)

    def _learn(self, name: str, shape: Shape) -> None:
        if name not in self.shapes:
            self._widths[name], self.shapes[name] = math.prod(shape), shape
        elif shape != self.shapes[name]:
            raise ValueError(
                f"the result of observe[{name!r}] must keep its shape {self.shapes[name]}, "
                f"got {shape}"
            )


def _states(sight: _core.Sight) -> list[State | None]:
    """Each swarm's state, unless it is extinct."""
    walkers = sight.walkers
    x, v, alive = walkers.x, walkers.v, walkers.alive
    states: list[State | None] = [State(x[k], v[k], alive[k]) for k in range(len(x))]
    for swarm in sight.extinct:
        states[swarm] = None
    return states


def _row_wise(name: str, function: Callable[..., ArrayLike], most_rows: int) -> RowWise:
    title = f"observe[{name!r}], which is Mean({function_name(function)}),"
    return RowWise(title, partial(_of_each_row, name, function), most_rows, _ADVICE)


def _of_each_row(name: str, function: Callable[..., ArrayLike], x: Floats, v: Floats) -> Floats:
    values = real_array(f"the result of observe[{name!r}]", function(x, v))
    if values.shape[:1] != (len(x),):
        raise ValueError(
            f"observe[{name!r}] is a Mean, so its function must give a number or an array for "
            f"each of the {len(x)} rows, got shape {values.shape}"
        )
    return values
