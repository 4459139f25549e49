"""Holds recorded steps against the law of each random stage."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .._model.circles import nearest_image
from .._model.config import GasConfig, checked_config
from .._model.objective import Objective, as_objective
from .._model.step_trace import StepTrace
from .._model.trace import Trace
from .._run.plan import Plan
from .._util.arrays import Floats, Ints, Marks
from ._checks import checked_step
from ._collisions import first_square_moments
from ._geometry import feature_points
from ._kinetics import drifted, kinetic_constants
from ._selection import accept_chances, distance_moments, log_fitness

_KEYS = ("companion", "donor", "gate", "jitter", "collision", "thermostat", "position")
#: A share of a figure that rounding can account for.
_ROUNDING = 1e-11
#: A period of more deviations than this leaves a Gaussian's moments as they are.
_WRAPS = 20


@dataclass(frozen=True)
class Balance:
    """One stage's figure, summed over some steps. `balances` makes it.

    Attributes
    ----------
    residual : float
        The sum of the figure less its mean, given all that came before.
    variance : float
        The sum of its variances, given the same.
    """

    residual: float
    variance: float

    @property
    def z(self) -> float:
        """The residual over its deviation. It is infinite if a figure that cannot vary is off."""
        if self.variance == 0:
            return math.copysign(math.inf, self.residual)
        return self.residual / math.sqrt(self.variance)

    def __repr__(self) -> str:
        return f"<Balance {self.residual:.4g} ± {math.sqrt(self.variance):.4g}: z = {self.z:.2f}>"


class Balances(Mapping[str, Balance]):
    """The result of `balances`: a `Balance` for each key that can be tested.

    Attributes
    ----------
    missing : dict
        Each other key, with the reason.
    """

    def __init__(self, found: Mapping[str, Balance], missing: Mapping[str, str]) -> None:
        self._found = dict(found)
        self.missing = dict(missing)

    def __getitem__(self, key: str) -> Balance:
        if key in self.missing:
            raise KeyError(f"the balance {key!r} is missing: {self.missing[key]}")
        return self._found[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def __repr__(self) -> str:
        lines = [f"{key:<11} z = {balance.z:5.2f}" for key, balance in self.items()]
        lines += [f"{key:<11} missing: {reason}" for key, reason in self.missing.items()]
        return "\n".join(lines)


def balances(config: GasConfig, potential: Objective, steps: Iterable[StepTrace]) -> Balances:
    """Tests some steps against the law of each random stage.

    A stage's figure, less its mean given all that came before, is summed over the steps. If they
    follow `config`, each `z` is about standard normal. The means come from `config` and the stages'
    states, and never from recorded probabilities, so a wrong parameter shows. A step takes O(N² d)
    time and O(N d) memory. ``docs/estimates.md`` lists the figures.

    Parameters
    ----------
    config : GasConfig
    potential : Objective
        The source of the force. If the steps had another objective, they supply the rewards.
    steps : Trace, or iterable of StepTrace
        A trace needs ``record="full"``, and brings its schedule. Only a trace can tell of a
        ``fitness`` or an ``extra_force``, under which ``gate`` or ``position`` does not hold.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    >>> trace = eg.Swarm(config, bowl, n=200, seed=7).run(50, record="full")
    >>> all(abs(balance.z) < 4 for balance in eg.estimates.balances(config, bowl, trace).values())
    True
    >>> eg.estimates.balances(config.replace(jitter=0.09), bowl, trace)["jitter"].z > 4
    True
    """
    config, potential = checked_config(config), as_objective("potential", potential)
    if not isinstance(steps, Iterable):
        raise TypeError(f"steps must be an eg.Trace or an iterable of eg.StepTrace, got {steps!r}")
    plan = Plan.of(steps) if isinstance(steps, Trace) else None
    missing = _ruled_out_by_functions(steps)
    sums = {key: np.zeros(3) for key in _KEYS}
    taken = 0
    for step in steps:
        checked_step("each of steps", step, config.d)
        if not step.field("input.alive").any():
            continue
        taken += 1
        scheduled = config if plan is None else plan.config_at(config, step.step)
        missing |= _ruled_out_by_config(scheduled)
        stages = _Stages(scheduled, potential, step)
        for key in _KEYS:
            if key not in missing:
                sums[key] += getattr(stages, key)()
    if not taken:
        raise ValueError("steps must hold at least one step of a swarm that is not extinct")

    found = {}
    for key in _KEYS:
        if key in missing:
            continue
        figure, residual, variance = sums[key].tolist()
        rounding = _ROUNDING * figure
        if math.sqrt(variance) > rounding:
            found[key] = Balance(residual, variance)
        elif abs(residual) > 10 * rounding:
            found[key] = Balance(residual, 0.0)
        else:
            missing[key] = "its figure was not random in these steps"
    return Balances(found, missing)


def _ruled_out_by_functions(steps: Iterable[StepTrace]) -> dict[str, str]:
    """The keys that a trace's own functions rule out, with the reasons."""
    functions = steps.functions if isinstance(steps, Trace) else {}
    reasons = {}
    if functions.get("fitness"):
        reasons["gate"] = "the run had a fitness of its own"
    if functions.get("extra_force"):
        reasons["position"] = "the run had an extra_force"
    return reasons


