"""The parameters of the gas. Their defaults and ranges are the engine's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import wraps
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np

from .. import _core
from .._util.arrays import Floats, Marks, integer, real_array
from .._util.pickling import pickled_as

#: Every field, with its canonical value.
DEFAULTS = _core.Config({"d": 1}).fields()
#: The fields that make the walkers independent, and a revival an exact copy of any survivor.
_FLEMING_VIOT: dict[str, Any] = {
    "clone_saturation": np.inf,
    "donor_width": np.inf,
    "collision": "copy",
    "jitter": 0.0,
    "position_noise": 0.0,
    "velocity_cap": np.inf,
}


@pickled_as("GasConfig")
@dataclass(frozen=True, repr=False)
class GasConfig:
    """The parameters of the gas: immutable, hashable and checked when they are made.

    Every field but `d` has its canonical value by default.

    Parameters
    ----------
    d
        The dimension, from 1 to 256.
    h
        The time step.
    companion_width, donor_width
        The widths of the Gaussian kernels that weigh companions and donors. With inf, all other
        alive walkers are equally likely.
    position_radius, velocity_radius
        Positions and velocities are squashed into balls of these radii before they are compared.
        With inf they are compared as they are.
    velocity_weight
        The weight of velocities in the squared distance between two walkers.
    velocity_penalty
        The reward is -U(x) minus this times the squared speed.
    separation_floor
        The least separation between a walker and its companion.
    reward_std_floor, diversity_std_floor
        The least deviations by which rewards and separations are standardized.
    reward_amplitude, diversity_amplitude, reward_offset, diversity_offset
        A and η of each channel's map A / (1 + exp(-z)) + η from its score z.
    reward_exponent, diversity_exponent
        The powers of the two channels in the fitness.
    clone_saturation
        The relative gain in fitness at which cloning is certain. With inf only the dead clone.
    clone_epsilon
        It is added to the fitness that a gain is relative to.
    jitter
        The deviation of a clone from its donor, on each axis.
    restitution
        The factor, from 0 to 1, on relative velocities in a collision.
    mass
        The acceleration is -∇U / mass.
    friction, velocity_noise
        γ and σ_v of the thermostat.
    position_noise
        σ_x of the diffusion that ends the motion.
    velocity_cap
        The bound to which speeds are squashed after each step. With inf there is none.
    low, high
        The walls of the closed box: a number, or one for each axis. They may be infinite.
    periodic
        Whether the walls are joined, so that they kill no walker: for all axes, or for each.
    pairing
        Whether each walker draws its own companion, or walkers are matched in pairs.
    locality
        The kernel width of each walker's own means and variances. With inf they are global.
    collision
        Who collides: each connected component, nobody (a clone copies its donor's velocity), or
        each recipient with its donor's group.
    absorption
        Whether walkers outside the box or the region die at the end of a step, or after any stage.
    donor_history
        The number of past frames that donors also come from.
    viscosity, viscosity_width
        The strength and the kernel width of a force that evens out neighbours' velocities.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, h=0.04)
    >>> config.replace(restitution=1, high=[2, 5])
    GasConfig(d=2, h=0.04, restitution=1.0, high=(2.0, 5.0))
    """

    d: int
    _: KW_ONLY
    h: float = DEFAULTS["h"]
    companion_width: float = DEFAULTS["companion_width"]
    donor_width: float = DEFAULTS["donor_width"]
    position_radius: float = DEFAULTS["position_radius"]
    velocity_radius: float = DEFAULTS["velocity_radius"]
    velocity_weight: float = DEFAULTS["velocity_weight"]
    velocity_penalty: float = DEFAULTS["velocity_penalty"]
    separation_floor: float = DEFAULTS["separation_floor"]
    reward_std_floor: float = DEFAULTS["reward_std_floor"]
    diversity_std_floor: float = DEFAULTS["diversity_std_floor"]
    reward_amplitude: float = DEFAULTS["reward_amplitude"]
    diversity_amplitude: float = DEFAULTS["diversity_amplitude"]
    reward_offset: float = DEFAULTS["reward_offset"]
    diversity_offset: float = DEFAULTS["diversity_offset"]
    reward_exponent: float = DEFAULTS["reward_exponent"]
    diversity_exponent: float = DEFAULTS["diversity_exponent"]
    clone_saturation: float = DEFAULTS["clone_saturation"]
    clone_epsilon: float = DEFAULTS["clone_epsilon"]
    jitter: float = DEFAULTS["jitter"]
    restitution: float = DEFAULTS["restitution"]
    mass: float = DEFAULTS["mass"]
    friction: float = DEFAULTS["friction"]
    velocity_noise: float = DEFAULTS["velocity_noise"]
    position_noise: float = DEFAULTS["position_noise"]
    velocity_cap: float = DEFAULTS["velocity_cap"]
    low: float | Sequence[float] = DEFAULTS["low"]
    high: float | Sequence[float] = DEFAULTS["high"]
    periodic: bool | Sequence[bool] = DEFAULTS["periodic"]
    pairing: Literal["independent", "greedy"] = DEFAULTS["pairing"]
    locality: float = DEFAULTS["locality"]
    collision: Literal["component", "copy", "donor_group"] = DEFAULTS["collision"]
    absorption: Literal["terminal", "substep"] = DEFAULTS["absorption"]
    donor_history: int = DEFAULTS["donor_history"]
    viscosity: float = DEFAULTS["viscosity"]
    viscosity_width: float = DEFAULTS["viscosity_width"]

    def __post_init__(self) -> None:
        vars(self).update({name: _plain(name, value) for name, value in vars(self).items()})
        self._validate()

    def _validate(self) -> None:
        vars(self)["_engine"] = _core.Config(vars(self))

    @classmethod
    def euclidean(cls, d: int, h: float = DEFAULTS["h"], **fields: Any) -> Self:
        """The canonical gas in `d` dimensions with time step `h`, and any other field."""
        return cls(d, h=h, **fields)

    @classmethod
    def fleming_viot(
        cls, d: int, h: float = DEFAULTS["h"], *, temperature: float = 1.0, **fields: Any
    ) -> Self:
        """Independent killed Langevin walkers, each revived as an exact copy of a survivor.

        The survivor is drawn uniformly. There is no cap, jitter, position noise, selection or
        collision, unless `fields` asks for one.

        Parameters
        ----------
        temperature
            It sets `velocity_noise` to √(2·friction·temperature / mass). A later change of the
            friction or the mass keeps that noise, and so changes the temperature.

        Examples
        --------
        >>> import euclidean_gas as eg
        >>> config = eg.GasConfig.fleming_viot(d=1, temperature=0.5, friction=4, high=0.7)
        >>> config.velocity_noise, config.collision
        (2.0, 'copy')
        """
        if "velocity_noise" in fields:
            raise TypeError("fleming_viot sets velocity_noise itself; give temperature instead")
        heat = real_array("temperature", temperature)
        if isinstance(temperature, bool) or heat.ndim or not 0 <= heat < np.inf:
            raise ValueError(f"temperature must be finite and at least 0, got {temperature!r}")
        config = cls(d, h=h, **_FLEMING_VIOT | fields)
        return config.replace(velocity_noise=np.sqrt(2 * config.friction * heat / config.mass))

    def replace(self, **fields: Any) -> Self:
        """A copy with some fields changed."""
        require_fields(fields)
        copy = object.__new__(type(self))
        vars(copy).update(self.to_dict())
        vars(copy).update({name: _plain(name, value) for name, value in fields.items()})
        copy._validate()
        return copy

    __replace__ = replace

    def to_dict(self) -> dict[str, Any]:
        """Every field by name."""
        fields = vars(self).copy()
        del fields["_engine"]
        return fields

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The lower and the upper walls, each of shape (d,)."""
        return np.full(self.d, self.low), np.full(self.d, self.high)

    @property
    def periodic_axes(self) -> Marks:
        """(d,) Whether each axis is periodic."""
        return np.full(self.d, self.periodic)

    @property
    def periods(self) -> Floats:
        """(d,) The period of each axis, which is infinite unless it is periodic."""
        low, high = self.bounds
        periods = np.full(self.d, np.inf)
        np.subtract(high, low, where=self.periodic_axes, out=periods)
        return periods

    @property
    def engine(self) -> _core.Config:
        """The engine's form of it, for the package's own use."""
        engine: _core.Config = vars(self)["_engine"]
        return engine

    def __getstate__(self) -> dict[str, Any]:
        return self.to_dict()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        self._validate()

    def __repr__(self) -> str:
        shown = (
            f"{name}={value!r}"
            for name, value in self.to_dict().items()
            if name in ("d", "h") or value != DEFAULTS[name]
        )
        return f"GasConfig({', '.join(shown)})"


def require_fields(names: Iterable[str]) -> None:
    """Answers a misspelt field with the right one."""
    for name in names:
        if name not in DEFAULTS:
            from difflib import get_close_matches

            close = get_close_matches(str(name).lower(), DEFAULTS, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"they are {', '.join(DEFAULTS)}"
            raise TypeError(f"GasConfig has no field {name!r} among its fields; {hint}")


def checked_config(config: object) -> GasConfig:
    if not isinstance(config, GasConfig):
        raise TypeError(f"config must be an eg.GasConfig, got {config!r}")
    return config


def _plain(name: str, value: object) -> object:
    """A field's value as the plain and hashable Python value that the engine reads."""
    kind = type(DEFAULTS[name])
    if type(value) is kind and kind in (float, bool):
        return value
    if kind is int:
        if name == "d" and isinstance(value, Integral) and not 0 <= int(value) < 2**63:
            raise ValueError(f"d must be an integer from 1 to 256, got {value}")
        return integer(name, value, 0)
    if kind is str:
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a string such as {DEFAULTS[name]!r}, got {value!r}")
        return value.lower()
    if isinstance(value, bool):
        raise TypeError(f"{name} must be a number, got {value!r}")
    array = _booleans(name, value) if kind is bool else real_array(name, value)
    plain = array.tolist()
    return tuple(plain) if isinstance(plain, list) else plain


def _booleans(name: str, value: object) -> Marks:
    """Refuses 0 and 1, which may be meant as the numbers of axes."""
    entries = np.asarray(value, object)
    if not all(isinstance(entry, bool | np.bool_) for entry in entries.flat):
        raise ValueError(
            f"{name} must hold True or False, once for all axes or once for each, as in "
            f"[True, False]; got {value!r}"
        )
    return entries.astype(np.bool_)


@wraps(_generated_init := GasConfig.__init__)
def _init_with_hints(self: GasConfig, *args: Any, **fields: Any) -> None:
    """The dataclass's own `__init__`, after a check that suggests a name for a misspelt field."""
    require_fields(fields)
    _generated_init(self, *args, **fields)


GasConfig.__init__ = _init_with_hints  # type: ignore[method-assign]
