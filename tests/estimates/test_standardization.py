"""The moment bounds and the value, structural and composite standardization coefficients."""

import math

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.linalg import norm
from numpy.testing import assert_allclose

from euclidean_gas import GasConfig
from euclidean_gas import estimates as est
from support.search import (
    EXAMPLES,
    SCALE,
    SCALE_OR_ZERO,
    alive_pair,
    assert_search_breaks,
    crowd,
    into_ball,
    metric_config,
    nearby,
    search,
    state,
    units,
)

CROWDS = [0, 1, 30, 995]


def statistics(values, floor):
    """The mean, the second moment and the regularized deviation."""
    if not values.size:
        return np.array([0, 0, floor])
    return np.array([values.mean(), np.mean(values**2), math.sqrt(values.var() + floor**2)])


def moment_inequalities(first, second, constants, change, bound, floor):
    names, sizes = ("mean", "second_moment", "deviation"), (bound, bound**2, bound + floor)
    return {
        f"the {name}": (abs(a - b), getattr(constants, name) * change, 1e-13 * size)
        for name, a, b, size in zip(names, first, second, sizes, strict=True)
    }


def value_change(draw, shrink=1.0):
    (kinds, kind), bound, floor = crowd(draw, CROWDS), draw(SCALE), draw(SCALE)
    k, (r1, r2) = len(kind), bound * np.array(nearby(draw, kinds))[:, kind]
    z1, z2 = est.standardize(r1, floor=floor), est.standardize(r2, floor=floor)
    s1, s2 = statistics(r1, floor), statistics(r2, floor)
    shifts = {
        "direct": (r1 - r2) / s1[2],
        "mean": np.full(k, (s2[0] - s1[0]) / s1[2]),
        "denominator": z2 * (s2[2] - s1[2]) / s1[2],
    }
    c, change = est.value_coefficients(value_bound=bound, floor=floor), norm(r1 - r2)
    moments = est.value_moment_lipschitz(k, value_bound=bound, floor=floor)
    found = {name: (norm(shift), getattr(c, name) * change) for name, shift in shifts.items()}
    found |= {
        "the shifts add up": (norm(z1 - z2 - sum(shifts.values())), 0),
        "total": (norm(z1 - z2), c.total * change),
        "total squared": (norm(z1 - z2), math.sqrt(c.total_squared) * change),
        "sharp": (norm(z1 - z2), shrink * c.sharp * change),
    }
    rounding = 1e-13 * k * bound / floor
    found = {label: (*pair, rounding) for label, pair in found.items()}
    return found | moment_inequalities(s1, s2, moments, change, bound, floor)


def test_moments_and_scores_are_lipschitz_in_the_values():
    search(value_change)
    assert_search_breaks(value_change, shrink=0.95)


def stated_linear_coefficients(counts, bound, floor):
    """The unsquared direct and indirect coefficients that docs/estimates.md shows to fail."""
    k, ratio = counts.fewest, bound / floor
    deviation = est.value_moment_lipschitz(k, value_bound=bound, floor=floor).deviation
    return ratio + 2 * ratio**2, 3 * ratio / k + 6 * ratio**2 / k * deviation


def status_change(draw, stated=False):
    (kinds, kind), bound, floor = crowd(draw, CROWDS), draw(SCALE), draw(SCALE)
    values, (a1, a2) = bound * units(draw, kinds)[kind], np.array(alive_pair(draw, kinds))[:, kind]
    if draw(st.booleans()):
        values[a1 != a2] *= -1
    counts = est.AliveCounts.between(a1, a2)
    change = est.standardize(values, a1, floor=floor) - est.standardize(values, a2, floor=floor)
    c, n_c = est.structural_coefficients(counts, value_bound=bound, floor=floor), counts.changes
    direct, indirect = c.direct * math.sqrt(n_c), c.indirect * n_c
    if stated:
        return {
            "all": (norm(change), sum(stated_linear_coefficients(counts, bound, floor)) * n_c, 0)
        }
    moments = est.structural_moment_lipschitz(counts, value_bound=bound, floor=floor)
    s1, s2 = statistics(values[a1], floor), statistics(values[a2], floor)
    return moment_inequalities(s1, s2, moments, n_c, bound, floor) | {
        "direct": (norm(change[a1 != a2]), direct, 0),
        "indirect": (norm(change[a1 & a2]), indirect, 0),
        "all": (change @ change, c.direct_squared * n_c + c.indirect_squared * n_c**2, 0),
    }


def test_moments_and_scores_are_bounded_under_changes_of_status():
    search(status_change, examples=2 * EXAMPLES)
    assert_search_breaks(status_change, stated=True)


def one_death(values, floor):
    """The change of the scores when the first row dies, with both sets of coefficients."""
    alive, bound = np.arange(len(values)) > 0, max(np.abs(values))
    counts = est.AliveCounts.between(np.ones_like(alive), alive)
    change = est.standardize(values, floor=floor) - est.standardize(values, alive, floor=floor)
    shipped = est.structural_coefficients(counts, value_bound=bound, floor=floor)
    return change, stated_linear_coefficients(counts, bound, floor), shipped


def test_counterexample_the_unsquared_structural_coefficients_fail_below_the_floor():
    change, (direct, indirect), shipped = one_death([0.01] + [-0.01] * 99, floor=0.1)
    assert 1.6 * direct < abs(change[0]) <= shipped.direct
    assert 6 * indirect < norm(change[1:]) <= shipped.indirect
    assert norm(change) > 1.5 * (direct + indirect)


