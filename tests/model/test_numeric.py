"""Numeric gradients are right to 1%, or say why they cannot be."""

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

import euclidean_gas as eg
from support.oracle import RIPPLE, assert_close, fields_of, make_swarm, ripple, ripple_gradient

POINTS = np.random.default_rng(0).uniform(-1, 1, (500, 2))


def numeric(value):
    return eg.Objective(value, "numeric", batched=True)


def single(values):
    return values.astype(np.float32)


def worst_error(found, expected):
    """The largest error, over the typical length of the gradient."""
    return np.abs(found - expected).max() / np.sqrt((expected**2).sum(axis=1).mean())


@pytest.mark.parametrize("batched", [False, True])
def test_a_numeric_gradient_gives_nearly_the_same_step(batched):
    numeric = eg.Objective(ripple, "numeric", batched=batched)
    found, expected = (make_swarm(d=3, objective=o).step() for o in (numeric, RIPPLE))
    assert_close(fields_of(found), fields_of(expected), tolerance=1e-8)


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("value", "scale", "tolerance"),
    [
        (lambda x: ripple(x).astype(np.float32), 1, 2e-3),
        (lambda x: ripple(x.astype(np.float32)).astype(np.float32), 1, 2e-3),
        (lambda x: ripple(x) + 1e9, 1, 1e-3),
        (lambda x: ripple(x) * 1e200, 1e200, 1e-6),
        (lambda x: ripple(x) * 1e-200, 1e-200, 1e-6),
    ],
    ids=["float32 result", "float32 throughout", "offset", "huge", "tiny"],
)
def test_the_numeric_step_suits_the_results_precision_and_size(batched, value, scale, tolerance):
    x = np.vstack([np.c_[POINTS, POINTS[::-1, 0]][:30] * 2, np.zeros(3)])
    found = eg.Objective(value, "numeric", batched=batched).gradient(x)
    np.testing.assert_allclose(found / scale, ripple_gradient(x), atol=tolerance)


@pytest.mark.parametrize(("center", "unit"), [(1e4, 1), (1e6, 1), (0, 1e-6), (0, 1e6)])
def test_a_numeric_gradient_is_accurate_in_a_remote_small_or_large_box(center, unit):
    objective = eg.Objective(lambda x: ripple((x - center) / unit), "numeric", batched=True)
    box = {"low": center - 2 * unit, "high": center + 2 * unit, "jitter": 0.1 * unit}
    step = make_swarm(state={"n": 30}, objective=objective, mass=unit**-2, **box).step()
    expected = -ripple_gradient((step.stages["clone"].x - center) / unit)
    np.testing.assert_allclose(step.forces[0] / unit, expected, atol=1e-4)


PRECISIONS = {
    "float64": lambda y: np.sin(y).sum(axis=1),
    "float32 result": lambda y: single(np.sin(y).sum(axis=1)),
    "float32 throughout": lambda y: np.sin(single(y)).sum(axis=1),
    "float32 with an offset": lambda y: single(np.sin(y).sum(axis=1) + 1000),
    "mixed": lambda y: (0.99 * np.sin(single(y)).sum(axis=1) + 100) + 0.01 * np.sin(y).sum(axis=1),
    "mixed, with cancellation": lambda y: (
        (0.5 * np.sin(single(y)).sum(axis=1) + 100 - 100) + 0.5 * np.sin(y).sum(axis=1)
    ),
}


BOXES = [(0, 1), (1e5, 1), (1e9, 1), (-1e12, 1), (0, 1e-9), (1, 1e-7), (0, 1e6), (0, [1e-8, 1e3])]
CASES = [(precision, *box) for precision in PRECISIONS for box in BOXES]
# Here the rounded part is constant over many units, and no value hints at the digits that it lost.
CASES.remove(("mixed, with cancellation", 0, 1e6))


@pytest.mark.parametrize(("precision", "center", "unit"), CASES)
def test_the_swarm_and_the_objective_agree_on_the_true_gradient(precision, center, unit):
    unit = np.full(2, unit)
    objective = numeric(lambda x: PRECISIONS[precision]((x - center) / unit))
    config = eg.GasConfig.euclidean(d=2, low=center - 2 * unit, high=center + 2 * unit, jitter=0)
    still = config.replace(h=1e-30, clone_saturation=np.inf)
    x = center + unit * POINTS
    expected = np.cos((x - center) / unit) / unit
    assert worst_error(-eg.Swarm(still, objective, x=x).step().forces[0], expected) < 0.01
    assert worst_error(objective.gradient(x), expected) < 0.01


