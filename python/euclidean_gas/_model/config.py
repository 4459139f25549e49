"""The parameters of the gas. Their defaults and ranges are the engine's."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Literal, NoReturn, Self

import numpy as np

from .. import _core
from .._util.arrays import Floats, integer, real_array

_DEFAULTS = _core.complete_config({"d": 1})


def _plain(name: str, value: object) -> object:
    """A field's value as the plain Python value that the engine reads."""
    if name not in _DEFAULTS:
        from difflib import get_close_matches

        close = get_close_matches(name.lower(), _DEFAULTS, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"the fields are {', '.join(_DEFAULTS)}"
        raise TypeError(f"GasConfig has no field {name!r}; {hint}")
    if isinstance(_DEFAULTS[name], int):
        if name == "d" and isinstance(value, Integral) and not 0 <= int(value) < 2**63:
            raise ValueError(f"d must be an integer from 1 to 256, got {value}")
        return integer(name, value, 0)
    if isinstance(_DEFAULTS[name], str):
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a string such as {_DEFAULTS[name]!r}, got {value!r}")
        return value.lower()
    if isinstance(value, bool):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return real_array(name, value).tolist()


class GasConfig:
    """The parameters of the gas: immutable, hashable and checked when they are made.

    Give `d` and any other field by keyword. The rest take their canonical values.
    ``docs/configuration.md`` describes each field.

    Examples
    --------
    >>> config = GasConfig.euclidean(d=2, h=0.04)
    >>> config.replace(restitution=1, high=[2, 5])
    GasConfig(d=2, h=0.04, restitution=1.0, high=(2.0, 5.0))
    """

    d: int
    h: float
    companion_width: float
    donor_width: float
    position_radius: float
    velocity_radius: float
    velocity_weight: float
    velocity_penalty: float
    separation_floor: float
    reward_std_floor: float
    diversity_std_floor: float
    reward_amplitude: float
    diversity_amplitude: float
    reward_offset: float
    diversity_offset: float
    reward_exponent: float
    diversity_exponent: float
    clone_saturation: float
    clone_epsilon: float
    jitter: float
    restitution: float
    mass: float
    friction: float
    velocity_noise: float
    position_noise: float
    velocity_cap: float
    low: float | tuple[float, ...]
    high: float | tuple[float, ...]
    pairing: Literal["independent", "greedy"]
    locality: float
    collision: Literal["component", "copy", "donor_group"]
    absorption: Literal["terminal", "substep"]
    donor_history: int
    viscosity: float
    viscosity_width: float

    def __init__(self, d: int, **fields: Any) -> None:
        self.__setstate__({"d": d, **fields})

    @classmethod
    def euclidean(cls, d: int, h: float = _DEFAULTS["h"], **fields: Any) -> Self:
        """The canonical gas in `d` dimensions with time step `h`, and any other field."""
        return cls(d, h=h, **fields)

    def replace(self, **fields: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**self.to_dict() | fields)

    __replace__ = replace

    def to_dict(self) -> dict[str, Any]:
        """Every field by name."""
        return dict(vars(self))

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The lower and the upper walls, each of shape (d,)."""
        return np.full(self.d, self.low), np.full(self.d, self.high)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        plain = {name: _plain(name, value) for name, value in fields.items()}
        for name, value in _core.complete_config(plain).items():
            vars(self)[name] = tuple(value) if isinstance(value, list) else value

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"GasConfig is immutable; use config.replace({name}=...)")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("GasConfig is immutable")

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, GasConfig) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        shown = (
            f"{name}={value!r}"
            for name, value in vars(self).items()
            if name in ("d", "h") or value != _DEFAULTS[name]
        )
        return f"GasConfig({', '.join(shown)})"
