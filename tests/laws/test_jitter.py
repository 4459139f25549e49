"""The death of a clone under uneven forces, against quadrature over its jitter or real steps."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter
from scipy.special import ndtr

import euclidean_gas as eg
from support.stats import assert_law, means

RASTRIGIN = eg.objectives.Rastrigin()


def grid(line, d):
    return np.stack(np.meshgrid(*[line] * d, indexing="ij"), axis=-1)


def quadrature(config, objective, x, v):
    """The probability that a clone leaves [-2, 2]ᵈ. The cells that matter get a finer grid."""
    d, s = config.d, eg.estimates.kinetic_constants(config).s_h

    def density(z):
        starts = x + config.jitter * z
        mean = eg.estimates.mean_position(config, objective, starts, v + 0 * starts)
        axes = ndtr((mean - 2) / s) + ndtr((-2 - mean) / s)
        exits = axes.sum(axis=-1) - (d - 1) * axes.prod(axis=-1)
        return exits * np.exp(-0.5 * (z**2).sum(axis=-1)) / (2 * np.pi) ** (d / 2)

    cell, parts = 0.2, 200 if d == 1 else 15
    coarse = grid(np.arange(-26, 26, cell), d)
    heights = maximum_filter(density(coarse), 3)
    within = grid(((np.arange(parts) + 0.5) / parts - 0.5) * cell, d).reshape(-1, d)
    fine = coarse[heights > 1e-6 * heights.max()][:, None] + within
    return density(fine).sum() * (cell / parts) ** d


def revivals(config, objective, x, v, **options):
    """The laws of a swarm whose last row is dead, and has the velocity `v`."""
    x = np.vstack([x, x[0]])
    alive = np.arange(len(x)) < len(x) - 1
    swarm = eg.Swarm(config, objective, x=x, v=np.outer(~alive, v), alive=alive)
    return eg.WalkerLaws(swarm, seed=1, max_maps=0, **options)


@pytest.mark.parametrize("h", [0.04, 0.1, 0.2])
@pytest.mark.parametrize(
    ("name", "d"), [("Rastrigin", 1), ("Ackley", 1), ("Rastrigin", 2), ("Rosenbrock", 2)]
)
def test_errors_cover_the_truth_from_the_wall_to_the_far_tails(name, d, h):
    config = eg.GasConfig.euclidean(d=d, h=h, collision="copy")
    objective, still = getattr(eg.objectives, name)(), np.zeros(d)
    x = np.arange(0, 2, 0.05)[:, None] if d == 1 else np.array([[0, 0], [1.9, 1], [-1, 1.97]])
    found = revivals(config, objective, x, still).death(len(x)).given_donor[:-1]
    expected = np.array([quadrature(config, objective, start, still) for start in x])
    assert np.abs((found.value - expected) / found.stderr).max() < 4
    assert found.stderr.max() < 0.006
    assert found.integrated == "motion"


@pytest.mark.parametrize("speed", [-3, 3])
def test_a_clone_leaves_at_the_velocity_that_its_collision_gives(speed):
    config = eg.GasConfig.euclidean(d=1, h=0.15, restitution=0)
    found = revivals(config, RASTRIGIN, [[1.7]], [speed]).death_probability[1]
    right, wrong = (quadrature(config, RASTRIGIN, 1.7, v) for v in (speed / 2, 0))
    assert_law(lambda law: means([found.value] * 2, law, found.stderr), right, wrong)


@pytest.mark.parametrize("half_width", [2e-2, 2e-4, 2e-6])
@pytest.mark.parametrize("n", [2, 200])
def test_a_spike_in_the_force_is_within_the_error_however_narrow(half_width, n):
    """The spike throws out every clone whose jitter lands on it."""
    spike = eg.Objective(
        lambda x: 0 * x[:, 0], lambda x: -1e4 * (abs(x - 0.25) < half_width), batched=True
    )
    config = eg.GasConfig.euclidean(d=1)
    swarm = eg.Swarm(config, spike, x=np.zeros((n, 1)), alive=np.arange(n) == 0)
    laws = eg.WalkerLaws(swarm, samples=2000, seed=1)
    expected = ndtr((0.25 + half_width) / config.jitter) - ndtr((0.25 - half_width) / config.jitter)
    for found in laws.death_probability[1], laws.death(1).total, laws.death(1).given_donor[0]:
        assert abs(found.value - expected) < 3 * found.stderr < 0.008


@pytest.mark.parametrize(
    ("objective", "fields", "n", "x", "v"),
    [
        (eg.objectives.DoubleWell(), {"d": 20}, 300, 1.99, 0.3),
        (RASTRIGIN, {"d": 3, "h": 0.2, "low": -0.1, "high": 0.1}, 200, 0.07, 0),
    ],
)
def test_extinction_from_one_survivor_is_as_likely_as_in_real_steps(objective, fields, n, x, v):
    config = eg.GasConfig.euclidean(**fields)
    start = {"x": np.full((n, config.d), x), "v": np.full((n, config.d), v)}
    swarm = eg.Swarm(config, objective, **start, alive=np.arange(n) == 0)
    real = [swarm.replace(seed=seed).run(1).status == "extinct" for seed in range(600)]
    found = eg.WalkerLaws(swarm, samples=1000, seed=1).extinction_probability
    assert_law(lambda law: means(real, law, found.stderr), found.value, 0)
    assert found.stderr < 0.02