@pytest.mark.parametrize(
    ("value", "slope", "x"),
    [
        (lambda x: x * x + 1e-6 * np.sin(1e6 * x), lambda x: 2 * x + np.cos(1e6 * x), POINTS),
        (
            lambda x: np.exp(-((1e9 * x) ** 2)),
            lambda x: -2e18 * x * np.exp(-((1e9 * x) ** 2)),
            1e-9 * POINTS,
        ),
        (np.abs, np.sign, np.r_[1e-4 * POINTS[np.abs(POINTS).min(axis=1) > 0.1], [[0, 0]]]),
        (lambda x: 1e6 + np.abs(x), np.sign, POINTS),
        (lambda x: x + (x > 0), np.ones_like, 1e-3 * POINTS),
        (np.log, np.reciprocal, 1e-7 * (2 + POINTS)),
        (lambda x: single(100 + x**4), lambda x: 4 * x**3, np.r_[POINTS, 1e-3 * POINTS, [[0, 0]]]),
        (lambda x: x**3, lambda x: 3 * x * x, np.r_[POINTS, [[0, 0]]]),
    ],
    ids=["ripple", "bump", "kink", "raised kink", "cliff", "barrier", "flat minimum", "saddle"],
)
def test_features_at_other_scales_do_not_mislead_the_differences(value, slope, x):
    with np.errstate(invalid="ignore"):
        found = numeric(lambda x: value(x).sum(axis=1)).gradient(x)
    assert worst_error(found, slope(x)) < 0.01


