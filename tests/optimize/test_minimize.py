"""What eg.minimize finds, and the promises that it keeps whatever the function does."""

import random
from zlib import crc32

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import OptimizeResult, rosen_der

import euclidean_gas as eg
from support.minimizing import Recorded, lennard_jones, lennard_jones_gradient, rastrigin, rosen

BOX = [(-4.0, 5.0)] * 4


def test_the_result_is_scipys():
    result = eg.minimize(rosen, BOX, rng=0)
    assert isinstance(result, OptimizeResult)
    assert set(result) == {
        *("x", "fun", "stderr", "maxcv", "success", "status", "message", "nit", "nfev", "njev"),
        *("population", "population_energies"),
    }
    assert (result.stderr, result.maxcv) == (0, 0)
    assert (result.success, result.status, result.njev) == (True, 0, 0)
    assert_allclose(result.x, 1, atol=1e-7)
    assert result.fun == rosen(result.x)


@pytest.mark.parametrize("seed", range(10))
def test_the_default_budget_is_spent_so_a_narrow_well_beside_a_bowl_is_found(seed):
    def well(x):
        return 0.01 * (x**2).sum(axis=0) - 2 * np.exp(-2 * ((x - 3) ** 2).sum(axis=0))

    result = eg.minimize(well, [(-5, 5)] * 3, vectorized=True, rng=seed)
    assert result.nfev == 30_000
    assert result.fun < -1.7


def eggholder(points):
    x, y = points[:, 0], points[:, 1] + 47
    return -y * np.sin(np.sqrt(abs(x / 2 + y))) - x * np.sin(np.sqrt(abs(x - y)))


def schwefel(points):
    return -(points * np.sin(np.sqrt(abs(points)))).mean(axis=1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("function", "bounds", "minimum"),
    [
        (eggholder, [(-512, 512)] * 2, -959.6406627208),
        (schwefel, [(-500, 500)] * 10, -418.9828872724),
        (eg.objectives.Rastrigin(), [(-4, 6)] * 10, 0),
        (eg.objectives.Ackley(), [(-30, 35)] * 10, 0),
    ],
)
def test_the_defaults_find_global_minima(function, bounds, minimum, seed):
    result = eg.minimize(function, bounds, batched=True, rng=seed)
    assert result.fun == pytest.approx(minimum, abs=1e-8)


def test_the_population_holds_other_minima_with_their_values():
    result = eg.minimize(rastrigin, BOX, maxfev=10_000, rng=0)
    assert len(result.population) > 3
    assert_array_equal(result.population[0], result.x)
    assert result.population_energies.tolist() == sorted(map(rastrigin, result.population))


def test_a_smooth_bowl_takes_twenty_evaluations_for_each_variable():
    matrix = np.linalg.qr(np.random.default_rng(0).normal(size=(10, 10))).Q * np.linspace(1, 2, 10)
    result = eg.minimize(
        lambda x: (((x - 1) @ matrix) ** 2).sum(), [(-5, 5)] * 10, maxfev=200, rng=0
    )
    assert result.fun < 1e-9


def test_ripples_in_five_hundred_variables():
    ackley, shift = eg.objectives.Ackley(), np.random.default_rng(1).uniform(-18, 18, 500)
    options = {"batched": True, "maxfev": 100_000, "rng": 0}
    assert eg.minimize(lambda x: ackley(x - shift), [(-30, 30)] * 500, **options).fun < 1e-3


def test_a_population_alone_learns_a_rotated_and_ill_conditioned_shape():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8))).Q
    matrix = rotation * np.logspace(0, 3, 8)

    def ellipsoid(points):
        return (((points - 1) @ matrix) ** 2).sum(axis=1)

    options = {"batched": True, "maxfev": 30_000, "rng": 0}
    assert eg.minimize(ellipsoid, [(-5, 5)] * 8, polish=False, **options).fun < 1e-10


