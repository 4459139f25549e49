"""Programs written for SciPy's optimizers."""

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose
from scipy.optimize import Bounds, OptimizeWarning, differential_evolution, rosen, rosen_der

import euclidean_gas as eg
from support.minimizing import Recorded, assert_same, paired, rastrigin, valley

BOX = [(-4.0, 5.0)] * 2
SHORT = {"maxfev": 300, "rng": 0}


@pytest.mark.parametrize(
    "options",
    [
        {"maxiter": 7},
        {"maxiter": 0},
        {"maxiter": 7, "popsize": 1},
        {"maxiter": 4, "init": np.random.default_rng(0).uniform(-4, 5, (7, 2))},
        {"maxiter": 3, "popsize": 20, "bounds": [*BOX, (1, 1)]},
    ],
)
def test_maxiter_and_popsize_give_scipys_evaluations_iterations_and_callbacks(options):
    def counts(optimizer):
        seen = []
        result = optimizer(
            **{"func": rosen, "bounds": BOX, "polish": False, "rng": 0, **options},
            callback=lambda intermediate_result: seen.append(intermediate_result.nit),
        )
        return result.nfev, result.nit, seen

    assert counts(eg.minimize) == counts(differential_evolution)


def test_popsize_alone_has_scipys_maxiter_and_maxfev_limits_both():
    assert eg.minimize(valley, BOX, popsize=3, rng=0).nfev == 1001 * 6
    assert eg.minimize(valley, BOX, maxiter=100, **SHORT).nfev == 300


def test_tuning_keywords_are_ignored_with_one_warning():
    tuning = {"strategy": "rand1bin", "mutation": 0.5, "init": "sobol"}
    with pytest.warns(OptimizeWarning, match="ignores strategy, .*sobol.*polish") as caught:
        result = eg.minimize(valley, BOX, **tuning, updating="deferred", polish=print, **SHORT)
    assert [warning.filename for warning in caught] == [__file__]
    assert_same(result, eg.minimize(valley, BOX, **SHORT))


@pytest.mark.parametrize("returned", [True, 1, [10], np.array([True]), None, 0, [], np.False_])
@pytest.mark.parametrize(
    "form",
    [
        lambda returned: lambda intermediate_result: returned,
        lambda returned: lambda xk, share=0.0: returned,
        lambda returned: lambda *both: both[1] >= 0 and returned,
    ],
)
def test_a_callback_stops_the_search_when_it_stops_scipys(form, returned):
    options = {"callback": form(returned), "maxiter": 3, "rng": 0}
    theirs = differential_evolution(valley, BOX, polish=False, **options)
    ours = eg.minimize(valley, BOX, **options)
    assert (ours.nit, ours.status) == (theirs.nit, 99 if theirs.nit == 1 else 0)


def test_a_callback_keeps_the_data_in_its_default():
    seen = []
    result = eg.minimize(valley, BOX, callback=lambda xk, log=seen: log.append(xk), **SHORT)
    assert len(seen) == result.nit


@pytest.mark.parametrize("d", [2, 3, 10])
@pytest.mark.parametrize(
    ("floor", "options"), [(1, {"tol": 0.01}), (0, {"tol": 0.01}), (0, {"atol": 1e-6})]
)
def test_a_tolerance_ends_the_search_of_a_bowl_about_as_soon_as_scipys(d, floor, options):
    def bowl(x):
        return floor + ((x - 0.3) ** 2).sum()

    ours = eg.minimize(bowl, [(-5, 5)] * d, maxiter=5000, rng=0, **options)
    assert (ours.success, ours.fun) == (True, pytest.approx(floor, abs=1e-12))
    assert "settled" in ours.message
    assert ours.nfev < 2 * differential_evolution(bowl, [(-5, 5)] * d, atol=0.01, rng=0).nfev


@pytest.mark.parametrize("seed", range(5))
def test_a_tolerance_does_not_end_the_search_in_a_ripple(seed):
    options = {"batched": True, "rng": seed, "tol": 0.01}
    result = eg.minimize(lambda x: 1 + rastrigin(x), [(-4, 6)] * 5, **options)
    assert result.fun < 1 + 1e-9
    assert result.nfev < 40_000


def test_tolerances_of_zero_and_noise_above_the_tolerance_spend_the_budget():
    assert eg.minimize(valley, BOX, tol=0, atol=0, maxfev=5000, rng=0).nfev == 5000
    noise = np.random.default_rng(0)
    for deviation, settles in (1, False), (1e-9, True):
        result = eg.minimize(
            lambda x, s: x @ x + s * noise.normal(), BOX, (deviation,), atol=1e-4, rng=0
        )
        assert (result.nfev < 20_000) == settles
        assert result.stderr > 0