@pytest.mark.parametrize("convert", [np.asarray, single])
@pytest.mark.parametrize("height", [1, 100])
def test_the_tail_of_a_well_is_no_error(convert, height):
    x = 2 * POINTS
    well = numeric(lambda x: convert(height - np.exp(-30 * (x**2).sum(axis=1))))
    expected = 60 * x * np.exp(-30 * (x**2).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(well.gradient(x), expected, atol=0.01, rtol=0.01)


@pytest.mark.parametrize("constant", [0, 1, 0.1, 1e30])
def test_a_constant_has_no_gradient(constant):
    assert not numeric(lambda x: np.full(len(x), constant)).gradient(POINTS).any()


@pytest.mark.parametrize(
    ("value", "x"),
    [
        (lambda x: single(1e6 + np.sin(x)), POINTS),
        (lambda x: 1e15 + np.sin(x), POINTS),
        (lambda x: single(1e6 + np.sin(x)) + 0.01 * x, POINTS),
        (lambda x: np.sin(single(x) - 1e6), 1e6 + POINTS),
        (lambda x: np.sin(x - 1e16), 1e16 + POINTS),
        (lambda x: np.sin(x) + np.random.default_rng(x.view(np.uint64)[0]).random(x.shape), POINTS),
    ],
    ids=["float32", "float64", "mixed", "float32 input", "remote", "noise"],
)
def test_too_few_digits_are_an_error(value, x):
    with pytest.raises(ValueError, match=r"cannot be found to 1% along axis \d at x = .*digits"):
        numeric(lambda x: value(x).sum(axis=1)).gradient(x)


@pytest.mark.parametrize(
    "rounded",
    [
        lambda y: np.float32(1e6) + single(y) ** 2,
        lambda y: np.float32(1e7) + single(y) ** 2,
        lambda y: 1e15 + y**2 - 1e15,
        lambda y: (100 + y**2).astype(np.float16),
        lambda y: np.round(y**2, 2),
    ],
    ids=["float32", "one stair", "cancelled", "float16", "decimals"],
)
def test_a_slope_that_was_rounded_away_is_an_error_and_not_zero(rounded):
    objective, errors = numeric(lambda x: x[:, 0] ** 2 + rounded(x[:, 1])), []
    # At the last point, the value is the same again a whole reach away.
    for x in [*POINTS[:100], np.array([0.85, 0.4965])]:
        try:
            slope = objective.gradient(x)
        except ValueError as error:
            errors.append(str(error))
        else:
            assert np.linalg.norm(slope - 2 * x) < 0.03 * np.linalg.norm(2 * x)
    assert len(errors) > 20
    assert all("along axis 1" in error and "digits" in error for error in errors)


@pytest.mark.parametrize(
    "rounded",
    [lambda y: np.float32(1e7) + single(0.01 * y), lambda y: 1e17 + 0.3 * y],
    ids=["float32", "float64"],
)
def test_a_stair_that_is_wider_than_the_longest_step_is_found(rounded):
    with pytest.raises(ValueError, match="stairs"):
        numeric(lambda x: rounded(x[:, 0])).gradient([0.5])


def test_a_swarm_finds_a_stair_at_the_far_end_of_its_box():
    objective = numeric(lambda x: np.float32(1e7) + single(0.3 * x[:, 0]))
    with pytest.raises(ValueError, match="stairs"):
        eg.Swarm(eg.GasConfig.euclidean(d=1), objective, x=[0.0]).step()


@pytest.mark.parametrize(
    "level",
    [lambda y: 1e7 + 0 * y, lambda y: 1e6 + np.maximum(abs(y) - 3, 0) ** 2],
    ids=["constant", "flat bottom"],
)
def test_a_large_value_that_is_level_has_no_slope(level):
    assert numeric(lambda x: level(x[:, 0])).gradient([0.5]) == 0


@pytest.mark.parametrize(
    ("term", "slope"),
    [
        (np.zeros_like, np.zeros_like),
        (lambda y: np.maximum(np.abs(y) - 0.5, 0), lambda y: np.sign(y) * (np.abs(y) > 0.5)),
        (lambda y: np.maximum(single(y), 0) + 10, lambda y: y > 0),
        (lambda y: 10.0 * (y > 0.5), np.zeros_like),
        (lambda y: np.where(y > 0.5, y**2, 0), lambda y: 2 * y * (y > 0.5)),
        (lambda y: np.tanh(30 * single(y)) - 1, lambda y: 30 / np.cosh(30 * y) ** 2),
    ],
    ids=["unused", "hinge", "hinge in float32", "cliff", "cut off", "saturated"],
)
@pytest.mark.parametrize("weight", [0, 1])
def test_a_function_that_is_flat_along_an_axis_has_no_slope_there(term, slope, weight):
    found = numeric(lambda x: weight * x[:, 0] ** 2 + term(x[:, 1])).gradient(POINTS)
    expected = np.c_[2 * weight * POINTS[:, 0], slope(POINTS[:, 1])]
    np.testing.assert_allclose(found, expected, atol=0.02, rtol=0.01)


@pytest.mark.parametrize("convert", [np.asarray, single])
def test_an_ordinary_gradient_takes_few_calls_and_each_has_all_rows(convert):
    shapes = []

    def value(x):
        shapes.append(x.shape)
        return convert(ripple(x))

    numeric(value).gradient(np.random.default_rng(0).uniform(-2, 2, (1000, 16)))
    assert set(shapes) == {(1000, 16)}
    assert 2 * 16 + 5 <= len(shapes) < 2 * (2 * 16 + 5)


def test_a_gradient_does_not_depend_on_the_other_rows():
    objective = numeric(PRECISIONS["mixed"])
    assert np.array_equal(objective.gradient(POINTS)[:20], [*map(objective.gradient, POINTS[:20])])


def test_under_substep_absorption_differences_stay_inside_walls_that_move():
    line, walls = np.linspace(-2, 2, 21), np.linspace(2, 1.2, 300)
    table = RegularGridInterpolator((line, line), (line[:, None] - 1.8) ** 2 + line**2)

    def value(x):
        assert x.max() <= walls[swarm.steps_taken]
        return table(x)

    config = eg.GasConfig.euclidean(d=2, absorption="substep")
    swarm = eg.Swarm(config, numeric(value), x=np.r_[2 * POINTS[:99], [[2, -2]]], seed=1)
    assert swarm.run(300, schedule={"high": walls}).status == "completed"


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("is_native", [False, True])
def test_under_substep_absorption_differences_stay_inside_the_region(is_native, batched):
    def entropy(x):
        assert x.sum(axis=-1).max() <= 1
        assert x.min() > 0
        return (x * np.log(x)).sum(axis=-1)

    def simplex(x):
        assert len(x) == 40
        return x.sum(axis=1) <= 1

    valid = eg.regions.Polytope([[1, 1]], [1]) if is_native else simplex
    config = eg.GasConfig.euclidean(d=2, low=0, high=1, absorption="substep")
    x = np.r_[0.3 + 0.2 * POINTS[:38], [[0.5, 0.5], [1e-9, 0.5]]]
    objective = eg.Objective(entropy, "numeric", batched)
    swarm = eg.Swarm(config.replace(clone_saturation=np.inf), objective, x=x, valid=valid, seed=1)
    np.testing.assert_allclose(-swarm.step().forces[0], np.log(x) + 1, atol=1e-4)
    assert swarm.run(30).status == "completed"


def test_differences_do_not_cross_the_seam():
    config = eg.GasConfig.euclidean(d=1, periodic=True, clone_saturation=np.inf)
    table = numeric(lambda x: RegularGridInterpolator([[-2, 2]], np.array([0.0, 4]))(x))
    step = eg.Swarm(config, table, x=[-2, 0, 2 - 1e-9], seed=1).step()
    np.testing.assert_allclose(step.forces[0], -1, rtol=1e-6)


def test_a_corner_with_no_room_is_named():
    config = eg.GasConfig.euclidean(d=2, low=0, high=1, absorption="substep")
    valid = eg.regions.Polytope([[1, 1]], [1])
    with pytest.raises(ValueError, match=r"axis 1 at x = \[1.0, 0.0\].*corners"):
        eg.Swarm(config, numeric(ripple), x=[[1, 0]], valid=valid).step()
