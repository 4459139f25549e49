"""Squashing, distances, and the size, slope and variance of the reward."""

import math

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.linalg import norm
from numpy.testing import assert_allclose

from euclidean_gas import GasConfig
from euclidean_gas import estimates as est
from support.search import (
    SCALE,
    SCALE_OR_INF,
    SCALE_OR_ZERO,
    alive_pair,
    assert_search_breaks,
    into_ball,
    metric_config,
    nearby,
    search,
    state,
    units,
)


def squashing(draw, shrink=1.0):
    radius, reach = draw(SCALE_OR_INF), draw(SCALE)
    z1, z2 = reach * into_ball(np.array(nearby(draw, draw(st.integers(1, 3)))))
    y1, y2 = est.squash([z1, z2], radius)
    stretch = est.unsquash_lipschitz(reach, radius)
    rounding = 1e-14 * reach * math.sqrt(stretch)
    return {
        "contracts": (norm(y1 - y2), norm(z1 - z2), rounding),
        "stays in the ball": (norm(y1), radius, 0),
        "inverts": (norm(est.unsquash(y1, radius) - z1), 0, rounding),
        "stretch": (norm(z1 - z2), stretch**shrink * norm(y1 - y2), rounding),
    }


def test_squashing_contracts_and_its_inverse_stretches_by_a_sharp_factor():
    search(squashing)
    assert_search_breaks(squashing, shrink=0.95)


@pytest.mark.parametrize("size", [1e-200, 1.0, 1e200])
def test_squashing_survives_lengths_whose_squares_do_not_fit_a_float(size):
    assert_allclose(est.squash([-3 * size, 4 * size], 5 * size), [-1.5 * size, 2 * size])
    assert_allclose(est.unsquash([-size], 2 * size), [-2 * size])


def distances(draw, shrink=1.0):
    config = metric_config(draw)
    x, v = (draw(SCALE) * units(draw, 3, config.d) for _ in "xv")
    pairs = x[:, None], v[:, None], x, v
    alg, phys = est.algorithmic_distance(config, *pairs), est.physical_distance(config, *pairs)
    rounding = 1e-14 * (norm(x) + math.sqrt(config.velocity_weight) * norm(v))
    return {
        "physical": (alg, phys, rounding),
        "diameter": (alg, shrink * est.feature_diameter(config), 0),
        "triangle": (alg[0, 2], alg[0, 1] + alg[1, 2], rounding),
    }


def test_algorithmic_distance_is_below_the_physical_one_and_the_diameter():
    search(distances)
    assert_search_breaks(distances, shrink=0.9)


def dispersion(draw):
    config, n, weight = metric_config(draw), draw(st.integers(1, 3)), draw(SCALE)
    a, b, c = (
        state(*draw(SCALE) * units(draw, 2, n, config.d), alive_pair(draw, n)[0]) for _ in "abc"
    )
    ac, ab, bc = (
        est.dispersion_distance(config, *pair, status_weight=weight)
        for pair in [(a, c), (a, b), (b, c)]
    )
    return {"triangle": (ac, ab + bc, 0)}


def test_dispersion_distance_obeys_the_triangle_inequality():
    search(dispersion, examples=50)


def test_distances_use_each_radius_and_weight_in_its_place():
    config = GasConfig.euclidean(
        d=2, position_radius=5, velocity_radius=1, velocity_weight=9, velocity_cap=7
    )
    squared = 2.5**2 + 9 * 0.75**2
    assert_allclose(est.algorithmic_distance(config, [3, 4], [0, 3], [0, 0], [0, 0]) ** 2, squared)
    assert_allclose(est.feature_diameter(config), 2 * math.sqrt(34))
    first = state([[3, 4], [1, 1]], [[0, 3], [0, 0]], alive=[0, 1])
    second = state([[0, 0], [1, 1]], alive=[0, 0])
    assert_allclose(est.dispersion_distance(config, first, second) ** 2, (squared + 1) / 2)
    weighted = est.dispersion_distance(config, first, second, status_weight=5)
    assert_allclose(weighted**2, (squared + 5) / 2)


def rewards(draw, metric="algorithmic"):
    wall = draw(SCALE)
    config = metric_config(
        draw, low=-wall, high=wall, velocity_cap=draw(SCALE), velocity_penalty=draw(SCALE_OR_ZERO)
    )
    slope = draw(SCALE_OR_ZERO) * units(draw, config.d)
    x = wall * np.array(nearby(draw, config.d))
    v = config.velocity_cap * into_ball(np.array(nearby(draw, config.d)))
    reward = -x @ slope - config.velocity_penalty * np.sum(v * v, axis=1)
    largest = est.reward_bound(config, wall * norm(slope, 1))
    found = {"size": (abs(reward), largest, 0)}
    for label, distance in (metric, est.algorithmic_distance), ("physical", est.physical_distance):
        constant = est.reward_lipschitz(config, norm(slope), metric=label)
        apart = float(distance(config, x[0], v[0], x[1], v[1]))
        bound = constant * apart if math.isfinite(constant) else math.inf
        found[distance.__name__] = abs(reward[0] - reward[1]), bound, 1e-9 * largest
    return found


def test_reward_is_bounded_and_lipschitz_in_both_metrics():
    search(rewards)
    assert_search_breaks(rewards, metric="physical")


@pytest.mark.parametrize(
    ("penalty", "slope", "x", "v"), [(1, 0, [0, 0], [2, 1.999]), (0, 1, [2, 1.999], [0, 0])]
)
def test_counterexample_the_physical_reward_constant_fails_after_squashing(penalty, slope, x, v):
    config = GasConfig.euclidean(d=1, velocity_penalty=penalty)
    change = slope * (x[0] - x[1]) + penalty * (v[0] ** 2 - v[1] ** 2)
    ratio = change / est.algorithmic_distance(config, x[:1], v[:1], x[1:], v[1:])
    assert ratio > 3.99 * est.reward_lipschitz(config, slope, metric="physical")
    assert 0.999 < ratio / est.reward_lipschitz(config, slope) <= 1


def test_reward_constants_follow_the_region():
    config = GasConfig.euclidean(d=2, low=(-3, 0), high=(1, 4), velocity_penalty=1)
    assert est.reward_lipschitz(config, 1, max_speed=0) == 3.5**2
    assert est.reward_lipschitz(config, 1, max_norm=2, max_speed=6) == 4 + 12 * 16
    assert est.reward_bound(config, 1, max_speed=3) == 10
    free = GasConfig.euclidean(d=2, high=math.inf, velocity_cap=math.inf)
    assert est.reward_lipschitz(free, 1) == math.inf
    assert est.reward_lipschitz(free.replace(position_radius=math.inf), 1) == 1
    assert est.reward_bound(free, 1) == 1


def richness(draw, inflate=1.0):
    n = draw(st.integers(2, 6))
    weights = np.array([draw(SCALE) for _ in range(n)])
    weights /= weights.sum()
    values = np.cumsum([draw(SCALE) for _ in range(n)])
    sets = np.array(draw(st.permutations([1, 2, *(draw(st.integers(0, 2)) for _ in range(n - 2))])))
    gap = abs(values[sets == 1][:, None] - values[sets == 2]).min()
    bound = est.richness_lower_bound(weights[sets == 1].sum(), weights[sets == 2].sum(), gap)
    return {"variance": (inflate * bound, weights @ (values - weights @ values) ** 2, 0)}


def test_richness_is_a_sharp_lower_bound_on_the_variance():
    search(richness)
    assert_search_breaks(richness, inflate=1.001)
