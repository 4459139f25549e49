"""Native objectives against their formulas, and how Python objectives are called."""

import pickle

import numpy as np
import pytest
from scipy.optimize import rosen
from scipy.special import logsumexp
from scipy.stats import norm

import euclidean_gas as eg
from euclidean_gas import objectives
from support.oracle import (
    check_steps,
    make_swarm,
    ripple,
    ripple_gradient,
)

CENTERS = np.array([[1.0, 0.0, -1.0], [-1.0, 0.5, 0.0], [-0.6, 0.4, 0.3]])
WIDTHS, WEIGHTS = np.array([0.7, 0.4, 0.5]), np.array([2.0, 1.0, 1.0])


def ackley(x):
    radial = np.exp(-0.2 * np.sqrt(np.mean(x**2, axis=-1)))
    return 20 + np.e - 20 * radial - np.exp(np.mean(np.cos(2 * np.pi * x), axis=-1))


def mixture(x):
    log_density = norm.logpdf(x[..., None, :], CENTERS, WIDTHS[:, None]).sum(axis=-1)
    return -logsumexp(log_density, b=WEIGHTS / WEIGHTS.sum(), axis=-1)


ANY_DIMENSION = {
    "Quadratic": lambda x: np.sum(x**2, axis=-1) / 2,
    "Flat": lambda x: np.zeros(x.shape[:-1]),
    "DoubleWell": lambda x: np.sum((x**2 - 1) ** 2, axis=-1),
    "Rastrigin": lambda x: np.sum(10 + x**2 - 10 * np.cos(2 * np.pi * x), axis=-1),
    "Ackley": ackley,
    "Rosenbrock": lambda x: rosen(x.T),
    "StyblinskiTang": lambda x: np.sum(x**4 - 16 * x**2 + 5 * x, axis=-1) / 2,
}
NATIVES = [
    pytest.param(getattr(objectives, name)(), formula, d, id=f"{name}-{d}")
    for name, formula in ANY_DIMENSION.items()
    for d in (1 + (name == "Rosenbrock"), 3, 21)
] + [
    pytest.param(objectives.GaussianMixture(CENTERS, WIDTHS, WEIGHTS), mixture, 3, id="mixture"),
    pytest.param(
        objectives.Quadratic(center=CENTERS[0], curvature=WIDTHS),
        lambda x: np.sum(WIDTHS * (x - CENTERS[0]) ** 2, axis=-1) / 2,
        3,
        id="stretched quadratic",
    ),
]


def points(objective, d, n=200):
    return np.random.default_rng(d).uniform(*objective.domain, size=(n, d))


def differences(function, x, step=1e-4):
    """Fourth-order central differences."""

    def central(shift):
        return function(x + shift) - function(x - shift)

    shifts = step * np.eye(x.shape[1])
    return np.column_stack([8 * central(e) - central(2 * e) for e in shifts]) / (12 * step)


@pytest.mark.parametrize(("objective", "formula", "d"), NATIVES)
class TestNative:
    def test_value(self, objective, formula, d):
        x = points(objective, d)
        np.testing.assert_allclose(objective(x), formula(x), rtol=1e-12, atol=1e-12)
        assert objective(x[3].tolist()) == objective(np.asfortranarray(x))[3]
        assert isinstance(objective(x[3]), float)

    def test_gradient(self, objective, formula, d):
        x = points(objective, d)
        expected = differences(formula, x)
        tolerance = 1e-8 * np.abs(expected).max()
        np.testing.assert_allclose(objective.gradient(x), expected, atol=tolerance)
        np.testing.assert_array_equal(objective.gradient(x[3]), objective.gradient(x)[3])

    def test_minimum(self, objective, formula, d):
        x, value = objective.minimum(d)
        low, high = objective.domain
        assert np.all((low <= x) & (x <= high))
        assert value == pytest.approx(formula(x), abs=1e-12)
        assert value <= formula(points(objective, d, 20_000)).min()
        np.testing.assert_allclose(objective.gradient(x), 0, atol=1e-6)

    def test_in_a_swarm_after_pickling(self, objective, formula, d):
        swarm = make_swarm(d=d, objective=pickle.loads(pickle.dumps(objective)))
        assert check_steps(swarm, formula, objective.gradient)


