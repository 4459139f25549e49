"""The tables [gas] and [sweep] of an experiment file."""

from __future__ import annotations

from typing import Any

from .._model.config import DEFAULTS, GasConfig
from .._util.arrays import integer
from ._tables import Mistake, check_keys, lowered, whole

#: The keys at the top of a file.
SETTINGS = ("seed", "seeds", "walkers", "start", "steps", "record", "every", "fitness", "together")
FIELDS = tuple(DEFAULTS)
#: The constructors of a configuration that [gas] may name.
_GASES = ("euclidean", "fleming_viot")
#: What the noise of a Fleming-Viot system follows from.
THERMAL = ("temperature", "friction", "mass")
_COUNTS = ("d", "donor_history", "walkers")
#: The roles whose functions may be ready-made, and then have arguments to sweep.
_ROLES = ("objective", "potential", "valid")


def _keys(is_thermal: bool) -> tuple[str, ...]:
    """The arguments of a configuration. A Fleming-Viot system has a temperature for its noise."""
    replaced = {"velocity_noise": "temperature"} if is_thermal else {}
    return tuple(replaced.get(field, field) for field in FIELDS)


def read_gas(table: Any) -> tuple[dict[str, Any], bool]:
    """The arguments that [gas] gives, and whether they are those of a Fleming-Viot system."""
    name = table.get("name", _GASES[0]) if isinstance(table, dict) else _GASES[0]
    if not (isinstance(name, str) and name.lower() in _GASES):
        raise Mistake(f"name must be {' or '.join(_GASES)}, got {name!r}")
    is_thermal = name.lower() == "fleming_viot"
    if isinstance(table, dict) and "temperature" in table and not is_thermal:
        raise Mistake('temperature needs name = "fleming_viot"; the gas itself has velocity_noise')
    check_keys(table, (*_keys(is_thermal), "name"), SETTINGS)
    fields = {key: whole(value) if key in _COUNTS else value for key, value in table.items()}
    fields.pop("name", None)
    return fields, is_thermal


def make_config(fields: dict[str, Any], is_thermal: bool, swept: dict[str, Any]) -> GasConfig:
    if "d" not in fields | swept:
        raise Mistake("d is missing; give the dimension, an integer from 1 to 256")
    make = GasConfig.fleming_viot if is_thermal else GasConfig.euclidean
    try:
        return make(**fields)
    except (TypeError, ValueError):
        # The table may make sense only together with the sweep's values.
        return make(**{key: v for key, v in swept.items() if key in _keys(is_thermal)} | fields)


def read_sweep(table: Any, thermal: dict[str, Any] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The sweep as `ensemble` takes it, and the settings of its first point.

    For a Fleming-Viot system `thermal` has the keys of [gas], and each point gets the noise that
    gives its temperature.
    """
    if table == {}:
        return {}, {}
    if not isinstance(table, dict):
        check_keys(table, ())
    keys = ("walkers", *_keys(thermal is not None))
    sweep = {}
    for name, values in _with_dotted_arguments(table).items():
        if name in SETTINGS and name != "walkers":
            raise Mistake(f"{name} belongs at the top of the file, above the first [table]")
        labelled = _labelled(name, whole(values) if name in _COUNTS else values)
        axis = {label: _settings(name, value, keys) for label, value in labelled.items()}
        sweep[name.replace(".", "_")] = axis
    if thermal is not None:
        _set_noises(sweep, thermal)
    firsts = (next(iter(axis.values())) for axis in sweep.values())
    return sweep, {key: value for first in firsts for key, value in first.items()}


def _with_dotted_arguments(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads the key ``objective.center`` as a table with the key ``center``."""
    flat = {}
    for key, value in table.items():
        if key not in _ROLES:
            flat[key] = value
        elif isinstance(value, dict):
            flat |= {f"{key}.{argument}": own for argument, own in lowered(value).items()}
        else:
            raise Mistake(f"{key} is swept by its arguments, as in {key}.center = [0, 0.5]")
    return flat


def _labelled(name: str, values: Any) -> dict[Any, Any]:
    """An axis's values by their labels, from a list of them or from a table that labels them."""
    from ..ensembles._design import sweep_axes
    from ..ensembles._outline import label

    if not (isinstance(values, list | dict) and values):
        raise Mistake(
            f"{name} must be a list of values, such as [1, 2], or a table that labels them, got "
            f"{values!r}"
        )
    if isinstance(values, dict):
        return values
    values = [_with_dotted_arguments(v) if isinstance(v, dict) else v for v in values]
    # The library refuses values that would share a label.
    sweep_axes({name.replace(".", "_"): values})
    return {label(value): value for value in values}


def _settings(name: str, value: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    """What one value of an axis sets, under the library's names."""
    settings = _with_dotted_arguments(value) if isinstance(value, dict) else {name: value}
    arguments = [key for key in settings if "." in key and key.partition(".")[0] in _ROLES]
    check_keys(settings, (*keys, *arguments), SETTINGS)
    settings = {key: whole(own) if key in _COUNTS else own for key, own in settings.items()}
    if "walkers" in settings:
        settings["n"] = integer("walkers", settings.pop("walkers"), 1)
    return settings


def _set_noises(sweep: dict[str, Any], gas: dict[str, Any]) -> None:
    """Gives the settings of a sweep a velocity_noise in place of their temperature."""
    names = [name for name, axis in sweep.items() if any(s.keys() & THERMAL for s in axis.values())]
    if len(names) > 1:
        raise Mistake(
            f"{names[0]} and {names[1]} both change velocity_noise; set them on one axis, as in "
            "bath = [{ temperature = 1, friction = 2 }, ...]"
        )
    for settings in sweep[names[0]].values() if names else ():
        bath = {key: value for key, value in (gas | settings).items() if key in THERMAL}
        settings.pop("temperature", None)
        settings["velocity_noise"] = GasConfig.fleming_viot(1, **bath).velocity_noise
