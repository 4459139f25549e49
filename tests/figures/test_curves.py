"""Curves of the summary, of observables and of averages, with their bands."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import euclidean_gas as eg
from support.figures import draw, entries, part

pytestmark = pytest.mark.filterwarnings("error")

CONFIG, WELLS = eg.GasConfig.euclidean(d=2), eg.objectives.DoubleWell()
OBSERVE = {
    "right": lambda state: (state.x[state.alive] > 0.2).mean(axis=0),
    "signed": lambda state: state.x[state.alive, 0].mean(),
    r"_$\oops$": lambda state: np.arange(6.0).reshape(2, 3),
}


def gas():
    return eg.Swarm(CONFIG, WELLS, n=40, seed=7)


@pytest.fixture(scope="module")
def dying():
    config = CONFIG.replace(low=-0.3, high=0.3, position_noise=0.7)
    options = {"steps": 30, "seeds": 12, "every": 4, "observe": OBSERVE}
    return eg.ensemble(config, eg.objectives.Quadratic(), sweep={"n": [1, 2, 4]}, **options)


def edges(ax):
    return np.concatenate([path.vertices[:, 1] for c in ax.collections for path in c.get_paths()])


def test_a_run_has_a_line_and_each_point_of_a_sweep_a_band():
    trace = gas().run(5)
    (line,) = draw(eg.plot.summary, trace, "output_position_mean", dim=1, color="red").lines
    assert_array_equal(line.get_data(), [range(1, 6), trace.summary["output_position_mean"][:, 1]])
    assert line.get_color() == "red"

    def cost(x):
        return x @ x

    cost.__name__ = r"$\cost$"
    sweep = {"objective": [WELLS, eg.Objective(cost, "numeric")]}
    runs = eg.ensemble(trace.config, WELLS, n=8, steps=5, seeds=4, sweep=sweep, workers=1)
    ax, mean = draw(eg.plot.summary, runs, "cloned"), runs.mean("cloned")
    for k, (line, band) in enumerate(zip(ax.lines, ax.collections, strict=True)):
        assert_array_equal(line.get_ydata(), mean.value[k])
        step, edge = band.get_paths()[0].vertices.T
        ends = mean.value[k, 2] + np.array([-2, 2]) * mean.stderr[k, 2]
        assert_allclose(np.sort(edge[step == 3]), ends)
    assert r"\$\cost\$" in entries(ax)[1]


def test_observables_and_schedules_are_drawn_at_their_steps():
    swarm, jitter = gas(), np.geomspace(0.1, 0.01, 10)
    swarm.run(3)
    trace = swarm.run(10, every=4, observe=OBSERVE, schedule={"jitter": jitter})
    (line,) = draw(eg.plot.summary, trace, "right", dim=1).lines
    assert_array_equal(line.get_data(), [[3, 7, 11, 13], trace.observed["right"][:, 1]])
    (line,) = draw(eg.plot.summary, trace, "jitter").lines
    assert_array_equal(line.get_data(), [range(4, 14), jitter])
    for dim in (5, (1, 2)):
        ax = draw(eg.plot.summary, trace, r"_$\oops$", dim=dim)
        assert set(ax.lines[0].get_ydata()) == {5}
        assert ax.get_ylabel().strip() == r"_\$\oops\$[1, 2]"


def test_a_time_average_covers_the_steps_after_the_burn_in():
    trace = gas().run(3000)
    ax = draw(eg.plot.summary, trace, "cloned", burn_in=100)
    mean = trace.time_average("cloned", 100)
    assert_array_equal(part(ax, "time average").get_data(), [[100, 3000], [mean.value] * 2])
    assert_allclose(np.unique(edges(ax)), mean.value + np.array([-2, 2]) * mean.stderr)


def test_an_average_is_drawn_against_its_steps_or_its_sweep(dying):
    mean = dying.mean("right")
    for name in ("right", mean):
        ax = draw(eg.plot.summary, dying, name, dim=1)
        assert entries(ax) == ["n=1", "n=2", "n=4"]
        assert_array_equal(ax.lines[2].get_data(), [dying.kept_steps, mean.value[2, :, 1]])
    alone = draw(eg.plot.summary, dying.survival, limits=(0, 1))
    assert_array_equal([line.get_ydata() for line in alone.lines], dying.survival.value)
    assert 0 <= edges(alone).min() < edges(alone).max() <= 1

    rate = dying.extinction_rate()
    ax = draw(eg.plot.summary, dying, rate)
    assert_array_equal(ax.lines[0].get_data(), [[1, 2, 4], rate.value])
    assert_allclose(edges(ax)[1::2], rate.value + 2 * rate.stderr)
    assert ax.get_xlabel() == "n"


@pytest.mark.parametrize(
    ("name", "most"),
    [("survival", 1), ("revived", 4), ("right", 1), ("input_best_objective", np.inf)],
)
def test_a_band_stays_within_what_its_quantity_can_be(dying, name, most):
    mean = dying.survival if name == "survival" else dying.mean(name)
    assert np.nanmin(mean.value - 2 * mean.stderr) < 0
    ax = draw(eg.plot.summary, dying, name)
    assert 0 <= edges(ax).min() < edges(ax).max() <= most
    # Where the mean shows on a log axis, so does the whole band.
    for line, band in zip(ax.lines, ax.collections, strict=True):
        for path in band.get_paths():
            step, edge = path.vertices.T
            assert (edge[np.isin(step, line.get_xdata()[line.get_ydata() > 0])] > 0).all()


def test_the_band_of_a_signed_quantity_crosses_zero_though_its_mean_does_not():
    x = np.array([-1.0, 0.5, 1.5]).reshape(3, 1, 1) * np.ones(2)
    runs = eg.ensemble(CONFIG, WELLS, x=x, steps=1, seeds=3, observe=OBSERVE)
    mean = runs.mean("signed")
    assert (mean.value > 0).all()
    lowest = edges(draw(eg.plot.summary, runs, "signed")).min()
    assert lowest == pytest.approx((mean.value - 2 * mean.stderr).min())


def test_a_mean_position_breaks_at_the_seam():
    config = CONFIG.replace(periodic=True, position_noise=2)
    trace = eg.Swarm(config, eg.objectives.Flat(), n=1, seed=7).run(300)
    drawn = draw(eg.plot.summary, trace, "output_position_mean").lines[0].get_ydata()
    values = trace.summary["output_position_mean"][:, 0]
    assert np.nanmax(np.abs(np.diff(drawn))) < 2 < np.abs(np.diff(values)).max()
    assert_array_equal(drawn[~np.isnan(drawn)], values)


def test_no_two_points_of_a_long_sweep_look_alike():
    runs = eg.ensemble(CONFIG, WELLS, steps=2, seeds=2, sweep={"n": range(2, 16)})
    lines = draw(eg.plot.summary, runs).lines
    assert draw(eg.plot.summary, runs, ls=":").lines[0].get_linestyle() == ":"
    assert len({(line.get_color(), line.get_linestyle()) for line in lines}) == 14


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: eg.plot.summary(r, "left"), ValueError, "right, signed, .*; got 'left'"),
        (lambda r: eg.plot.summary(r, "right", dim=2), ValueError, "from 0 to 1, got 2"),
        (lambda r: eg.plot.summary(r, "right", dim=(0, 0)), ValueError, r"of shape \(2,\)"),
        (lambda r: eg.plot.summary(r, burn_in=3), TypeError, "burn_in applies to a trace"),
        (lambda r: eg.plot.summary(r, limits=(1, 0)), ValueError, "the least and then the most"),
        (lambda r: eg.plot.summary(r, r.sel(n=1).survival), ValueError, r"sweep's shape \(3,\)"),
        (lambda r: eg.plot.summary(r.trace(0, n=1), r.survival), TypeError, "with its eg.Ensemble"),
    ],
)
def test_bad_arguments_are_named(dying, call, error, message):
    with pytest.raises(error, match=message):
        call(dying)


@pytest.mark.parametrize("count", [7, 60])
@pytest.mark.parametrize("labelled", [False, True])
def test_the_ticks_of_an_axis_that_sets_several_fields_do_not_overlap(count, labelled):
    bath = [{"friction": g, "velocity_noise": g**0.5} for g in np.geomspace(0.01, 10, count)]
    axis = {f"the bath $number {k}": settings for k, settings in enumerate(bath)}
    config, sweep = eg.GasConfig.euclidean(d=1), {"bath": axis if labelled else bath}
    runs = eg.ensemble(config, eg.objectives.Flat(), n=2, steps=1, seeds=2, sweep=sweep)
    ax = eg.plot.summary(runs, runs.mean(len))
    ax.figure.canvas.draw()
    ticks = ax.get_xticklabels()
    boxes = [tick.get_window_extent() for tick in ticks]
    assert len(boxes) >= 7
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))
    assert ticks[0].get_text() == (r"the bath \$number 0" if labelled else "0.01\n0.1")
    assert ax.get_xlabel() == ("bath" if labelled else "bath: friction, velocity_noise")


def test_labels_that_name_their_settings_are_short():
    sweep = {"place": [{"objective.center": [k / 3, 0], "h": 0.1} for k in (1, 2)]}
    runs = eg.ensemble(CONFIG, eg.objectives.Quadratic(), n=2, steps=1, seeds=2, sweep=sweep)
    assert entries(draw(eg.plot.summary, runs))[0] == "objective.center=[0.333333, 0], h=0.1"
    ax = draw(eg.plot.summary, runs, runs.mean(len))
    assert ax.get_xlabel() == "place: objective.center, h"
    assert ax.get_xticklabels()[1].get_text() == "[0.667, 0]\n0.1"


def test_an_entry_of_a_time_average_is_drawn_against_the_sweep(dying):
    with pytest.warns(eg.ShortRunWarning):
        mean = dying.time_average("right")
    (line,) = draw(eg.plot.summary, dying, mean, dim=1).lines
    assert_array_equal(line.get_data(), [[1, 2, 4], mean.value[:, 1]])
    with pytest.raises(ValueError, match="axes that dim picks from"):
        eg.plot.summary(dying, mean)


def test_an_axis_that_dim_picks_from_is_not_taken_for_steps():
    runs = eg.ensemble(CONFIG, WELLS, n=4, steps=2, seeds=3, sweep={"h": [0.02, 0.04, 0.08]})
    mean = runs.time_average("output_position_mean")
    assert mean.value.shape[1] == len(runs.summary["step"])
    (line,) = draw(eg.plot.summary, runs, mean, dim=1).lines
    assert_array_equal(line.get_data(), [[0.02, 0.04, 0.08], mean.value[:, 1]])


def test_an_entry_is_drawn_at_the_points_that_have_it():
    runs = eg.ensemble(CONFIG, WELLS, n=4, steps=3, seeds=2, sweep={"d": [1, 3]})
    ax = draw(eg.plot.summary, runs, "output_position_mean", dim=2)
    assert entries(ax) == ["d=3"]
    assert_array_equal(ax.lines[0].get_ydata(), runs.mean("output_position_mean").value[1, :, 2])