def test_a_mixture_is_accurate_far_from_its_centres():
    objective, x = objectives.GaussianMixture(CENTERS, WIDTHS, WEIGHTS), np.full(3, 1e4)
    assert objective(x) == pytest.approx(mixture(x), rel=1e-13)
    np.testing.assert_allclose(objective.gradient(x), (x - CENTERS[0]) / WIDTHS[0] ** 2)


def test_periodic_terms_are_accurate_at_large_arguments():
    x = 2.0 ** np.arange(10, 50)[:, None] + 0.25
    expected = 2 * x + 20 * np.pi
    np.testing.assert_allclose(objectives.Rastrigin().gradient(x), expected, rtol=1e-15)


@pytest.mark.parametrize(
    ("make", "pattern"),
    [
        (lambda: objectives.Quadratic(center=np.nan), "center"),
        (lambda: objectives.Quadratic(curvature=np.inf), "curvature"),
        (lambda: objectives.Quadratic(center=[0, 0], curvature=[1, 1, 1]), "center|curvature"),
        (lambda: objectives.Quadratic(center=[0, 0])(np.zeros(3)), "3"),
        (lambda: objectives.Quadratic()(np.zeros((2, 0))), r"\bx\b"),
        (lambda: objectives.GaussianMixture(np.zeros((0, 2))), "centers"),
        (lambda: objectives.GaussianMixture(CENTERS, widths=0), "widths"),
        (lambda: objectives.GaussianMixture(CENTERS, widths=[1, 1]), "widths"),
        (lambda: objectives.GaussianMixture(CENTERS, weights=[1, -1, 1]), "weights"),
        (lambda: objectives.GaussianMixture(CENTERS, weights=[0, 0, 0]), "weights"),
        (lambda: objectives.GaussianMixture(CENTERS).minimum(2), "2"),
        (lambda: eg.Objective(3), "value"),
        (lambda: eg.Objective(ripple, "automatic"), "gradient.*numeric"),
    ],
)
def test_bad_objectives_are_refused(make, pattern):
    with pytest.raises((ValueError, TypeError), match=pattern):
        make()


@pytest.mark.parametrize("batched", [False, True])
def test_python_objectives_take_one_point_or_many(batched):
    objective, x = eg.Objective(ripple, ripple_gradient, batched=batched), CENTERS[:2]
    for argument in (x, x[0]):
        np.testing.assert_allclose(objective(argument), ripple(argument), strict=True)
        np.testing.assert_allclose(
            objective.gradient(argument), ripple_gradient(argument), strict=True
        )
    assert check_steps(make_swarm(d=3, objective=objective), ripple, ripple_gradient, steps=2)


def spied(function, calls):
    def spy(x):
        calls.append(x.copy())
        return function(x)

    return spy


@pytest.mark.parametrize("n", [30, 9000])
@pytest.mark.parametrize("absorption", ["terminal", "substep"])
def test_a_batched_step_calls_value_once_and_gradient_twice_with_every_row(n, absorption):
    values, gradients = [], []
    objective = eg.Objective(spied(ripple, values), spied(ripple_gradient, gradients), batched=True)
    swarm = make_swarm(n, objective=objective, absorption=absorption, jitter=1)
    x, alive = swarm.x, swarm.alive
    swarm.run(3)
    assert (np.shape(values), np.shape(gradients)) == ((3, n, 2), (6, n, 2))
    np.testing.assert_array_equal(values[0][alive], x[alive])
    assert set(map(tuple, values[0])) == set(map(tuple, x[alive]))


def test_a_pointwise_value_sees_the_alive_rows_and_no_others():
    values = []
    swarm = make_swarm(objective=eg.Objective(spied(ripple, values), ripple_gradient))
    before = swarm.step().stages["input"]
    np.testing.assert_array_equal(values, before.x[before.alive])
