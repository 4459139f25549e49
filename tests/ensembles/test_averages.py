"""Averages over time and on circles, and errors where no event was seen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import euclidean_gas as eg
from support.ensembles import DEADLY, spread
from support.experiments import BOWL, CONFIG

pytestmark = pytest.mark.filterwarnings("error::euclidean_gas.ShortRunWarning")
FLAT = eg.objectives.Flat()


def test_a_time_average_is_the_mean_of_the_replicas_own():
    options = {"sweep": {"n": [4, 9], "h": [0.02, 0.04]}, "observe": {"spread": spread}}
    runs = eg.ensemble(CONFIG, BOWL, steps=42, every=4, seeds=5, **options)
    for name, first in ("spread", 3), ("cloned", 8), ("output_position_mean", 8):
        own = {**runs.observed, **runs.summary}[name][:, :, :, first:].mean(axis=3)
        found = runs.time_average(name, burn_in=8)
        assert_allclose(found.value, own.mean(axis=2))
        assert_allclose(found.stderr, own.std(axis=2, ddof=1) / np.sqrt(5))
        assert_array_equal(found.count, np.full(found.value.shape, 5))
        assert_allclose(runs.sel(n=9, h=0.02).time_average(name, 8).value, found.value[1, 0])
    with pytest.raises(ValueError, match="burn_in = 42 leaves no value"):
        runs.time_average("spread", burn_in=42)
    with pytest.raises(ValueError, match=r"one of spread, cloned, .* got 'step'"):
        runs.time_average("step")


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_extinct_replicas_count_as_in_a_mean():
    runs = eg.ensemble(DEADLY, BOWL, n=3, steps=30, seeds=50)
    energy, alive = (runs.time_average(f"output_{k}", 10) for k in ("kinetic_energy", "alive"))
    own = np.nanmean(runs.summary["output_kinetic_energy"][:, 10:], axis=1)
    assert energy.value == pytest.approx(np.nanmean(own))
    assert energy.count == (runs.lifetimes > 11).sum() < alive.count == 50
    assert alive.value == pytest.approx(runs.mean("output_alive").value[10:].mean())
    assert energy.extinct == runs.counts["extinct"] > 0


def test_the_error_of_a_time_average_holds_for_short_runs():
    runs = (
        eg.ensemble(CONFIG, BOWL, n=4, steps=40, seeds=range(k, k + 30)) for k in range(0, 3000, 30)
    )
    found = [(each.time_average("output_position_mean"), each.summary) for each in runs]
    z = np.ravel([mean.value / mean.stderr for mean, _ in found])
    naive = [mean.value / s["output_position_mean"].std() * np.sqrt(1200) for mean, s in found]
    assert z.std() == pytest.approx(1, abs=0.17)
    assert np.std(naive) > 3


def test_a_figure_that_saw_no_event_is_not_exact():
    runs = eg.ensemble(CONFIG, BOWL, n=8, steps=20, seeds=10)
    with pytest.warns(eg.ShortRunWarning, match="same time average of 'revived'"):
        revived = runs.time_average("revived")
    assert (revived.value, np.isnan(revived.stderr)) == (0, True)
    assert_allclose(runs.survival[:2], [np.ones(20), np.full(20, 0.1)])

    doomed = eg.ensemble(CONFIG.replace(position_noise=1e6), BOWL, n=1, steps=2, seeds=10)
    assert_allclose(doomed.survival[:2], [[0, 0], [0.1, 0.1]])
    assert doomed.extinction_rate()[:2] == (1, 0.1)


def test_replicas_that_agree_give_no_exact_mean():
    def far(state):
        return state.x[0, 0] > 0.05

    few, many = (
        eg.ensemble(CONFIG, FLAT, x=[[0, 0]], steps=1, seeds=seeds, observe={"far": far})
        for seeds in (10, 5000)
    )
    assert_array_equal(few.mean("far")[:2], [[0, 0], [0, np.nan]])
    assert np.isnan(few.mean(lambda trace: 0.1 * len(trace)).stderr)
    assert many.mean("far").value[1] > 4 * many.mean("far").stderr[1] > 0
    assert few.mean("input_mean_objective").stderr == [0]
    assert_allclose(few.mean("output_alive")[:2], few.survival[:2])


@pytest.mark.parametrize(
    ("start", "stderr"),
    [
        ({"x": np.zeros((1, 2))}, 0),
        ({"n": 1}, np.nan),
        ({"x": np.zeros((10, 1, 2))}, np.nan),
        ({"x": np.zeros((1, 2)), "v": lambda rng, n: np.zeros((n, 2))}, np.nan),
    ],
)
def test_only_a_start_that_all_replicas_share_is_exact(start, stderr):
    observe = {"v": lambda state: state.v[0]}
    runs = eg.ensemble(
        CONFIG, BOWL, **start, steps=2, seeds=10, observe=observe, sweep={"h": [1e-3]}
    )
    assert_array_equal(runs.mean("v").stderr[0, 0], [stderr, stderr])
    assert (runs.mean("v").stderr[0, 1:] > 0).all()


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_an_error_scales_with_its_figure(unit):
    observe = {"x": lambda state: state.x[0, 0] * np.array([1, unit])}
    runs = eg.ensemble(CONFIG, BOWL, n=8, steps=3000, every=5, seeds=3, observe=observe)
    for found in runs.mean("x"), runs.time_average("x"), runs.trace(0).time_average("x"):
        assert_allclose(found.stderr[..., 1], unit * found.stderr[..., 0], equal_nan=False)


ANGLES = {
    "spread": lambda rng, shape: rng.vonmises(3, 0.4, shape),
    "close": lambda rng, shape: rng.vonmises(3, 20, shape),
    "uniform": lambda rng, shape: rng.uniform(-np.pi, np.pi, shape),
    "opposite": lambda rng, shape: (
        rng.vonmises(0, 200, shape) + np.pi * rng.integers(2, size=shape)
    ),
}


@pytest.mark.parametrize("kind", ANGLES)
def test_the_error_of_a_mean_angle_covers_the_truth(kind):
    ring = eg.GasConfig(256, low=-np.pi, high=np.pi, periodic=True, h=1e-6)
    x = ANGLES[kind](np.random.default_rng(1), (400, 1, 256))
    runs = eg.ensemble(ring, FLAT, x=x, steps=2, seeds=400)
    over_time = runs.time_average("output_position_mean")
    at_start = [part[0] for part in runs.mean("output_position_mean")]
    for value, stderr, *_ in over_time, at_start:
        if kind in ("uniform", "opposite"):
            assert np.isinf(stderr).mean() > 0.96
            continue
        errors = np.abs(np.angle(np.exp(1j * (value - 3)))) / stderr
        assert np.isfinite(stderr).mean() > 0.98
        assert 0.92 < (errors < 2).mean() < 0.985
        assert (errors < 1).mean() < 0.8


def test_only_the_periodic_axes_of_a_sweep_are_circles():
    sweep = {"box": [{"d": 1}, {"d": 2, "periodic": [False, True]}, {"d": 1, "periodic": True}]}
    runs = eg.ensemble(CONFIG, eg.objectives.Quadratic(2), n=8, steps=200, seeds=6, sweep=sweep)
    value = runs.time_average("output_position_mean", burn_in=100).value
    plain = runs.summary["output_position_mean"][:, :, 100:].mean(axis=(1, 2))
    assert_allclose(value[:2, 0], plain[:2, 0])
    assert (np.abs([value[1, 1], value[2, 0]]) > 1.9).all()
    assert (np.abs([plain[1, 1], plain[2, 0]]) < 1.5).all()
    assert np.isnan(value[[0, 2], 1]).all()