@pytest.mark.parametrize("batch_size", [None, 8])
def test_the_points_of_init_are_evaluated_first_and_lead_to_their_well(batch_size):
    well = np.array([3.3, -7.1, 5.5, 10.0])
    function = Recorded(lambda x: 1e-3 * abs(x).sum() - np.exp(-50 * ((x - well) ** 2).sum()))
    init = well + np.random.default_rng(0).normal(0, 0.1, (20, 4))
    options = {"bounds": [(-10, 10)] * 4, "maxfev": 1000, "batch_size": batch_size, "rng": 0}
    assert eg.minimize(function, init=init, **options).fun < 1e-3 * abs(well).sum() - 1
    assert_allclose(function.points[:20], init.clip(-10, 10), rtol=0)
    assert eg.minimize(function, **options).fun > -0.5


def test_a_callback_sees_scipys_iterations_and_a_population_of_evaluated_points():
    seen = []
    eg.minimize(
        valley, BOX, callback=lambda intermediate_result: seen.append(intermediate_result), **SHORT
    )
    assert len(seen) == 300 // 30 - 1
    for result in seen:
        assert result.nfev >= 30 * (result.nit + 1)
        assert result.population.shape == (30, 2)
        assert result.population_energies.tolist() == sorted(map(valley, result.population))
        assert result.population_energies[0] == result.fun


@pytest.mark.parametrize("seed", range(3))
def test_the_usual_early_stops_wait_for_the_global_minimum(seed):
    history = []

    def converged(intermediate_result):
        return np.std(intermediate_result.population_energies) < 1e-6

    def stalled(intermediate_result):
        history.append(intermediate_result.fun)
        return len(history) > 20 and history[-21] - history[-1] < 1e-6

    for callback in converged, stalled:
        result = eg.minimize(rastrigin, [(-4, 6)] * 3, batched=True, callback=callback, rng=seed)
        assert (result.status, result.fun) == (99, pytest.approx(0, abs=1e-6))


def test_workers_override_vectorized():
    def misfit(x):
        return np.sum((x - [0.3, -0.6]) ** 2)

    limit = {"type": "ineq", "fun": lambda x: 1 - x @ x}
    with pytest.warns(OptimizeWarning, match="workers overrides vectorized"):
        result = eg.minimize(misfit, BOX, constraints=limit, vectorized=True, workers=map, **SHORT)
    assert_allclose(result.x, [0.3, -0.6], atol=1e-7)


def through_scipy(fun=rosen, x0=(0, 0), **keywords):
    keywords = {"bounds": BOX, "options": SHORT, **keywords}
    return scipy.optimize.minimize(fun, x0, method=eg.scipy_method, **keywords)


def test_scipy_method_is_minimize():
    assert_same(through_scipy(), eg.minimize(rosen, BOX, x0=[0, 0], **SHORT))
    clipped = through_scipy(x0=[9, 0], bounds=Bounds(-4, 5), jac=rosen_der)
    assert_same(clipped, eg.minimize(rosen, BOX, x0=[5, 0], jac=rosen_der, **SHORT))
    assert_same(through_scipy(bounds=BOX[:1]), through_scipy())
    assert through_scipy(lambda x, c: valley(x - c), args=[1, 2]).x.round(3).tolist() == [2, 3]


@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"workers": 2, "batch_size": 1}])
def test_scipy_method_with_a_paired_gradient(options):
    result = through_scipy(paired, jac=True, options=SHORT | options)
    assert_same(result, eg.minimize(paired, BOX, x0=[0, 0], jac=True, **SHORT))


@pytest.mark.parametrize("bounds", [None, [(None, 3), (0, None)]])
def test_scipy_method_takes_constraints_and_open_bounds(bounds):
    circle = {"type": "eq", "fun": lambda x, radius: x @ x - radius**2, "args": (2,)}
    result = through_scipy(lambda x: 3 * x[0] - 4 * x[1], (1, 1), bounds=bounds, constraints=circle)
    assert result.success
    assert_allclose(result.x, [-1.2, 1.6], atol=1e-3)


def test_scipy_method_says_what_it_ignores():
    with pytest.warns(OptimizeWarning, match="ignores ftol$"):
        assert through_scipy(options={"ftol": 0, "maxiter": 3}).nit == 3


def test_scipy_method_stops_at_its_tolerance():
    result = through_scipy(tol=1e-6, options={"rng": 0})
    assert result.fun < 1e-12
    assert result.nfev < 5000


@pytest.mark.parametrize("method", ["L-BFGS-B", eg.scipy_method])
def test_scipy_method_calls_back_as_scipys_own_methods_do(method):
    def status(callback):
        options = SHORT if callable(method) else {}
        return scipy.optimize.minimize(
            rosen, [0, 0], method=method, callback=callback, options=options
        ).status

    def stop(intermediate_result):
        raise StopIteration

    assert status(lambda xk: True) == status(lambda intermediate_result: True) == 0
    assert status(lambda xk, one=1: xk[one]) == 0
    assert status(stop) == 99
