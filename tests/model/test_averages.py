"""Time averages, and whether their errors are honest."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import euclidean_gas as eg

CONFIG, BOWL = eg.GasConfig.euclidean(d=1), eg.objectives.Quadratic()
pytestmark = pytest.mark.filterwarnings("error")


def average(series, every=1):
    """The time average of a trace that has observed these values."""
    trace = eg.Swarm(CONFIG, BOWL, n=1, seed=0).run(0)
    kept = {"states": {"steps": every * np.arange(1, len(series) + 1)}, "observed": {"z": series}}
    return replace(trace, every=every, recorded=replace(trace.recorded, **kept)).time_average("z")


def filtered(rng, *poles):
    return lfilter([1], np.poly(poles).real, rng.normal(size=(22_000, 200)), axis=0)[2000:]


SERIES = {
    "white": lambda rng: filtered(rng, 0),
    "slow": lambda rng: filtered(rng, 0.98),
    "alternating": lambda rng: filtered(rng, -0.6),
    "ringing": lambda rng: filtered(rng, 0.97 * np.exp(0.2j), 0.97 * np.exp(-0.2j)),
    "weak slow tail": lambda rng: filtered(rng, 0) + 0.04 * filtered(rng, 0.98),
}


@pytest.mark.parametrize("kind", SERIES)
def test_the_error_matches_the_scatter_of_known_series(kind):
    series = SERIES[kind](np.random.default_rng(1))
    found = average(series)
    assert (found.value / found.stderr).std() == pytest.approx(1, abs=0.17)
    naive = found.value / series.std(axis=0) * np.sqrt(len(series))
    assert (naive.std() == pytest.approx(1, abs=0.17)) == (kind == "white")


def test_tau_is_in_steps():
    found = average(filtered(np.random.default_rng(2), 0.8), every=10)
    assert found.tau.mean() == pytest.approx(10 * 1.8 / 0.2, rel=0.03)


@pytest.mark.parametrize("name", ["output_kinetic_energy", "output_position_mean", "right"])
def test_the_error_matches_the_scatter_over_seeds(name):
    observe = {"right": lambda state: np.count_nonzero(state.x > 0)} if name == "right" else None
    runs = eg.ensemble(CONFIG, BOWL, n=8, steps=12_000, every=20, seeds=40, observe=observe)
    found = runs.collect(lambda trace: np.ravel(trace.time_average(name, burn_in=500)))
    value, stderr, tau = found.T
    assert ((value - value.mean()) / stderr).std() == pytest.approx(1, abs=0.33)
    assert tau.min() > 2


def test_a_run_that_is_too_short_says_so():
    trace = eg.Swarm(CONFIG, BOWL, n=8, seed=1).run(300)
    with pytest.warns(eg.ShortRunWarning, match=r"too short .* 200 values"):
        found = trace.time_average("output_position_mean", burn_in=100)
    assert found.value == trace.summary["output_position_mean"][100:].mean()
    assert np.isnan([found.stderr, found.tau]).all()
    with pytest.raises(ValueError, match="leaves no value"):
        trace.time_average("cloned", burn_in=300)
    with pytest.raises(ValueError, match=r"one of cloned, .* got 'energy'"):
        trace.time_average("energy")


def test_a_figure_that_never_changed_has_no_error():
    swarm = eg.Swarm(CONFIG, eg.objectives.DoubleWell(), x=np.full(16, -1.0), seed=2)
    trace = swarm.run(2000, every=10, observe={"right": lambda state: (state.x > 0).mean()})
    for name, value in ("right", 0), ("output_alive", 16):
        with pytest.warns(eg.ShortRunWarning, match=f"{name}' never changed"):
            found = trace.time_average(name)
        np.testing.assert_equal(tuple(found), (value, np.nan, np.nan))


def test_nan_is_left_out_and_counted():
    rng = np.random.default_rng(3)
    series = filtered(rng, 0.9)
    # The gaps come in spells, and take half of the values.
    series[filtered(rng, 0.95) > 0] = np.nan
    found = average(series)
    np.testing.assert_allclose(found.value, np.nanmean(series, axis=0))
    np.testing.assert_array_equal(found.count, np.isfinite(series).sum(axis=0))
    assert (found.value / found.stderr).std() == pytest.approx(1, abs=0.17)
    assert (found.value / np.nanstd(series, axis=0) * np.sqrt(found.count)).std() > 2
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(found)).count, found.count)

    with pytest.warns(eg.ShortRunWarning, match="0 values .* besides 99 that are NaN"):
        nothing = average(np.full(99, np.nan))
    assert (np.isnan(nothing.value), nothing.count) == (True, 0)


@pytest.mark.parametrize("concentration", [0, 0.3, 5])
def test_the_error_of_a_mean_angle_covers_the_truth(concentration):
    ring = eg.GasConfig(200, low=-np.pi, high=np.pi, periodic=True)
    trace = eg.Swarm(ring, eg.objectives.Flat(), n=1, seed=0).run(0)
    angles = np.random.default_rng(4).vonmises(3, concentration, (1500, 200)).repeat(2, axis=0)
    summary = {"step": np.arange(1, 3001), "output_position_mean": angles}
    trace = replace(trace, recorded=replace(trace.recorded, summary=summary))
    found = trace.time_average("output_position_mean")
    if concentration == 0:
        assert np.isinf(found.stderr).mean() > 0.95
        return
    errors = np.abs(np.angle(np.exp(1j * (found.value - 3)))) / found.stderr
    assert np.isfinite(found.stderr).all()
    assert 0.91 < (errors < 2).mean() < 0.99
    assert (errors < 1).mean() < 0.8