def _ruled_out_by_config(config: GasConfig) -> dict[str, str]:
    """The keys that a configuration rules out, with the reasons."""
    reasons = {}
    if config.pairing != "independent":
        reasons["companion"] = "under greedy pairing the rows do not draw independently"
    if config.collision != "component":
        reasons["collision"] = f"under collision={config.collision!r} there are no components"
    if config.absorption != "terminal":
        reasons["position"] = "under substep absorption a row may stop on its way"
    if config.viscosity > 0:
        reasons["position"] = "under viscosity the force is not the potential's"
    return reasons


class _Terms(NamedTuple):
    """One step's figure, with its residual and its variance."""

    figure: float
    residual: float
    variance: float

    @classmethod
    def of(cls, figures: ArrayLike, means: ArrayLike, variances: ArrayLike) -> Self:
        """The sums over independent rows."""
        return cls(np.sum(figures), np.subtract(figures, means).sum(), np.sum(variances))


class _Stages:
    """One step, with a method for each key.

    Past frames are not at hand, so a row that drew a past donor is left out of `donor`, `gate` and
    `jitter`. Given that a row drew from the present frame, its law there is the usual one.
    """

    def __init__(self, config: GasConfig, potential: Objective, step: StepTrace) -> None:
        self._config = config
        self._potential = potential
        self._step = step
        self._x: Floats = step.field("input.x")
        self._v: Floats = step.field("input.v")
        self._alive: Marks = step.field("input.alive")
        self._points = feature_points(config, self._x, self._v)
        self._present: Marks = step.donor_frame == 0
        self._moments: dict[float, tuple[Floats, Floats]] = {}

    def companion(self) -> _Terms:
        return self._drawn(self._step.companion, self._alive, self._config.companion_width)

    def donor(self) -> _Terms:
        return self._drawn(self._step.donor, self._present, self._config.donor_width)

    def gate(self) -> _Terms:
        step = self._step
        rows = self._alive & self._present
        fitness = log_fitness(
            self._config, self._points, self._alive, self._rewards(), step.companion
        )
        chances = accept_chances(self._config, fitness[rows], fitness[step.donor[rows]])
        return _Terms.of(step.accepted[rows], chances, chances * (1 - chances))

    def jitter(self) -> _Terms:
        rows = self._step.accepted & self._present
        donors = self._x[self._step.donor[rows]]
        return self._moved(donors, self._step.field("clone.x")[rows], self._config.jitter)

    def collision(self) -> _Terms:
        n = len(self._v)
        mean, variance = first_square_moments(self._config, self._v, self._step.component)
        figure = np.square(self._step.field("clone.v")[:, 0]).mean()
        return _Terms.of(figure, mean / n, variance / n**2)

    def thermostat(self) -> _Terms:
        field, constants = self._step.field, kinetic_constants(self._config)
        rows = field("A1.alive")
        damped = constants.c * field("A1.v")[rows]
        noise = field("O.v")[rows] - damped
        if constants.q == 0:
            return _without_noise(noise, size=np.abs(damped).max(initial=0))
        return _gaussian(noise, constants.q, periods=np.full(self._config.d, np.inf))

    def position(self) -> _Terms:
        config, field = self._config, self._step.field
        means = drifted(config, self._potential, field("clone.x"), field("clone.v"))
        return self._moved(means, field("terminal.x"), kinetic_constants(config).s_h)

    def _moved(self, means: Floats, ends: Floats, deviation: float) -> _Terms:
        """The terms of positions that are Gaussian about their means, the shorter way round."""
        periods = self._config.periods
        moves = nearest_image(ends, means, periods) - means
        if deviation == 0:
            coordinates = np.r_[self._x.ravel(), ends.ravel(), periods[np.isfinite(periods)]]
            return _without_noise(moves, size=np.abs(coordinates).max())
        return _gaussian(moves, deviation, periods)

    def _drawn(self, choices: Ints, rows: Marks, width: float) -> _Terms:
        """The terms of the squared distances from some rows to those that they drew."""
        if width not in self._moments:
            self._moments[width] = distance_moments(self._points, self._alive, width)
        means, variances = self._moments[width]
        squared = np.square(self._points[rows] - self._points[choices[rows]]).sum(axis=1)
        return _Terms.of(squared, means[rows], variances[rows])

    def _rewards(self) -> Floats:
        """From the potential if that is the objective, and otherwise as the step measured them."""
        alive, measured = self._alive, self._step.reward
        # As in a step, a batched function gets N rows, with an alive one in each dead one's slot.
        x = np.where(alive[:, None], self._x, self._x[alive.argmax()])
        values = self._potential(x, self._config)
        squared_speeds = np.square(self._v).sum(axis=1)
        # If the potential is the objective, reward + value is one multiple of the squared speed.
        penalties = (values + measured)[alive]
        squares = squared_speeds[alive]
        multiple = penalties.sum() / squares.sum() if squares.any() else 0.0
        if np.allclose(penalties, multiple * squares, atol=1e-9 * np.ptp(measured[alive])):
            return np.asarray(-values - self._config.velocity_penalty * squared_speeds)
        return measured


