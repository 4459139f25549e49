"""Bounds of any size, and integers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import euclidean_gas as eg
from support.minimizing import Recorded, rastrigin, rosen

WIDE = [(-1000, 1e20), (0, 1e20), (-1e10, 1e10), (-1e308, 1e308), (1e-9, 1e3), (1e-30, 1e30)]
OPEN = [(-np.inf, np.inf), (0, None), (None, 50)]


@pytest.mark.parametrize("sides", WIDE + OPEN)
def test_an_ordinary_problem_in_a_generous_box(sides):
    centre = np.array([1.5, 0.7, 3.2])
    with np.errstate(all="ignore"):
        bowl = eg.minimize(lambda x: ((x - centre) ** 2).sum(), [sides] * 3, maxfev=2000, rng=0)
        valley = eg.minimize(rosen, [sides] * 5, maxfev=6000, rng=0)
        ripples = eg.minimize(lambda x: rastrigin(x - centre), [sides] * 3, batched=True, rng=0)
    assert max(bowl.fun, valley.fun, ripples.fun) < 1e-12


@pytest.mark.parametrize(
    ("sides", "scales"),
    [
        ((0, 1e20), [1e15] * 3),
        ((None, None), [1e12] * 3),
        ((-1e5, 1e5), [1e4] * 3),
        ((1e-12, 1), [1e-9] * 3),
        ((0, None), [1e-8] * 3),
        ((1e-10, 1e10), [1e-6, 1, 1e8]),
    ],
)
def test_the_minimum_may_lie_in_any_decade(sides, scales):
    with np.errstate(over="ignore"):
        result = eg.minimize(lambda x: rosen(x / scales), [sides] * 3, rng=0)
    assert_allclose(result.x, scales, rtol=1e-6)


@pytest.mark.parametrize("half_width", [1e3, 1e6, 1e20, np.inf])
@pytest.mark.parametrize(("place", "width"), [(0, 1), (500, 1), (0, 1e-4), (900, 1e-3)])
def test_x0_is_polished_at_the_scale_of_the_function(half_width, place, width):
    def well(x):
        return -np.exp(-(((x - place) / width - [0.3, -0.2, 0.1]) ** 2).sum())

    bounds = [(-half_width, half_width)] * 3
    assert eg.minimize(well, bounds, x0=[place] * 3, maxfev=300, rng=0).fun < -1 + 1e-10


@pytest.mark.parametrize("high", [1e3, 1e20])
def test_x0_on_a_wall_finds_a_narrow_well_beside_it(high):
    def well(x):
        return -np.exp(-((x / 0.01 - [0.3, 1, 0.1]) ** 2).sum())

    assert eg.minimize(well, [(0, high)] * 3, x0=[0] * 3, maxfev=300, rng=0).fun < -1 + 1e-10


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("maxfev", [300, 10_000])
def test_a_bound_that_only_guards_against_zero_does_not_matter(maxfev, sign):
    def mean_value(guard):
        values = []
        for seed in range(12):
            rng = np.random.default_rng(seed)
            centre, rotation = sign * rng.uniform(2, 8, 8), np.linalg.qr(rng.normal(size=(8, 8))).Q
            result = eg.minimize(
                lambda x, centre, rotation: rastrigin((x - centre) @ rotation),
                [sorted([sign * guard, sign * 10])] * 8,
                (centre, rotation),
                batched=True,
                maxfev=maxfev,
                rng=seed,
            )
            values.append(result.fun)
        return np.mean(values)

    assert max(mean_value(1e-9), mean_value(-1e-9)) < 1.4 * mean_value(0)


def test_a_tiny_bound_whose_decades_matter_is_searched_by_decades_at_once():
    centre = np.array([1e-7, 1e-5, 1e-2, 3])
    result = eg.minimize(
        lambda x: (np.log(x / centre) ** 2).sum(), [(1e-9, 10)] * 4, maxfev=100, rng=0
    )
    assert_allclose(result.x, centre, rtol=1e-3)


def test_the_bounds_of_a_wide_box_are_reached_exactly():
    result = eg.minimize(lambda x: np.log(x[0] / x[1]), [(1e-7, 3e5)] * 2, maxfev=1000, rng=0)
    assert result.x.tolist() == [1e-7, 3e5]


def test_a_function_that_falls_for_ever_is_no_success():
    result = eg.minimize(lambda x: x[0], [(None, 0)], rng=0)
    assert (result.success, result.status) == (False, 2)


@pytest.mark.parametrize("integers", [3, 6])
def test_integers_that_interact(integers):
    rng = np.random.default_rng(0)
    matrix = np.linalg.qr(rng.normal(size=(6, 6))).Q * np.logspace(0, 1, 6)
    marks = np.arange(6) < integers
    centre = rng.integers(-50, 50, 6) + 0.25 * ~marks
    function = Recorded(lambda x: (((x - centre) @ matrix) ** 2).sum(axis=1))
    result = eg.minimize(function, [(-99.5, 99.5)] * 6, integrality=marks, batched=True, rng=0)
    seen = np.concatenate(function.points)[:, marks]
    assert (seen == seen.round()).all()
    assert_allclose(result.x, centre, atol=1e-7)


def test_integers_at_the_ends_of_their_ranges_and_far_out():
    bounds = [(0, 1), (0, 1), (0.5, 3.9), (1.5, 2.5), (None, None)]
    target = [-5, 5, 9, 0, 12345.2]
    options = {"integrality": True, "x0": [0.4, 0.4, 3.9, 2.4, 0], "maxfev": 4000, "rng": 0}
    result = eg.minimize(lambda x: abs(x - target).sum(), bounds, **options)
    assert result.x.tolist() == [0, 1, 3, 2, 12345]
