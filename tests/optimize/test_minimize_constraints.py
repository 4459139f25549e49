"""Constraints, in each of SciPy's forms."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, linprog, milp
from scipy.sparse import csr_array

import euclidean_gas as eg
from support.constrained import PROBLEMS
from support.minimizing import Recorded, assert_same, valley

BOX = [(-4.0, 5.0)] * 2
SHORT = {"maxfev": 500, "rng": 0}


@pytest.mark.parametrize("name", PROBLEMS)
def test_known_minima(name):
    problem = PROBLEMS[name]
    result = eg.minimize(
        problem.value,
        problem.bounds,
        constraints=problem.constraint,
        integrality=problem.integrality,
        callback=lambda xk: problem.is_solved_by(xk, 1e-6),
        rng=0,
    )
    assert problem.is_solved_by(result.x, 1e-6)


@pytest.mark.parametrize("batch_size", [None, 16])
@pytest.mark.parametrize("low", [-np.inf, 1])
def test_shares_are_found_exactly_on_a_small_budget(low, batch_size):
    wanted = np.linspace(0.05, 0.25, 10)
    result = eg.minimize(
        lambda x: ((x - wanted) ** 2).sum(),
        [(0, 1)] * 10,
        constraints=LinearConstraint(np.ones(10), low, 1),
        maxfev=2000,
        batch_size=batch_size,
        rng=0,
    )
    assert result.success
    assert result.maxcv <= (1e-8 if low == 1 else 0)
    assert result.fun == pytest.approx(0.025, abs=1e-8)


@pytest.mark.parametrize("polish", [True, False])
def test_an_equality_and_an_inequality_together(polish):
    constraints = [NonlinearConstraint(lambda x: x @ x, 4, 4), Bounds([-np.inf, -1], np.inf)]
    result = eg.minimize(sum, BOX, constraints=constraints, polish=polish, rng=0)
    assert result.success
    assert_allclose(result.x, [-math.sqrt(3), -1], atol=1e-4)
    assert [part.shape for part in result.constr] == [(1,), (2,)]


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": [LinearConstraint([[1, 0]], ub=0.5)]},
        {"constraints": LinearConstraint(csr_array([[1.0, 0.0]]), ub=0.5)},
        {"constraints": ({"type": "ineq", "fun": lambda x, a: a - x[0], "args": (0.5,)},)},
        {"constraints": NonlinearConstraint(lambda x: x[:1], -np.inf, 0.5), "vectorized": True},
        {"vectorized": True},
        {"fun": lambda x: valley(x.T), "batched": True},
        {"workers": map},
        {"jac": lambda x: 1 / 0},
    ],
)
def test_every_form_gives_the_same_result(options):
    plain = {"fun": valley, "constraints": NonlinearConstraint(lambda x: x[0], -np.inf, 0.5)}
    expected = eg.minimize(bounds=BOX, **plain, **SHORT)
    assert_allclose(expected.x, [0.5, 0.25], atol=1e-7)
    assert_same(eg.minimize(bounds=BOX, **plain | options, **SHORT), expected)


@pytest.mark.parametrize("units", [(1, 1), (1e-6, 1e-9), (1e7, 1e9)])
@pytest.mark.parametrize("as_residual", [False, True])
@pytest.mark.parametrize("high", [100, 1e6])
def test_an_equality_holds_in_any_units(units, as_residual, high):
    units = np.array(units, dtype=float)
    target = 25 * units.prod()
    residual = {"type": "eq", "fun": lambda x: x.prod() - target}
    result = eg.minimize(
        lambda x: (x / units) @ [1, 4],
        np.outer(units, [0, high]),
        constraints=residual if as_residual else NonlinearConstraint(np.prod, target, target),
        maxfev=4000,
        rng=0,
    )
    assert result.success
    assert result.maxcv == abs(result.x.prod() - target) < 1e-9 * target
    assert_allclose(result.x / units, [10, 2.5], rtol=1e-4)


def test_an_equality_that_is_missed_by_little_in_small_units_is_no_success():
    constraint = {"type": "eq", "fun": lambda x: 1e-20 * (x @ x + 1e-3)}
    assert eg.minimize(valley, BOX, constraints=constraint, **SHORT).status == 5


def test_the_units_of_each_constraint_change_no_bit():
    def found(units):
        limits = NonlinearConstraint(lambda x: units * [x @ x - 4, x[0] - 1], [0, -np.inf], 0)
        return eg.minimize(valley, BOX, constraints=limits, maxfev=3000, rng=0).population

    assert_allclose(found(2.0 ** np.array([-200, 90])), found(np.ones(2)), rtol=0)


@pytest.mark.parametrize(
    "constraints",
    [
        {"type": "eq", "fun": lambda n: 0.1 * n[0] + 0.2 * n[1] - 0.3},
        [LinearConstraint([0.1, 0.2], lb=0.3), LinearConstraint([0.1, 0.2], ub=0.3)],
    ],
)
def test_an_equality_among_integers_allows_for_rounding(constraints):
    result = eg.minimize(
        lambda n: (n[0] - 1) ** 2, BOX, constraints=constraints, integrality=True, **SHORT
    )
    assert (result.success, result.x.tolist()) == (True, [1, 1])
    assert 0 < result.maxcv < 1e-15


def test_an_equality_among_fixed_variables_allows_for_rounding():
    constraint = LinearConstraint([1, 1], 0.3, 0.3)
    assert eg.minimize(sum, [(0.1, 0.1), (0.2, 0.2)], constraints=constraint).success


@pytest.mark.parametrize(
    "constraints",
    [
        {"type": "eq", "fun": lambda x: (1e8 + x.sum()) - 1e8 - 3.1},
        {"type": "eq", "fun": lambda x: float(np.float32(x.sum())) - 3.1},
        {"type": "ineq", "fun": lambda x: -((x.sum() - 3.1) ** 2)},
        [LinearConstraint([1, 1], lb=3.1), LinearConstraint([1, 1], ub=3.1)],
    ],
)
def test_a_line_is_followed_however_it_is_written_or_rounded(constraints):
    options = {"constraints": constraints, "polish": False, "maxfev": 2000, "rng": 0}
    result = eg.minimize(lambda x: x @ x, BOX, **options)
    assert (result.success, result.fun) == (True, pytest.approx(3.1**2 / 2, rel=1e-6))


@pytest.mark.parametrize("batch_size", [None, 16])
@pytest.mark.parametrize("seed", range(3))
def test_a_balanced_transport_problem(seed, batch_size):
    rng = np.random.default_rng(seed)
    cost, plan = rng.uniform(5, 12, 12), rng.uniform(0, 20, (3, 4))
    rows = np.vstack([np.kron(np.eye(3), np.ones(4)), -np.kron(np.ones(3), np.eye(4))])
    limits = np.concatenate([plan.sum(axis=1), -plan.sum(axis=0)])
    options = {"maxfev": 3000, "batch_size": batch_size, "rng": seed}
    constraint = LinearConstraint(rows, ub=limits)
    result = eg.minimize(lambda x: cost @ x, [(0, 80)] * 12, constraints=constraint, **options)
    assert result.success
    assert result.fun == pytest.approx(linprog(cost, rows, limits).fun, rel=1e-9)
    assert result.maxcv == max(0, *(rows @ result.x - limits)) < 1e-9


@pytest.mark.parametrize("outside", [lambda x: x @ x - 1, lambda x: 1e6 * np.log(x @ x)])
def test_an_equality_written_as_two_inequalities(outside):
    pair = [{"type": "ineq", "fun": outside}, {"type": "ineq", "fun": lambda x: 1 - x @ x}]
    result = eg.minimize(
        lambda x: x @ [1, 2, 2], [(-2, 2)] * 3, constraints=pair, maxfev=2000, rng=0
    )
    assert (result.success, result.fun) == (True, pytest.approx(-3, abs=1e-9))


def test_two_inequalities_with_a_thin_gap_between_them_are_no_success():
    pair = [LinearConstraint([1, 1], lb=1 + 1e-8), LinearConstraint([1, 1], ub=1)]
    assert eg.minimize(valley, BOX, constraints=pair, maxfev=2000, rng=0).status == 5


@pytest.mark.parametrize(("seed", "unit"), [(10, 1), (11, 1), (12, 1), (13, 1e6), (14, 1e-6)])
def test_generators_that_are_off_or_run_within_a_range(seed, unit):
    rng = np.random.default_rng(seed)
    capacity = rng.uniform(20, 300, 8)
    cost = np.concatenate([rng.uniform(1, 5, 8), rng.uniform(50, 400, 8)])
    bounds, marks = Bounds(0, [*capacity, *[1] * 8]), np.arange(16) >= 8
    demand = 0.6 * capacity.sum()
    constraints = [
        LinearConstraint(np.hstack([np.eye(8), -np.diag(capacity)]), ub=0),
        LinearConstraint(np.hstack([np.eye(8), -np.diag(0.4 * capacity)]), lb=0),
        LinearConstraint(1.0 * ~marks, demand, demand),
    ]
    least = milp(cost, constraints=constraints, integrality=marks, bounds=bounds).fun
    units = np.where(marks, 1, unit)
    result = eg.minimize(
        lambda x: (x / units) @ cost,
        Bounds(0, bounds.ub * units),
        constraints=[LinearConstraint(c.A / units, c.lb, c.ub) for c in constraints],
        integrality=marks,
        batched=True,
        callback=lambda xk: (xk / units) @ cost == pytest.approx(least),
        rng=seed,
    )
    assert result.fun == pytest.approx(least)
    assert result.maxcv < 1e-9


def test_a_boolean_that_can_fail_binds():
    constraint = NonlinearConstraint(lambda x: x[0] > 1, 1, 1)
    result = eg.minimize(lambda x: x @ x, BOX, constraints=constraint, maxfev=4000, rng=0)
    assert result.success
    assert 1 < result.x[0] < 1.001


def test_contradicting_constraints_are_no_success():
    constraints = [LinearConstraint([1, 1], 20, np.inf), LinearConstraint([1, -1], -1, 1)]
    result = eg.minimize(valley, BOX, constraints=constraints, maxfev=3000, rng=0)
    assert (result.success, result.status, result.maxcv) == (False, 5, 10)
    assert "MAXCV = 10" in result.message


def test_a_constraint_that_is_nan_is_not_met():
    constraint = {"type": "ineq", "fun": lambda x: np.nan if x[0] > 0 else 1}
    assert -1e-3 < eg.minimize(valley, BOX, constraints=constraint, rng=0).x[0] <= 0


def test_minus_infinity_outside_the_constraints_does_not_count():
    result = eg.minimize(
        lambda x: -np.inf if x[0] > 2 else valley(x), BOX, constraints=Bounds(ub=1.5), rng=0
    )
    assert result.success
    assert result.fun < 1e-12


def test_a_constant_function_finds_a_feasible_point():
    point = NonlinearConstraint(lambda x: [x @ x, x[0] * x[1]], [5, 2], [5, 2])
    assert eg.minimize(lambda x: 0, BOX, constraints=point, **SHORT).success


@pytest.mark.parametrize("options", [{}, {"batched": True, "batch_size": 8}])
def test_keep_feasible_keeps_the_function_inside(options):
    function = Recorded(lambda x: valley(x.T))
    disc = NonlinearConstraint(lambda x: x @ x, -np.inf, 1, keep_feasible=True)
    result = eg.minimize(function, BOX, constraints=disc, maxfev=8000, rng=0, **options)
    assert all(x @ x <= 1 for x in np.vstack(function.points))
    assert len({points.shape for points in function.points}) == 1
    assert_allclose(result.x, [0.7864, 0.6177], atol=1e-3)


@pytest.mark.parametrize(
    ("constraints", "error", "message"),
    [
        (sum, TypeError, r"constraints\[0\] must be a LinearConstraint"),
        ({"type": "less", "fun": sum}, ValueError, "'eq' or 'ineq'"),
        (LinearConstraint([1, 1, 1], 0, 1), ValueError, "must have 2 columns"),
        (NonlinearConstraint(sum, [0, 0], 1), ValueError, "lb of .* must have 1 or 1 entries"),
        ({"type": "ineq", "fun": lambda x: x[0] > 1}, TypeError, "can never fail"),
        ({"type": "ineq", "fun": lambda x: [x[1], x[0] > 1]}, TypeError, "can never fail"),
        (NonlinearConstraint(lambda x: x > 1, [1, 0], 1), TypeError, "can never fail"),
        (NonlinearConstraint(sum, 2, 1), ValueError, "lb <= ub"),
        (NonlinearConstraint(lambda x: None, 0, 1), TypeError, "must hold real numbers"),
        (NonlinearConstraint(lambda x: x[x > 1], 0, 9), ValueError, "the result of constraints"),
    ],
)
def test_bad_constraints_are_named(constraints, error, message):
    with pytest.raises(error, match=message):
        eg.minimize(valley, BOX, constraints=constraints, rng=0)