def test_the_polish_follows_a_long_curved_valley():
    assert eg.minimize(eg.objectives.Rosenbrock(), [(0, 1e6)] * 5, jac=False, rng=0).fun < 1e-12


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    sides=st.lists(st.tuples(*[st.floats(allow_nan=False)] * 2), min_size=1, max_size=4),
    pool=st.lists(st.floats(), min_size=1, max_size=9),
    maxfev=st.integers(1, 300),
    batch_size=st.sampled_from([None, 3, 16]),
    extra=st.sampled_from([None, "jac", "constraints", "integrality", "noise"]),
    start=st.sampled_from([None, 0, 1]),
)
def test_any_values_in_any_box_keep_the_promises(sides, pool, maxfev, batch_size, extra, start):
    bounds, rng = np.sort(sides), np.random.default_rng(0)
    assume((bounds[:, 0] < np.inf).all() and (bounds[:, 1] > -np.inf).all())
    if extra == "integrality":
        bounds = np.floor(bounds)

    def pick(x, salt=0):
        return pool[rng.integers(len(pool)) if extra == "noise" else crc32(x, salt) % len(pool)]

    function, jac = Recorded(pick), Recorded(lambda x: rng.choice(pool, len(x)))
    result = eg.minimize(
        function,
        bounds,
        x0=None if start is None else np.nan_to_num(bounds[:, start]),
        jac=extra == "jac" and jac,
        constraints=[{"type": "ineq", "fun": pick, "args": [1]}] * (extra == "constraints"),
        integrality=extra == "integrality",
        maxfev=maxfev,
        batch_size=batch_size,
        rng=0,
    )

    points = np.array(function.points + jac.points)
    assert ((bounds[:, 0] <= points) & (points <= bounds[:, 1]) & np.isfinite(points)).all()
    assert extra != "integrality" or (points == points.round()).all()
    assert result.nfev == len(function.values) <= maxfev
    assert result.njev == len(jac.values)
    assert not result.success or (np.isfinite(result.fun) and result.maxcv == 0)
    if extra not in ("noise", "constraints"):
        best = np.argsort(function.values, kind="stable")[0]
        assert_array_equal(result.fun, function.values[best])
        assert_array_equal(result.x, function.points[best])
        assert result.status == 2 or result.success == np.isfinite(result.fun)


@pytest.mark.parametrize("maxfev", [1, 2, 7, 33, 1000, 1e3])
def test_maxfev_counts_points_and_is_hard(maxfev):
    function = Recorded(rastrigin)
    result = eg.minimize(function, BOX, batched=True, maxfev=maxfev, rng=0)
    assert result.nfev == sum(map(len, function.points)) == maxfev
    assert 0 < result.nit <= len(function.points)


def test_scaling_by_powers_of_two_changes_no_bit_unless_the_box_is_wide():
    units = 2.0 ** np.array([-27, 9, 0, -400])
    plain = eg.minimize(rosen, BOX, maxfev=3000, rng=0)
    bounds = np.array(BOX) * units[:, None]
    scaled = eg.minimize(lambda x: 2.0**-60 * rosen(x / units), bounds, maxfev=3000, rng=0)
    assert_array_equal(scaled.x / units, plain.x)


@pytest.mark.parametrize("gradient", [False, True])
@pytest.mark.parametrize(
    ("factor", "offset", "units", "origin", "tolerance"),
    [
        (1e-18, 0, 1, 0, 1e-9),
        (1e-250, 0, 1, 0, 1e-9),
        (1e250, 0, 1, 0, 1e-9),
        (1, 1e9, 1, 0, 2e-3),
        (1, 0, [1e-9, 1e6, 1, 1], 0, 1e-9),
        (1, 0, 1, 1e9, 1e-5),
    ],
)
def test_units_and_offsets_do_not_matter(factor, offset, units, origin, tolerance, gradient):
    units = np.broadcast_to(units, 4)
    result = eg.minimize(
        lambda x: factor * rosen((x - origin) / units) + offset,
        np.array(BOX) * units[:, None] + origin,
        jac=gradient and (lambda x: factor * rosen_der((x - origin) / units) / units),
        maxfev=4000,
        rng=0,
    )
    assert_allclose((result.x - origin) / units, 1, atol=tolerance)


def test_a_fixed_variable_keeps_its_value():
    function = Recorded(rosen)
    result = eg.minimize(function, [(-2, 2), (1, 1), (0, 3)], maxfev=1000, rng=0)
    assert {x[1] for x in function.points} == {1.0}
    assert_allclose(result.x, 1, atol=1e-8)


def test_a_box_of_one_point_takes_one_evaluation():
    result = eg.minimize(rosen, [(2, 2), (3, 3)])
    assert (result.x.tolist(), result.fun, result.nfev, result.success) == ([2, 3], 101, 1, True)


