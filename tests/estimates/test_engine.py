"""The estimates against the engine's own steps."""

import itertools
import math

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.special import ndtr

import euclidean_gas as eg
from euclidean_gas import estimates as est
from euclidean_gas.objectives import Flat, Quadratic, Rastrigin
from support import stats

# No two scales are equal, so that using one for another shows.
CONFIG = eg.GasConfig.euclidean(
    d=2,
    h=0.5,
    mass=2.5,
    friction=1.3,
    velocity_noise=1.7,
    position_noise=0.3,
    velocity_cap=1.2,
    position_radius=1.5,
    velocity_radius=0.7,
    velocity_weight=3.0,
    velocity_penalty=0.4,
    reward_std_floor=0.2,
    diversity_std_floor=0.05,
)
WELL = Quadratic(center=[0.3, -0.4], curvature=3.0)
SLOPE, AT_ORIGIN = 3.0, 1.5


def mixed_swarm(config, n, objective=WELL, **options):
    rng = np.random.default_rng(0)
    x, v = rng.uniform(-2, 2, (n, 2)), rng.uniform(-0.8, 0.8, (n, 2))
    return eg.Swarm(config, objective, x=x, v=v, alive=rng.random(n) < 0.8, seed=1, **options)


def copies(config, x, v, potential=WELL, seed=2):
    """The output of 20,000 identical rows: with equal fitness, none of them clones."""
    x, v = np.tile(x, (20_000, 1)), np.tile(v, (20_000, 1))
    step = eg.Swarm(config, Flat(), x=x, v=v, potential=potential, seed=seed).step()
    assert not step.accepted.any()
    return step.stages["terminal"]


@pytest.mark.parametrize(
    "fields",
    [{}, {"friction": 0}, {"low": -math.inf, "high": math.inf}],
    ids=str,
)
def test_the_constants_reproduce_a_step_from_its_draws(fields):
    config = CONFIG.replace(**fields)
    step = mixed_swarm(config, 200, Rastrigin(), potential=WELL).step()
    at, draws, k = step.stages, step.innovations, est.kinetic_constants(config)
    assert_allclose(at["O"].v, k.c * at["B1"].v + k.q * draws.thermostat, atol=1e-13)
    noise = config.h * k.q / 2 * draws.thermostat
    noise += config.position_noise * math.sqrt(config.h) * draws.diffusion
    mean = est.mean_position(config, WELL, at["clone"].x, at["clone"].v)
    assert_allclose(at["terminal"].x, mean + noise, atol=1e-13)
    assert_allclose(at["terminal"].v, est.squash(at["B2"].v, config.velocity_cap), atol=1e-13)


def test_the_new_position_is_gaussian_about_the_mean_map():
    at = mixed_swarm(CONFIG, 20_000).step().stages

    def p_value(config):
        mean = est.mean_position(config, WELL, at["clone"].x, at["clone"].v)
        return stats.normal((at["terminal"].x - mean) / est.kinetic_constants(config).s_h)

    wrong = {"mass": 1}, {"friction": 0.8}, {"position_noise": 0.2}, {"velocity_noise": 1.4}
    stats.assert_law(p_value, CONFIG, *(CONFIG.replace(**fields) for fields in wrong))


def test_rows_with_the_same_noises_part_by_at_most_the_flow_constant():
    config, x, v = CONFIG.replace(h=0.1), np.zeros((2, 2)), np.array([[0, 0], [0.002, 0]])
    x[1, 0] = 0.1
    first, second = (copies(config, *row) for row in zip(x, v, strict=True))
    bound = est.flow_lipschitz(config, SLOPE) * est.physical_distance(
        config, x[0], v[0], x[1], v[1]
    )
    apart = norm(first.x - second.x, axis=1)
    assert 0.9 * bound < apart.min() <= apart.max() <= bound


def test_death_frequencies_change_nearly_as_fast_as_the_constant_allows():
    config = CONFIG.replace(h=0.04)
    s_h, rest = est.kinetic_constants(config).s_h, np.zeros(2)
    x = np.array([[2, 0], [2 - s_h / 2, 0]])
    dead = np.column_stack([~copies(config, row, rest).alive for row in x])
    beyond = est.mean_position(config, WELL, x, rest)[:, 0] - 2
    stats.assert_law(lambda s: stats.means(dead, ndtr(beyond / s)), s_h, 1.3 * s_h)
    bound = est.death_lipschitz(config, SLOPE) * s_h / 2
    assert 0.85 * bound < dead[:, 0].mean() - dead[:, 1].mean() <= bound


