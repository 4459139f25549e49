"""The tables [gas], [sweep] and [schedule] of an experiment file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from .._model.config import DEFAULTS, GasConfig
from .._util.arrays import Floats, integer, real_array
from ._functions import READY_MADE
from ._tables import SETTINGS, Mistake, Table, check_keys, lowered, spelled, whole

if TYPE_CHECKING:
    from ..ensembles._outline import Label

#: For each axis and each of its labels, the settings that it stands for.
Sweep: TypeAlias = dict[str, dict["Label", Table]]

#: The constructors of a configuration that [gas] may name.
_GASES = ("euclidean", "fleming_viot")
#: What the noise of a Fleming-Viot system follows from.
_BATH = ("temperature", "friction", "mass")
_COUNTS = ("d", "donor_history", "walkers")


@dataclass(frozen=True)
class Gas:
    """The table [gas]."""

    arguments: Table
    #: Such a system has a temperature in place of velocity_noise.
    is_fleming_viot: bool

    @classmethod
    def read(cls, value: object) -> Gas:
        table = lowered(value)
        given = table.pop("name", "euclidean")
        if (name := spelled(given, _GASES)) is None:
            raise Mistake(f"name must be {' or '.join(_GASES)}, got {given!r}")
        gas = cls(_with_whole_counts(table), name == "fleming_viot")
        gas.check_keys(table, "name")
        return gas

    @property
    def keys(self) -> list[str]:
        noise = "temperature" if self.is_fleming_viot else "velocity_noise"
        return [noise if field == "velocity_noise" else field for field in DEFAULTS]

    def check_keys(self, table: Table, *others: str) -> None:
        if "temperature" in table and not self.is_fleming_viot:
            raise Mistake(
                'temperature needs name = "fleming_viot"; the gas itself has velocity_noise'
            )
        if "velocity_noise" in table and self.is_fleming_viot:
            raise Mistake("velocity_noise follows from the temperature in fleming_viot; give that")
        check_keys(table, [*self.keys, *others])

    def config(self, swept: Table) -> GasConfig:
        """`swept` has the settings of a sweep's first point."""
        if "d" not in self.arguments and "d" not in swept:
            raise Mistake("d is missing; give the dimension, an integer from 1 to 256")
        make = GasConfig.fleming_viot if self.is_fleming_viot else GasConfig.euclidean
        try:
            return make(**self.arguments)
        except (TypeError, ValueError):
            # The table may make sense only together with the sweep's values.
            missing = {key: value for key, value in swept.items() if key in self.keys}
            return make(**missing | self.arguments)


def read_sweep(value: object, gas: Gas) -> Sweep:
    sweep = {}
    for name, values in _with_dotted_arguments(value).items():
        if name != "walkers" and name in SETTINGS:
            raise Mistake(f"{name} belongs at the top of the file, above the first [table]")
        labelled = _labelled(name, whole(values) if name in _COUNTS else values)
        axis = {label: _settings(name, each, gas) for label, each in labelled.items()}
        sweep[name.replace(".", "_")] = axis
    return sweep


def read_schedule(value: object, steps: int, gas: Gas) -> dict[str, Floats]:
    table = lowered(value)
    check_keys(table, DEFAULTS)
    if gas.is_fleming_viot and table.keys() & _BATH and "velocity_noise" not in table:
        raise Mistake("the temperature would drift; schedule velocity_noise too")
    return {name: _scheduled(name, values, steps) for name, values in table.items()}


def _scheduled(name: str, values: object, steps: int) -> Floats:
    """A field's value in each step, from a list of them or from a ramp."""
    if not isinstance(values, dict):
        return real_array(name, values)
    ramp = lowered(values)
    check_keys(ramp, ["linear", "geometric"])
    ends = real_array(name, ramp.get("linear", ramp.get("geometric", [])))
    if len(ramp) != 1 or ends.shape[:1] != (2,):
        raise Mistake(f"{name} must have a first and a last value, as in {{ linear = [1, 0.1] }}")
    first, last = ends
    if "linear" in ramp:
        return np.linspace(first, last, steps)
    if not (first * last > 0).all():
        raise Mistake(f"{name} cannot be geometric from {first} to {last}, through zero")
    return np.geomspace(first, last, steps)


def _with_whole_counts(table: Table) -> Table:
    return {key: whole(value) if key in _COUNTS else value for key, value in table.items()}


def _with_dotted_arguments(table: object) -> Table:
    """TOML reads the key ``objective.center`` as a table with the key ``center``."""
    flat = {}
    for key, value in lowered(table).items():
        if key not in READY_MADE:
            flat[key] = value
        elif isinstance(value, dict):
            flat |= {f"{key}.{argument}": own for argument, own in lowered(value).items()}
        else:
            raise Mistake(f"{key} is swept by its arguments, as in {key}.center = [0, 0.5]")
    return flat


def _labelled(name: str, values: object) -> dict[Label, object]:
    """An axis's values by their labels, from a list of them or from a table that labels them."""
    from ..ensembles._design import sweep_axes

    if not (isinstance(values, list | dict) and values):
        raise Mistake(
            f"{name} must be a list of values, such as [1, 2], or a table that labels them, got "
            f"{values!r}"
        )
    if isinstance(values, dict):
        return values
    values = [_with_dotted_arguments(v) if isinstance(v, dict) else v for v in values]
    (labels,) = sweep_axes({name.replace(".", "_"): values}).values()
    return dict(zip(labels, values, strict=True))


def _settings(name: str, value: object, gas: Gas) -> Table:
    """What one value of an axis sets, under the library's names."""
    settings = _with_dotted_arguments(value) if isinstance(value, dict) else {name: value}
    arguments = [key for key in settings if key.partition(".")[0] in READY_MADE]
    gas.check_keys(settings, "walkers", *arguments)
    settings = _with_whole_counts(settings)
    if "walkers" in settings:
        settings["n"] = integer("walkers", settings.pop("walkers"), 1)
    return settings


def set_noises(sweep: Sweep, gas: Gas) -> None:
    """Gives the settings of a sweep the velocity_noise of their temperature, in its place."""
    names = [name for name, axis in sweep.items() if any(s.keys() & _BATH for s in axis.values())]
    if not names:
        return
    if len(names) > 1:
        raise Mistake(
            f"{names[0]} and {names[1]} both change velocity_noise; set them on one axis, as in "
            "bath = [{ temperature = 1, friction = 2 }, ...]"
        )
    for settings in sweep[names[0]].values():
        bath = {key: value for key, value in (gas.arguments | settings).items() if key in _BATH}
        settings.pop("temperature", None)
        settings["velocity_noise"] = GasConfig.fleming_viot(1, **bath).velocity_noise
