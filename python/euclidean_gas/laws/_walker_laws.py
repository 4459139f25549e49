"""The laws of a frozen swarm."""

from __future__ import annotations

import copy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._model.config import GasConfig
from .._model.functions import Valid
from .._model.state import State
from .._run.swarm import Swarm, engine_of
from .._util.arrays import Floats, Marks, indices, integer, read_only, seed_or_random
from ._death import Death, DeathLaws
from ._distribution import Distribution
from ._estimate import Estimate, SampleMean, frequency, known
from ._gaussians import checked_variance, points
from ._mixtures import ClonedPosition, ClonedVelocity, NextPosition

#: The entries of the cloning field that one pass over the samples computes.
_ENTRIES_AT_ONCE = 1 << 14


class WalkerLaws:
    """The probability laws of a swarm's next step, under its own configuration.

    The laws describe the swarm as it is now, and neither change it nor use its random streams.
    Each is computed when it is asked for. With `donor_history`, an array over donors has shape
    (frames, N) in place of (N,), with the present frame first.

    Parameters
    ----------
    swarm
        It must not be extinct.
    samples
        The draws behind a Monte Carlo figure. The default is 10,000, and falls to 200 for swarms
        whose steps are costly.
    seed
        The seed of those draws. By default one is drawn, and kept in `seed`.
    max_maps
        The companion maps are enumerated if there are at most this many. The default covers 6
        alive walkers, or 13 with greedy pairing.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=1), eg.objectives.Quadratic(), x=[-0.5, 0, 0.5])
    >>> laws = eg.WalkerLaws(swarm, seed=1)
    >>> laws.cloned_fraction
    <Estimate 0.258178 (exact)>
    >>> laws.death_probability.value.shape
    (3,)
    """

    def __init__(
        self,
        swarm: Swarm,
        *,
        samples: int | None = None,
        seed: int | None = None,
        max_maps: int = 50_000,
    ) -> None:
        if not isinstance(swarm, Swarm):
            raise TypeError(f"swarm must be an eg.Swarm, got {swarm!r}")
        samples = None if samples is None else integer("samples", samples, 2, bits=48)
        self._seed = seed_or_random(seed)
        max_maps = integer("max_maps", max_maps, 0)
        # The copy never steps, and keeps alive the callbacks that the engine refers to weakly.
        frozen = copy.copy(swarm)
        self._swarm = frozen
        self._engine = _core.WalkerLaws(
            engine_of(frozen), samples, self._seed, max_maps, frozen.threads
        )
        now = frozen.snapshot
        self._frames = [now.state, *now.history]
        self._n, self._alive = frozen.n, frozen.alive
        self._donor_shape: tuple[int, ...] = (self._n,)
        if self.config.donor_history:
            self._donor_shape = (len(self._frames), self._n)
        self._is_donor = np.concatenate([frame.alive for frame in self._frames])
        self._latest: tuple[int, SampleMean] | None = None

    @property
    def config(self) -> GasConfig:
        """The swarm's parameters."""
        return self._swarm.config

    @property
    def valid(self) -> Valid | None:
        """The swarm's valid region."""
        return self._swarm.valid

    @property
    def state(self) -> State:
        """The walkers that the laws start from."""
        return self._swarm.state

    @property
    def exact(self) -> bool:
        """Whether the companion maps are enumerated. The laws up to `cloned_position` are then
        exact. Those of velocity, motion and death still sample the collisions."""
        return self._engine.maps is not None

    @property
    def samples(self) -> int:
        """The draws behind a Monte Carlo figure."""
        return self._engine.samples

    @property
    def seed(self) -> int:
        """The seed of those draws."""
        return self._seed

    def companion_probabilities(self, i: int) -> Estimate:
        """(N,) The law of an alive walker's companion. Only greedy pairing needs the maps."""
        if self.config.pairing == "independent":
            return known(self._engine.companion_probabilities(self._row(i)))
        maps = self._engine.measurements(self._row(i))
        shares = np.bincount(maps.companion, maps.weight / maps.weight.sum(), self._n)
        most = self._alive.astype(np.float64)
        return frequency(shares.astype(np.float64), self.samples, self.exact, most)

    def donor_probabilities(self, i: int) -> Estimate:
        """(N,) The law of a walker's donor."""
        return known(self._engine.donor_probabilities(self._row(i)).reshape(self._donor_shape))

    def map_probability(self, companion: ArrayLike, *, log: bool = False) -> Estimate:
        """The probability of a whole companion map or matching, such as a step's `companion`.

        Dead rows' entries are ignored. Ask for the `log` in a large swarm, where it underflows.
        """
        logarithm = self._engine.log_map_probability(indices("companion", companion, self._n))
        return known(logarithm if log else np.exp(logarithm))

    @cached_property
    def reward_channel(self) -> Estimate:
        """(N,) The reward's factor in the fitness, which is not random. It is 0 for dead rows."""
        self._require_channels("reward_channel")
        return known(self._engine.reward_channel())

    def diversity(self, i: int) -> Distribution:
        """The law of the separation's factor in an alive walker's fitness."""
        self._require_channels("diversity")
        maps = self._engine.measurements(self._row(i))
        return Distribution(maps.diversity, maps.weight, self._diversity_bounds(1.0), self.exact)

    def fitness(self, i: int) -> Distribution:
        """The law of an alive walker's fitness."""
        maps = self._engine.measurements(self._row(i))
        if self._swarm.fitness is None:
            bounds = self._diversity_bounds(self.reward_channel.value[i])
        else:
            bounds = 0.0, maps.fitness.max()
        return Distribution(maps.fitness, maps.weight, bounds, self.exact)

    def acceptance(self, i: int, j: int, *, frame: int = 0) -> Distribution:
        """The law of the probability that walker `i` clones, should it draw donor `j`.

        With `donor_history`, `frame` says how many steps old the donor is.
        """
        i, j = self._row(i), self._row(j, "j")
        if integer("frame", frame, 0) >= len(self._frames):
            raise ValueError(f"frame must be from 0 to {len(self._frames) - 1}, got {frame}")
        maps = self._engine.acceptance_law(i, frame * self._n + j)
        return Distribution(maps.chance, maps.weight, (0, 1), self._is_acceptance_exact(i))

    def cloning_field(self, i: int | None = None) -> Estimate:
        """(N,) The mean of `acceptance` for each donor. Without `i`, (N, N) for all walkers."""
        if i is not None:
            return self._field_row(self._row(i), self._accepted(i))
        donors = self._n * len(self._frames)
        _core.require_memory(64.0 * self._n * donors, f"the cloning field of {self._n} walkers")
        passes = min(self._n, 1 + self._n * donors // _ENTRIES_AT_ONCE)
        parts = []
        for rows in np.array_split(np.arange(self._n), passes):
            tally = self._engine.acceptance(rows.tolist())
            for row, own in zip(rows, np.hsplit(tally.sums, len(rows)), strict=True):
                parts.append(self._field_row(row, SampleMean.of(own, tally.weights)))
        values = [part.value for part in parts]
        errors = [part.stderr for part in parts]
        return Estimate(values, errors, all(part.exact for part in parts))

    def joint_weights(self, i: int | None = None) -> Estimate:
        """(N,) The probability of cloning from each donor. Without `i`, (N, N) for all walkers."""
        field = self.cloning_field(i)
        rows = range(self._n) if i is None else [i]
        drawn = np.reshape([self._engine.donor_probabilities(k) for k in rows], field.value.shape)
        return Estimate(drawn * field.value, drawn * field.stderr, field.exact)

    @cached_property
    def clone_probability(self) -> Estimate:
        """(N,) Each walker's probability of cloning. That of a dead row is 1."""
        low = np.where(self._alive, 0.0, 1.0)
        high = low if self._only_dead_clone else 1.0
        return self._cloning.within(low, high, self.samples, self.exact)

    @property
    def cloned_fraction(self) -> Estimate:
        """The expected share of the N rows that clone, revivals included."""
        share = SampleMean(self._cloning.value.mean(), self._cloning.errors.mean(axis=1))
        return share.estimate(1 / self._n / self.samples, self.clone_probability.exact)

    @cached_property
    def cloned_variance(self) -> Estimate:
        """The expected variance of the N positions after cloning, summed over the axes.

        A periodic axis counts as its point on a circle, as in a run's summary.
        """
        noise = checked_variance("jitter", self.config.jitter)
        tally = self._engine.cloned_variance()
        x = self._positions[self._is_donor]
        one_more = np.sum(np.ptp(x, axis=0) ** 2 + noise) / self._n / self.samples
        return SampleMean.of(tally.sums[:, 0], tally.weights).estimate(one_more, self.exact)

    def cloned_position(self, i: int) -> ClonedPosition:
        """The law of a walker's position after cloning."""
        i = self._row(i)
        drawn = self._engine.donor_probabilities(i)
        accepted = self._accepted(i)
        exact = self._is_acceptance_exact(i)
        return ClonedPosition(self.config, self._positions, i, drawn, accepted, self.samples, exact)

    def cloned_velocity(self, i: int) -> ClonedVelocity:
        """The law of a walker's velocity after the collisions."""
        spheres = self._engine.velocity_spheres(self._row(i))
        bounds = self._engine.batch_bounds
        return ClonedVelocity(spheres, self._velocity_reach(i), self.config.restitution, bounds)

    def next_position(self, i: int) -> NextPosition:
        """The law of a walker's position after the whole step, whether it survives or not."""
        positions = self._engine.positions(self._row(i))
        cloned = self.cloned_position(i)
        is_coupled = self.config.viscosity > 0 or self._swarm.extra_force is not None
        keeps_position = cloned.exact and not cloned.weights.any()
        keeps_velocity = self.config.collision != "component" or not self._velocity_reach(i).any()
        exact = keeps_position and keeps_velocity and (self._n == 1 or not is_coupled)
        return NextPosition(self.config, cloned, positions, self._engine.batch_bounds, exact)

    def death(self, i: int) -> Death:
        """A walker's probability of death: in total, if it persists, and for each donor."""
        i = self._row(i)
        chances = None
        if self._is_acceptance_exact(i):
            cloned = self.cloned_position(i)
            chances = np.r_[cloned.weights, cloned.persistence]
        return self._death_laws.of_one(i, self.donor_probabilities(i).value, chances)

    @property
    def death_probability(self) -> Estimate:
        """(N,) Each walker's probability of being dead after the step."""
        return self._deaths[0]

    @property
    def extinction_probability(self) -> Estimate:
        """The probability that no walker is alive after the step."""
        return self._deaths[1]

    def death_field(self, x: ArrayLike, v: ArrayLike | None = None) -> Estimate:
        """The probability that the motion from a state after cloning ends in death.

        `x` and `v` have shape (..., d) and are broadcast together. `v` is zero by default. A valid
        region must be a `Ball` inside the box.
        """
        d = self.config.d
        x = points("x", x, d)
        v = np.zeros(d) if v is None else points("v", v, d)
        try:
            x, v = np.broadcast_arrays(x, v)
        except ValueError:
            raise ValueError(
                f"x and v must broadcast together, got shapes {x.shape} and {v.shape}"
            ) from None
        return known(self._engine.death_field(x.ravel(), v.ravel()).reshape(x.shape[:-1]))

    def __repr__(self) -> str:
        maps = self._engine.maps
        how = f"{self.samples} samples" if maps is None else f"{maps} companion maps, enumerated"
        return f"<WalkerLaws of {self._n} walkers: {how}, seed={self.seed}>"

    def _row(self, i: int, name: str = "i") -> int:
        row = integer(name, i, 0)
        if row >= self._n:
            raise ValueError(f"{name} must be a row from 0 to {self._n - 1}, got {row}")
        return row

    def _require_channels(self, law: str) -> None:
        if self._swarm.fitness is not None:
            raise ValueError(
                f"{law} is not available with fitness=, which takes the place of the two channels"
            )

    def _diversity_bounds(self, factor: float) -> tuple[float, float]:
        ends = self.config.diversity_offset + np.array([0, self.config.diversity_amplitude])
        with np.errstate(over="ignore", invalid="ignore"):
            low, high = factor * ends**self.config.diversity_exponent
        return low, high

    def _accepted(self, i: int) -> SampleMean:
        """The mean acceptance of each donor. Several laws of one walker need it in turn."""
        latest = self._latest
        if latest is None or latest[0] != i:
            tally = self._engine.acceptance([i])
            latest = i, SampleMean.of(tally.sums, tally.weights)
            self._latest = latest
        return latest[1]

    def _field_row(self, i: int, accepted: SampleMean) -> Estimate:
        may_accept = self._is_donor & (np.arange(len(self._is_donor)) != i)
        most = may_accept.astype(np.float64)
        field = accepted.within(0, most, self.samples, self._is_acceptance_exact(i))
        return field.reshape(self._donor_shape)

    @property
    def _only_dead_clone(self) -> bool:
        return self.config.clone_saturation == np.inf

    def _is_acceptance_exact(self, i: int) -> bool:
        """Whether a walker's chance of accepting each donor is known without sampling."""
        return self.exact or self._only_dead_clone or not self._alive[i]

    @cached_property
    def _cloning(self) -> SampleMean:
        tally = self._engine.clone_probabilities()
        return SampleMean.of(tally.sums, tally.weights)

    @cached_property
    def _positions(self) -> Floats:
        return read_only(np.vstack([frame.x for frame in self._frames]))

    @cached_property
    def _death_laws(self) -> DeathLaws:
        return DeathLaws(self._engine, self._alive, self._is_donor)

    @cached_property
    def _deaths(self) -> tuple[Estimate, Estimate]:
        may_clone: Marks = ~self._alive | (not self._only_dead_clone)
        if self.exact:
            may_clone = self.clone_probability.value > 0
        return self._death_laws.of_all(may_clone)

    def _velocity_reach(self, i: int) -> Floats:
        """(d,) How far a walker's velocity is from any that it may copy, or from a pair's mean."""
        v = np.vstack([self._frames[0].v, *(past.v[past.alive] for past in self._frames)])
        farthest: Floats = np.abs(v - v[i]).max(axis=0)
        return farthest if self.config.collision == "copy" else farthest / 2
