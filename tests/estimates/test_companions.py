"""The expected-distance bounds for uniform companions."""

import itertools
import math

import numpy as np
from numpy.testing import assert_allclose

from euclidean_gas import GasConfig
from euclidean_gas import estimates as est
from support.search import (
    EXAMPLES,
    SCALE,
    alive_pair,
    assert_search_breaks,
    crowd,
    metric_config,
    nearby,
    search,
    state,
)

LINE = GasConfig.euclidean(d=1, companion_width=math.inf, velocity_weight=0, position_radius=0.5)


def changes_of_expected_distance(config, first, second):
    return est.expected_distances(config, first) - est.expected_distances(config, second)


def inequalities(config, first, second, positional_only=False):
    counts = est.AliveCounts.between(first.alive, second.alive)
    stable, moved = first.alive & second.alive, state(second.x, second.v, first.alive)
    delta2 = np.sum(est.displacements(config, first, second) ** 2)
    bound = est.expected_distance_bound(config, counts, delta2)
    whole = changes_of_expected_distance(config, first, second)
    positional = changes_of_expected_distance(config, first, moved)
    structural = whole - positional
    rounding = 1e-13 * est.feature_diameter(config)
    on_stable = bound.c_pos * delta2 if positional_only else bound.stable
    found = {
        "one row": (abs(positional), est.positional_distance_bound(config, first, second)),
        "motion": (np.linalg.norm(positional[stable]), math.sqrt(bound.c_pos * delta2)),
        "stable rows": (np.linalg.norm(whole[stable]), math.sqrt(on_stable)),
        "all rows": (np.linalg.norm(whole), math.sqrt(bound.total)),
    }
    if counts.first >= 2:
        # Half the constant already holds, and the proof of the total bound relies on that.
        half = est.structural_distance_bound(config, counts) / 2
        found["status"] = abs(structural[stable]).max(initial=0), half
    return {label: (*pair, rounding) for label, pair in found.items()}


def two_swarms(draw, **options):
    config = metric_config(draw, radius=SCALE, companion_width=math.inf)
    n, kind = crowd(draw, [0, 1, 4, 40])
    x, v = (draw(SCALE) * np.array(nearby(draw, n, config.d))[:, kind] for _ in "xv")
    first, second = map(state, x, v, np.array(alive_pair(draw, n))[:, kind])
    return inequalities(config, first, second, **options)


def test_expected_distances_are_continuous():
    search(two_swarms, examples=2 * EXAMPLES)
    assert_search_breaks(two_swarms, positional_only=True)


def test_every_pair_of_alive_sets_of_three_rows_at_the_ends_of_the_feature_space():
    x = 1e9 * np.array([[-1.0], [-1.0], [1.0]])
    for marks in itertools.product([False, True], repeat=6):
        for moved in x, x * [[1], [-1], [1]]:
            found = inequalities(LINE, state(x, alive=marks[:3]), state(moved, alive=marks[3:]))
            for label, (measured, bound, rounding) in found.items():
                assert np.all(measured <= bound + rounding), (label, marks)


def test_counterexample_a_death_moves_the_stable_rows_though_nothing_is_displaced():
    x = [[0.0], [0.0], [2.0]]
    first, second = state(x), state(x, alive=[1, 1, 0])
    assert not est.displacements(LINE, first, second).any()
    error = np.sum(changes_of_expected_distance(LINE, first, second)[:2] ** 2)
    bound = est.expected_distance_bound(LINE, est.AliveCounts.between(first.alive, second.alive), 0)
    assert_allclose([error, bound.stable], [0.08, 2])


def test_the_bounds_at_a_point_worked_by_hand():
    config = LINE.replace(position_radius=1.5)
    counts = est.AliveCounts(n=9, first=5, second=4, stable=3)
    assert est.structural_distance_bound(config, counts) == 4.5
    assert est.expected_distance_bound(config, counts, 2) == est.ExpectedDistanceBound(
        c_pos=3.5, stable=7 + 60.75, total=7 + 60.75 + 27
    )


def test_an_infinite_diameter_matters_only_when_a_status_changes():
    raw = LINE.replace(position_radius=math.inf)
    same, fewer = (est.AliveCounts(n=2, first=2, second=k, stable=k) for k in (2, 1))
    assert est.expected_distance_bound(raw, same, 1).total == 6
    assert est.structural_distance_bound(raw, same) == 0
    assert est.expected_distance_bound(raw, fewer, 1).total == math.inf


def test_expected_distances_of_a_swarm_too_large_for_one_block():
    config = GasConfig.euclidean(d=2, companion_width=math.inf, velocity_weight=3)
    x, v = np.random.default_rng(0).normal(size=(2, 1500, 2))
    alive = np.arange(1500) % 7 > 0
    expected = est.expected_distances(config, state(x, v, alive))
    for i in 1, 800, 1499:
        apart = est.algorithmic_distance(config, x[i], v[i], x[alive], v[alive])
        assert_allclose(expected[i], apart.sum() / (alive.sum() - 1))
    assert not expected[~alive].any()