@pytest.mark.parametrize("jac", [None, lambda x: np.array([1.0, -2.0, 3.0])])
def test_a_corner_is_reached_exactly(jac):
    bounds = [(0.1, 0.7), (-3, 1 / 3), (-1, 5)]
    result = eg.minimize(lambda x: x @ [1, -2, 3], bounds, jac=jac, maxfev=300, rng=0)
    assert result.x.tolist() == [0.1, 1 / 3, -1]


@pytest.mark.parametrize("outside", [np.nan, np.inf, 1e20, 1e308])
def test_a_minimum_on_the_edge_of_a_forbidden_region(outside):
    result = eg.minimize(lambda x: x @ x if x.sum() >= 4 else outside, BOX, maxfev=15_000, rng=0)
    assert_allclose(result.x, 1, atol=1e-3)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nothing_finite_is_no_success(value):
    result = eg.minimize(lambda x: value, BOX, maxfev=500, rng=0)
    assert (result.success, result.status, result.nfev) == (False, 1, 500)


def test_minus_infinity_ends_the_search():
    result = eg.minimize(lambda x: -np.inf if x[0] > 4 else -x[0], BOX, rng=0)
    assert (result.success, result.status, result.fun) == (False, 2, -np.inf)
    assert result.x[0] > 4


def test_single_precision_results_are_polished_to_their_last_bit():
    result = eg.minimize(lambda x: np.float32(1 + rosen(x)), BOX, maxfev=4000, rng=0)
    assert result.fun <= 1 + np.finfo(np.float32).eps


def test_a_function_may_modify_its_argument():
    def spoiling(function):
        def spoil(x):
            answer = function(x)
            x[:] = np.nan
            return answer

        return spoil

    clean = eg.minimize(rosen, BOX, jac=rosen_der, maxfev=500, rng=0)
    spoiled = eg.minimize(spoiling(rosen), BOX, jac=spoiling(rosen_der), maxfev=500, rng=0)
    assert_array_equal(spoiled.x, clean.x)


def test_x0_comes_first_and_is_refined_where_nothing_else_is_finite():
    function = Recorded(lambda x: rosen(x) if abs(x - 1).max() < 1e-3 else np.inf)
    x0 = [1.0003, 0.9998, 1.0001, 1.0]
    result = eg.minimize(function, BOX, x0=x0, maxfev=300, rng=0)
    assert function.points[0].tolist() == x0
    assert result.fun < 1e-15


def test_x0_on_a_wall_descends_from_it():
    result = eg.minimize(eg.objectives.Quadratic(), BOX, x0=[-4, 5, 5, -4], maxfev=40, rng=0)
    assert result.fun < 1e-10


def test_a_gradient_saves_evaluations():
    options = {"bounds": [(-5, 5)] * 20, "x0": np.zeros(20), "maxfev": 500, "rng": 0}
    assert eg.minimize(rosen, jac=rosen_der, **options).fun < 1e-15
    assert eg.minimize(rosen, **options).fun > 1


@pytest.mark.parametrize("seed", range(3))
def test_hops_find_the_best_cluster_of_22_atoms(seed):
    least = -86.809782
    result = eg.minimize(
        lennard_jones,
        [(-2, 2)] * 66,
        jac=lennard_jones_gradient,
        maxfev=15_000,
        callback=lambda intermediate_result: intermediate_result.fun < least + 1e-5,
        rng=seed,
    )
    assert result.fun == pytest.approx(least, abs=1e-5)


@pytest.mark.parametrize("jac", [lambda x: np.full(4, np.nan), lambda x: -rosen_der(x)])
def test_a_useless_gradient_does_not_spoil_the_answer(jac):
    assert eg.minimize(rosen, BOX, jac=jac, maxfev=15_000, rng=0).fun < 1e-10


def test_rng_is_taken_as_numpy_takes_it_and_global_state_is_untouched():
    def best(rng):
        return eg.minimize(rosen, BOX, maxfev=20, rng=rng).fun

    def global_state():
        return random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002

    before, generator = global_state(), np.random.default_rng(5)
    assert best(5) == best(generator) == best(np.random.SeedSequence(5)) == best(np.random.PCG64(5))
    assert len({best(5), best(6), best(generator), best(None), best(None)}) == 5
    assert global_state() == before
