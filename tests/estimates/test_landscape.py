"""The search for the flattest segment, on landscapes whose constant is known."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

from euclidean_gas import GasConfig, Objective
from euclidean_gas import estimates as est


def estimate(config, gradient, length, **options):
    """Run the search, and check that it stays in the box and returns an admissible segment."""
    low, high = config.bounds

    def guarded(x):
        assert np.all((low <= x) & (x <= high))
        return gradient(x)

    objective = Objective(lambda x: pytest.fail("the value is not needed"), guarded, batched=True)
    found = est.estimate_non_deception(config, objective, length, samples=64, **options)
    guarded(np.array([found.start, found.end]))
    assert math.dist(found.start, found.end) >= length * (1 - 1e-9)
    return found


@pytest.mark.parametrize(("d", "scale"), [(1, 1.0), (2, 1e-9), (5, 1e9), (32, 1.0)])
def test_a_well_is_flattest_through_its_centre_along_its_softest_axis(d, scale):
    curvature = scale * np.arange(1, d + 1) ** 0.5
    found = estimate(GasConfig.euclidean(d=d), lambda x: curvature * (x - 0.3), 1.5)
    assert_allclose(found.estimate, scale**2 * 1.5**2 / 12, rtol=1e-4)
    assert_allclose((found.start + found.end) / 2, 0.3, atol=1e-2)


@pytest.mark.parametrize("length", [4.5, 5.0])
def test_a_length_that_fits_only_across_the_box(length):
    config = GasConfig.euclidean(d=2, low=(-1.5, -2), high=(1.5, 2))
    assert_allclose(estimate(config, np.positive, length).estimate, length**2 / 12, rtol=1e-6)


def test_a_well_outside_the_box_is_flattest_at_the_nearest_wall():
    found = estimate(GasConfig.euclidean(d=2, low=(3, -5), high=(9, 5)), np.positive, 1)
    assert_allclose(found.estimate, 9 + 1 / 12, rtol=1e-6)


def test_a_narrow_flat_valley_and_a_plateau_are_exposed():
    config, across = GasConfig.euclidean(d=3), np.array([1.0, -2.0, 0.5])
    assert estimate(config, lambda x: np.outer(x @ across, across), 2).estimate < 1e-10
    assert estimate(config, np.zeros_like, 2).estimate == 0


def test_the_flattest_segment_may_be_longer_than_asked():
    # The mean of sin² over a length ℓ is at least (1 - |sin ℓ| / ℓ) / 2, least near ℓ = 4.4934.
    found = estimate(GasConfig.euclidean(d=1, low=-8, high=8), np.sin, math.pi)
    assert_allclose(found.estimate, (1 - 0.21723363) / 2, rtol=1e-6)


def test_ripples_on_every_axis_are_flattest_along_one_of_them():
    found = estimate(GasConfig.euclidean(d=10), lambda x: np.sin(2 * np.pi * x), 1)
    assert_allclose(found.estimate, (1 - 0.12837455) / 2, rtol=1e-5)


def test_fine_ripples_do_not_fool_the_quadrature():
    found = estimate(GasConfig.euclidean(d=1), lambda x: np.sin(60 * x), 1.5)
    a, b = sorted([found.start[0], found.end[0]])
    mean = quad(lambda x: math.sin(60 * x) ** 2, a, b, limit=500)[0] / (b - a)
    assert_allclose(found.estimate, mean, rtol=1e-6)
    assert 0.49 < found.estimate < 0.5
    assert found.quadrature_error < 1e-6


def test_the_seed_fixes_the_result():
    config = GasConfig.euclidean(d=2)
    first, again, other = (estimate(config, np.positive, 1, seed=s).start for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
