"""What a run is to do: its steps, its schedule, and what it keeps."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._model.callbacks import require_callable
from .._model.config import DEFAULTS, GasConfig, require_fields
from .._model.schema import SUMMARY, row_bytes
from .._model.state import State
from .._model.trace import Level, Trace
from .._util.arrays import Floats, Ints, integer, read_only, real_array
from .._util.errors import Advised
from ..observables import Mean, Step

#: A number or an array that is measured on the walkers.
Observable: TypeAlias = Callable[[State], ArrayLike] | Mean | Step
_Steps = TypeVar("_Steps", int, Ints)

#: What a `StepTrace` takes besides its rows.
_BYTES_A_TRACE = 2000


class TooLargeError(Advised, MemoryError):
    """A record does not fit in memory."""


@dataclass(frozen=True, eq=False)
class Plan:
    """A run from a swarm that has taken `first` steps until it has taken `last`."""

    first: int
    last: int
    record: Level
    every: int
    #: For some fields of the configuration, the value in each step.
    schedule: Mapping[str, Floats] = field(default_factory=dict)
    observe: Mapping[str, Observable] = field(default_factory=dict)

    @classmethod
    def checked(
        cls,
        first: int,
        steps: int,
        record: str,
        every: int,
        schedule: Mapping[str, ArrayLike] | None,
        observe: Mapping[str, Observable] | None,
    ) -> Self:
        if record not in get_args(Level):
            raise ValueError(f'record must be "summary", "states" or "full", got {record!r}')
        steps, every = integer("steps", steps, 0), integer("every", every, 1)
        arrays, observe = _checked_schedule(schedule, steps), checked_observables(observe)
        return cls(first, first + steps, cast(Level, record), every, arrays, observe)

    @classmethod
    def of(cls, run: Trace) -> Self:
        """The plan of a recorded run, without its observables, which are code."""
        return cls(run.planned.start, run.planned.stop, run.record, run.every, run.schedule)

    def require_valid(self, config: GasConfig) -> None:
        """Checks the configuration of every step."""
        for name, values in self.schedule.items():
            if values.shape[1:] not in ((), (config.d,)):
                raise ValueError(
                    f"schedule[{name!r}] must have a number or d = {config.d} of them for each "
                    f"step, got shape {values.shape}"
                )
        if self.engine_schedule is not None:
            self.engine_schedule.validate(config.engine)

    @cached_property
    def engine_schedule(self) -> _core.Schedule | None:
        steps = max(map(len, self.schedule.values()), default=0)
        if steps == 0:
            return None
        return _core.Schedule(self.first, steps, dict(self.schedule))

    def config_at(self, config: GasConfig, step: int) -> GasConfig:
        """`config` as the schedule has it in step number `step`, or before the run."""
        if not self.schedule or step <= self.first:
            return config
        index = step - self.first - 1
        return config.replace(**{name: values[index] for name, values in self.schedule.items()})

    @property
    def keeps(self) -> bool:
        """Whether anything is taken from the states: they themselves, or observables."""
        return self.record != "summary" or bool(self.observe)

    def slot(self, step: _Steps) -> _Steps:
        """The index among the kept states of the state after `step` steps, or of the next one."""
        # Floor division of the negated count rounds up.
        return -((self.first - step) // self.every)

    def kept_steps(self, slots: Ints) -> Ints:
        """The steps whose states a complete run keeps in these slots."""
        # A huge `every` would overflow.
        spacing = min(self.every, self.last)
        steps: Ints = np.minimum(self.first + slots * spacing, self.last)
        return steps

    def is_kept(self, step: Any) -> Any:
        """Whether a complete run keeps its state after `step` steps. It takes arrays too."""
        return ((step - self.first) % self.every == 0) | (step == self.last)

    def is_mortal(self, config: GasConfig, valid: object) -> bool:
        """Whether any wall or region could end the run early."""
        if valid is not None or self.schedule.keys() & {"low", "high"}:
            return True
        # The usual box is answered without arrays, which would slow a short run.
        if config.periodic is False and isinstance(config.low, float) and config.low > -np.inf:
            return True
        return bool(np.isfinite(config.bounds)[:, ~config.periodic_axes].any())

    def memory(self, n: int, d: int, steps: int) -> int:
        """The bytes that it takes to keep the first `steps` steps in memory, observables aside."""
        kept = 0 if self.record == "summary" else self.slot(self.first + steps) + 1
        needed = steps * row_bytes("step", n, d) + kept * row_bytes("kept", n, d)
        if self.record == "full":
            needed += (kept - 1) * (_BYTES_A_TRACE + n * int(_core.trace_bytes_per_row(d)))
        return int(needed)

    def require_memory(self, needed: float, job: str, last_resort: str) -> None:
        """Raises a `MemoryError` that says how to keep less."""
        try:
            _core.require_memory(needed, job)
        except MemoryError as error:
            if self.record == "summary":
                advice = f"Write to disk with store=, or {last_resort}"
            else:
                advice = (
                    'Record less with record="summary" or record="states", keep fewer states '
                    f"with every=, write to disk with store=, or {last_resort}"
                )
            raise TooLargeError(str(error), advice) from None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "engine_schedule"}


def _checked_schedule(schedule: Mapping[str, ArrayLike] | None, steps: int) -> dict[str, Floats]:
    if not isinstance(schedule, Mapping | None):
        raise TypeError(f"schedule must be a dictionary of arrays by field, got {schedule!r}")
    require_fields(schedule or ())
    checked = {}
    for name, given in (schedule or {}).items():
        if not isinstance(DEFAULTS[name], float):
            raise ValueError(
                f"schedule takes fields that are real numbers, got {name!r}; change it between two "
                "runs with swarm.replace"
            )
        values = real_array(f"schedule[{name!r}]", given)
        most_axes = 2 if name in ("low", "high") else 1
        if values.shape[:1] != (steps,) or values.ndim > most_axes:
            raise ValueError(
                f"schedule[{name!r}] must have one value for each of the {steps} steps, got shape "
                f"{values.shape}"
            )
        checked[name] = read_only(values.copy())
    return checked


def checked_observables(observe: Mapping[str, Observable] | None) -> dict[str, Observable]:
    if not isinstance(observe, Mapping | None):
        raise TypeError(f"observe must be a dictionary of functions by name, got {observe!r}")
    for name, function in (observe or {}).items():
        if not isinstance(name, str) or name in ("", "survival", *SUMMARY):
            raise ValueError(
                f"an observable's name must be a string that the summary does not use, got {name!r}"
            )
        if not isinstance(function, Mean | Step):
            require_callable(f"observe[{name!r}]", function)
    return dict(observe or {})


def checked_metadata(metadata: object) -> dict[str, Any]:
    """A copy of a run's metadata, as a store will give it back."""
    if metadata is None:
        return {}
    if not isinstance(metadata, Mapping):
        raise TypeError(f"metadata must be a mapping, got {metadata!r}")

    def plain(value: object) -> object:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        raise TypeError(f"metadata must hold strings, numbers, lists and dicts, got {value!r}")

    copy: dict[str, Any] = json.loads(json.dumps(dict(metadata), default=plain))
    return copy
