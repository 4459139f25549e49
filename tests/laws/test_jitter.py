"""The death of a clone under rippled and stiff forces, against quadrature over its jitter."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter
from scipy.special import ndtr

import euclidean_gas as eg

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


@pytest.mark.parametrize("h", [0.04, 0.1, 0.15, 0.2])
@pytest.mark.parametrize(
    ("name", "d"),
    [("Rastrigin", 1), ("Ackley", 1), ("Rastrigin", 2), ("Ackley", 2), ("Rosenbrock", 2)],
)
def test_errors_are_honest_and_small_under_uneven_forces(name, d, h):
    config = eg.GasConfig.euclidean(d=d, h=h, collision="copy")
    objective, still = getattr(eg.objectives, name)(), np.zeros(d)
    scattered = np.r_[[still], np.random.default_rng(1).uniform(-2, 2, (5, d))]
    x = np.arange(0, 2, 0.05)[:, None] if d == 1 else scattered
    found = revivals(config, objective, x, still).death(len(x)).given_donor[:-1]
    expected = np.array([quadrature(config, objective, start, still) for start in x])
    assert np.abs((found.value - expected) / found.stderr).max() < 4
    assert (found.stderr / expected).max() < 0.2


@pytest.mark.parametrize("speed", [-3, 3])
def test_the_aim_follows_the_velocity_that_a_collision_gives(speed):
    config = eg.GasConfig.euclidean(d=1, h=0.15, restitution=0)
    for x in np.arange(0.1, 2, 0.15):
        found = revivals(config, RASTRIGIN, [[x]], [speed]).death_probability[1]
        expected = quadrature(config, RASTRIGIN, x, speed / 2)
        assert abs(found.value - expected) < min(4 * found.stderr, 0.4 * expected)


def test_a_jump_in_the_force_is_no_way_out():
    """Searches from this donor settle on the tip of Ackley's cone, where the slope has no bound."""
    config, x = eg.GasConfig.euclidean(d=2, h=0.2), np.array([-0.75, -0.3])
    swarm = eg.Swarm(config, eg.objectives.Ackley(), x=[x, x], alive=[True, False])
    found = [eg.WalkerLaws(swarm, samples=1000, seed=k).death(1).total.value for k in range(40)]
    np.testing.assert_allclose(found, quadrature(config, eg.objectives.Ackley(), x, 0), rtol=0.3)


def test_many_revivals_from_one_donor_share_its_figure():
    config, alive = eg.GasConfig.euclidean(d=1, h=0.1), np.arange(20) == 0
    swarm = eg.Swarm(config, RASTRIGIN, x=np.full(20, 1.3), alive=alive)
    found = eg.WalkerLaws(swarm, seed=1).death_probability[1:]
    expected = quadrature(config, RASTRIGIN, 1.3, 0)
    assert np.abs((found.value - expected) / found.stderr).max() < 4
    assert found.stderr.max() < 0.1 * expected


@pytest.mark.parametrize(("d", "samples"), [(1, 100), (12, 200), (12, None), (40, None)])
def test_the_error_widens_where_the_search_would_cost_too_much(d, samples):
    """Rastrigin's axes are independent, and the first one alone matters here."""
    config, x = eg.GasConfig.euclidean(d=d, h=0.1), 1.3 * np.eye(1, d)
    found = revivals(config, RASTRIGIN, x, np.zeros(d), samples=samples).death_probability[1]
    expected = quadrature(eg.GasConfig.euclidean(d=1, h=0.1), RASTRIGIN, 1.3, 0)
    assert abs(found.value - expected) < 4 * found.stderr
    assert (found.stderr < expected) == ((d, samples) == (12, None))
