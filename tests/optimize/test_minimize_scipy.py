"""Programs written for SciPy's optimizers."""

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose
from scipy.optimize import Bounds, OptimizeWarning, differential_evolution, rosen, rosen_der

import euclidean_gas as eg
from support.minimizing import assert_same, paired, valley

BOX = [(-4.0, 5.0)] * 2
SHORT = {"maxfev": 300, "rng": 0}


@pytest.mark.parametrize(
    "options",
    [
        {"maxiter": 7},
        {"maxiter": 0},
        {"maxiter": 7, "popsize": 1},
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
    tuning = {"strategy": "rand1bin", "tol": 0.1, "atol": 1, "mutation": 0.5, "init": "sobol"}
    with pytest.warns(OptimizeWarning, match="ignores strategy, tol, .*polish") as caught:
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


def through_scipy(fun=rosen, x0=(0, 0), **keywords):
    keywords = {"bounds": BOX, "options": SHORT, **keywords}
    return scipy.optimize.minimize(fun, x0, method=eg.scipy_method, **keywords)


def test_scipy_method_is_minimize():
    assert_same(through_scipy(), eg.minimize(rosen, BOX, x0=[0, 0], **SHORT))
    clipped = through_scipy(x0=[9, 0], bounds=Bounds(-4, 5), jac=rosen_der)
    assert_same(clipped, eg.minimize(rosen, BOX, x0=[5, 0], jac=rosen_der, **SHORT))
    assert through_scipy(valley, callback=lambda xk: valley(xk) < 0.01).status == 99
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
    with pytest.warns(OptimizeWarning, match="ignores ftol, tol"):
        assert through_scipy(tol=1e-3, options={"ftol": 0, "maxiter": 3}).nit == 3