@pytest.mark.parametrize(
    ("x", "v", "needed"),
    [([0, 0], [0, 0], "c_0"), ([0, 0], [50, 0], "c_v"), ([500, 0], [0, 0], "c_x")],
)
def test_the_mean_squared_move_is_bounded_and_needs_each_term(x, v, needed):
    config = CONFIG.replace(low=-1000, high=1000)
    out, c = copies(config, x, v), est.kinetic_moment_bound(config, SLOPE, AT_ORIGIN)
    measured = np.mean(est.physical_distance(config, x, v, out.x, out.v) ** 2)
    terms = {"c_x": c.c_x * np.dot(x, x), "c_v": c.c_v * np.dot(v, v), "c_0": c.c_0}
    assert sum(terms.values()) - terms[needed] < measured <= sum(terms.values())


@pytest.mark.parametrize(("h", "mass", "expected"), [(0.04, 1, True), (2, 1, False), (2, 2, True)])
def test_the_covariance_is_singular_at_the_limit_of_nondegeneracy(h, mass, expected):
    config = eg.GasConfig.euclidean(d=2, h=h, mass=mass)
    out = copies(config, [0.5, 0.1], [0.2, -0.3], Quadratic())
    least = np.linalg.eigvalsh(np.cov(np.hstack([out.x, out.v]), rowvar=False))[0]
    assert est.is_nondegenerate(config, 1) is expected
    assert least > 1e-5 if expected else least < 1e-14


def test_distances_and_scores_are_the_ones_that_the_engine_measures():
    step = mixed_swarm(CONFIG, 200).step()
    start = step.stages["input"]
    x, v, alive = start.x, start.v, start.alive
    companion = step.companion[alive]
    apart = est.algorithmic_distance(CONFIG, x[alive], v[alive], x[companion], v[companion])
    assert_allclose(step.separation[alive], np.hypot(apart, CONFIG.separation_floor), rtol=1e-12)
    for scores, values, floor in [
        (step.reward_score, step.reward, CONFIG.reward_std_floor),
        (step.diversity_score, step.separation, CONFIG.diversity_std_floor),
    ]:
        assert_allclose(scores, est.standardize(values, alive, floor=floor), atol=1e-12)


def test_expected_distances_are_the_means_of_uniform_draws():
    uniform = CONFIG.replace(companion_width=math.inf, separation_floor=1e-12)
    start = mixed_swarm(uniform, 8)
    expected = est.expected_distances(uniform, start)

    def p_value(config):
        rows = {"x": start.x, "v": start.v, "alive": start.alive}
        drawn = [eg.Swarm(config, WELL, **rows, seed=s).step().separation for s in range(400)]
        return stats.means(drawn, expected)

    stats.assert_law(p_value, uniform, uniform.replace(companion_width=1))


def test_the_composite_bound_holds_between_the_steps_of_a_run_with_deaths():
    swarm = mixed_swarm(CONFIG, 50)
    steps = [swarm.step() for _ in range(20)]
    farthest = math.hypot(2.3, 2.4)
    changes = 0
    for first, second in itertools.pairwise(steps):
        states = first.stages["input"], second.stages["input"]
        counts = est.AliveCounts.between(*(state.alive for state in states))
        c = est.composite_coefficients(
            counts,
            value_bound=est.reward_bound(CONFIG, SLOPE * farthest**2 / 2),
            floor=CONFIG.reward_std_floor,
            reward_lipschitz=est.reward_lipschitz(CONFIG, SLOPE * farthest),
        )
        apart, change = (
            est.dispersion_distance(CONFIG, *states),
            first.reward_score - second.reward_score,
        )
        assert change @ change <= c.lipschitz_squared * apart**2 + c.higher_squared * apart**4
        assert norm(first.reward - second.reward) <= c.raw * apart
        changes += counts.changes
    assert changes > 0


@pytest.mark.parametrize("periodic", [True, [False, True]])
def test_distances_on_periodic_axes_are_those_that_the_gas_measures(periodic):
    config = CONFIG.replace(periodic=periodic, companion_width=math.inf, high=[2, 3])
    swarm = mixed_swarm(config, 3).replace(alive=[True] * 3)
    x, v = swarm.x, swarm.v

    def measured(shift):
        step = swarm.replace().step(eg.Innovations(companion=np.roll(np.arange(3), shift)))
        return np.sqrt(step.separation**2 - config.separation_floor**2)

    def distances(config):
        return est.algorithmic_distance(config, x, v, np.roll(x, 1, 0), np.roll(v, 1, 0))

    assert_allclose(distances(config), measured(1))
    assert not np.allclose(distances(config.replace(periodic=False)), measured(1))
    assert_allclose(est.expected_distances(config, swarm), (measured(1) + measured(2)) / 2)
    across_the_seam = est.physical_distance(config, [0, -1.999], [0, 0], [0, 2.999], [0, 0])
    assert across_the_seam == pytest.approx(0.002, rel=1e-6)