def test_counterexample_the_unsquared_indirect_coefficient_fails_even_for_one_row():
    change, (_, indirect), shipped = one_death([0.2, 0.2] + [-0.2] * 9998, floor=0.1)
    assert 4 * indirect < abs(change[1]) <= shipped.indirect


def test_counterexample_the_structural_bound_needs_equal_values():
    counts = est.AliveCounts(n=2, first=2, second=2, stable=2)
    c = est.structural_coefficients(counts, value_bound=1, floor=1)
    change = est.standardize([0, 1], floor=1) - est.standardize([1, 0], floor=1)
    assert norm(change) > 0.8 > c.direct * counts.changes + c.indirect * counts.changes


def test_counterexample_the_value_bound_fails_with_the_physical_reward_constant():
    config, slope = GasConfig.euclidean(d=1), 0.01
    first, second = state([[2.0], [-2.0]]), state([[1.99], [-1.99]])
    z1, z2 = (est.standardize(-slope * s.x[:, 0], floor=0.1) for s in (first, second))
    ratio = np.sum((z1 - z2) ** 2) / np.sum(est.displacements(config, first, second) ** 2)
    c_v = est.value_coefficients(value_bound=2 * slope, floor=0.1).total_squared
    assert ratio > 2 * c_v * est.reward_lipschitz(config, slope, metric="physical") ** 2
    assert ratio <= c_v * est.reward_lipschitz(config, slope) ** 2


def two_swarms(draw, metric="algorithmic"):
    wall, floor, weight = draw(SCALE), draw(SCALE), draw(SCALE)
    config = metric_config(
        draw, low=-wall, high=wall, velocity_cap=draw(SCALE), velocity_penalty=draw(SCALE_OR_ZERO)
    ).replace(velocity_weight=draw(SCALE))
    (n, kind), slope = crowd(draw, CROWDS), draw(SCALE) * units(draw, config.d)
    x = wall * np.array(nearby(draw, n, config.d))
    v = config.velocity_cap * into_ball(np.array(nearby(draw, n, config.d)))
    x, v, alive = x[:, kind], v[:, kind], np.array(alive_pair(draw, n))[:, kind]
    x[~alive] *= draw(st.sampled_from([1, 1e6]))
    reward = alive * (-x @ slope - config.velocity_penalty * np.sum(v * v, axis=-1))
    z1, z2 = (est.standardize(r, a, floor=floor) for r, a in zip(reward, alive, strict=True))
    bound = est.reward_bound(config, wall * norm(slope, 1))
    c = est.composite_coefficients(
        est.AliveCounts.between(*alive),
        value_bound=bound,
        floor=floor,
        reward_lipschitz=est.reward_lipschitz(config, norm(slope), metric=metric),
        status_weight=weight,
    )
    apart = est.dispersion_distance(config, *map(state, x, v, alive), status_weight=weight)
    limit = math.sqrt(c.lipschitz_squared * apart**2 + c.higher_squared * apart**4)
    return {
        "scores": (norm(z1 - z2), limit, 1e-9 * bound / floor),
        "rewards": (norm(reward[0] - reward[1]), c.raw * apart, 1e-9 * bound),
    }


def test_reward_scores_are_continuous_in_the_dispersion_distance():
    search(two_swarms)
    assert_search_breaks(two_swarms, metric="physical")


def test_the_coefficients_at_a_point_worked_by_hand():
    """Loose bounds hide a slip in a formula from any search."""
    counts, scales = (
        est.AliveCounts(n=9, first=4, second=5, stable=3),
        {"value_bound": 6, "floor": 2},
    )
    assert est.value_moment_lipschitz(4, **scales) == est.MomentLipschitz(0.5, 6, 3)
    assert est.structural_moment_lipschitz(counts, **scales) == est.MomentLipschitz(4.5, 27, 20.25)
    assert est.value_coefficients(**scales) == est.ValueCoefficients(0.5, 0.5, 18, 19, 973.5, 0.5)
    indirect = 2 * 3 * 4.5**2 / 4 + 2 * 5 * 36 * 20.25**2 / 4
    assert est.structural_coefficients(counts, **scales) == est.StructuralCoefficients(36, indirect)
    for slope, linear in (2, 4 * 973.5), (0.25, 144):
        found = est.composite_coefficients(
            counts, **scales, reward_lipschitz=slope, status_weight=0.25
        )
        assert found == est.CompositeCoefficients(18 * linear, 2 * indirect * 36**2, 3 * slope + 36)


@pytest.mark.parametrize("bound", [0, 1e-300, 1e300, math.inf])
@pytest.mark.parametrize("floor", [1e-300, 1e300])
def test_extreme_scales_give_no_nan_and_no_error(bound, floor):
    extinct = est.AliveCounts(n=1, first=1, second=0, stable=0)
    c = est.composite_coefficients(extinct, value_bound=bound, floor=floor, reward_lipschitz=0)
    assert c.lipschitz_squared >= 0
    assert c.higher_squared == 0
    assert c.raw == bound


def test_scores_survive_huge_values_large_offsets_and_dead_nans():
    assert_allclose(est.standardize([1e200, -1e200, np.nan], [1, 1, 0], floor=1), [1, -1, 0])
    assert not est.standardize([1e20 / 3] * 7, floor=1e-3).any()