def _without_noise(moves: Floats, size: float) -> _Terms:
    """Counts the moves that the rounding of numbers of this size cannot account for."""
    count = np.count_nonzero(np.abs(moves) > _ROUNDING * size)
    return _Terms.of(count, 0, 0)


def _gaussian(moves: Floats, deviation: float, periods: Floats) -> _Terms:
    """The terms of the squared lengths of some moves, in deviations."""
    means, variances = np.ones(len(periods)), np.full(len(periods), 2.0)
    for axis in np.flatnonzero(periods < _WRAPS * deviation):
        means[axis], variances[axis] = _wrapped_moments(periods[axis] / deviation)
    return _Terms.of(np.square(moves / deviation), means, len(moves) * variances)


def _wrapped_moments(period: float) -> tuple[float, float]:
    """The mean and the variance of u², for a standard normal u that is wrapped into ±period / 2.

    They come from the Fourier series of u² and u⁴.
    """
    k = np.arange(1, 2 * _WRAPS)
    cosines = (-1.0) ** k * np.exp(-2 * (np.pi * k / period) ** 2)
    inverse = 1 / (np.pi * k) ** 2
    second = period**2 * (1 / 12 + cosines @ inverse)
    fourth = period**4 * (1 / 80 + cosines @ (inverse / 2 - 3 * inverse**2))
    return second, fourth - second**2
