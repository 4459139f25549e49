"""Each figure draws the numbers that it says it does."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import euclidean_gas as eg
from euclidean_gas.plot import _step
from support.figures import draw, entries, part

pytestmark = pytest.mark.filterwarnings("error")

WELLS = eg.objectives.DoubleWell()
VIEWS = pytest.mark.parametrize(
    ("d", "dims", "shown"), [(1, None, [0]), (2, None, [0, 1]), (4, (3, 1), [3, 1]), (3, 2, [2])]
)


def gas(d=2, n=40, steps=3, x=None, **fields):
    start = {"n": n} if x is None else {"x": np.outer(x, np.ones(d))}
    swarm = eg.Swarm(eg.GasConfig.euclidean(d=d, **fields), WELLS, seed=7, **start)
    swarm.run(steps)
    return swarm


@VIEWS
def test_the_swarm_stands_on_its_landscape(d, dims, shown):
    swarm = gas(d, position_noise=4)
    ax, alive = draw(eg.plot.swarm, swarm, dims=dims, velocities=0.5), swarm.alive
    points, dead = part(ax, "alive").get_xydata(), part(ax, "dead").get_xydata()
    assert_array_equal(points[:, : len(shown)], swarm.x[alive][:, shown])
    assert_array_equal(dead[:, : len(shown)], swarm.x[~alive][:, shown])
    assert ax.get_xlabel() == f"$x_{{{shown[0]}}}$"
    assert ax.get_xlim()[0] < min(-2, swarm.x[:, shown[0]].min())
    if len(shown) == 1:
        assert_array_equal(points[:, 1], WELLS(swarm.x[alive]))
    assert part(ax, "landscape")


def test_the_landscape_is_the_chosen_slice_and_stays_in_the_box():
    def tilted(x):
        assert (np.abs(x) <= 2).all()
        return x @ [1, 10, 100]

    config = eg.GasConfig.euclidean(d=3)
    ax = draw(eg.plot.landscape, tilted, config, through=[1, 0, 9], dims=1)
    x, height = part(ax, "landscape").get_data()
    assert (x[0], x[-1]) == (-2, 2)
    assert_allclose(height, 201 + 10 * x)
    bands = part(draw(eg.plot.landscape, tilted, config, dims=(2, 0)), "landscape")
    edge = bands.get_paths()[5].vertices @ [100, 1]
    assert_allclose([edge.min(), edge.max()], bands.levels[5:7])


def test_a_trace_is_drawn_at_the_step_asked_for():
    trace = gas().run(10, record="states", every=4)
    for step, k in [(3, 0), (11, 2), (None, 3)]:
        ax = draw(eg.plot.swarm, trace, step=step)
        assert_array_equal(part(ax, "alive").get_xydata(), trace.x[k])


@VIEWS
def test_the_graph_has_an_arrow_for_each_edge_in_its_components_colour(d, dims, shown):
    step = gas(d, n=25, position_noise=3).step()
    quiver = part(draw(eg.plot.cloning_graph, step, dims=dims), "edges")
    points = np.column_stack([step.stages["input"].x[:, shown], step.fitness])[:, :2]
    rows = [np.flatnonzero((points == start).all(axis=1))[0] for start in quiver.XY]
    assert sorted(rows) == list(step.edges[:, 0])
    assert_allclose(quiver.XY + np.column_stack([quiver.U, quiver.V]), points[step.donor[rows]])
    colours, component = quiver.get_facecolors(), step.component[rows]
    assert 1 < component.max() < 10
    assert_array_equal((colours[:, None] == colours).all(axis=2), component[:, None] == component)


def test_an_arrow_to_a_past_donor_ends_where_the_recipient_landed():
    step = gas(collision="copy", donor_history=2, jitter=0).step()
    assert step.donor_frame[step.accepted].any()
    quiver = part(draw(eg.plot.cloning_graph, step), "edges")
    ends = quiver.XY + np.column_stack([quiver.U, quiver.V])
    assert_allclose(np.sort(ends, axis=0), np.sort(step.stages["clone"].x[step.accepted], axis=0))


def test_a_large_graph_is_thinned_and_says_so(monkeypatch):
    monkeypatch.setattr(_step, "MOST_EDGES", 50)
    ax = draw(eg.plot.cloning_graph, gas(n=1000).step())
    assert part(ax, "edges").N == 50
    assert "50 of them are drawn" in ax.get_title()


@VIEWS
def test_a_path_names_every_stage_and_puts_each_force_where_it_was_taken(d, dims, shown):
    step = gas(d).step()
    i = step.edges[0, 0]
    ax = draw(eg.plot.walker_path, step, i, dims=dims)
    phases = np.array([[*s.x[i, shown], *s.v[i, shown]] for s in step.stages.values()])
    assert_array_equal(part(ax, "path").get_xydata(), phases[:, :2])
    names = ", ".join(entry.split(" at ")[0] for entry in entries(ax) if entry != "force")
    assert names == ", ".join(eg.STAGES)
    assert ax.get_title().endswith(f"cloned from {step.donor[i]}")
    if len(shown) == 2:
        forces = part(ax, "forces")
        assert_array_equal(forces.XY, [step.stages[s].x[i, shown] for s in ("clone", "A2")])
        scale = np.column_stack([forces.U, forces.V]) / step.forces[:, i][:, shown]
        assert_allclose(scale, abs(scale[0, 0]))


def test_a_path_shows_the_stage_of_death():
    step = gas(absorption="substep", position_noise=6).step()
    i = np.argmax(step.death_stage)
    (fatal,) = [e for e in entries(draw(eg.plot.walker_path, step, i)) if e.endswith("(died)")]
    assert eg.STAGES[step.death_stage[i]] in fatal


@VIEWS
@pytest.mark.parametrize("walker", [None, 2])
def test_the_cloning_field_shows_the_laws(d, dims, shown, walker):
    laws = eg.WalkerLaws(gas(d, n=5), seed=1)
    marks = part(draw(eg.plot.cloning_field, laws, walker, dims=dims), "walkers")
    values = marks.get_ydata() if len(shown) == 1 else marks.get_array()
    if walker is None:
        assert_array_equal(values, laws.clone_probability.value)
    else:
        assert_array_equal(values, np.delete(laws.cloning_field(walker).value, walker))


@VIEWS
def test_the_mixture_has_the_mass_and_the_mean_of_the_law(d, dims, shown):
    laws = eg.WalkerLaws(gas(d, n=5), seed=1)
    i = np.argmax(laws.clone_probability.value)
    law, ax = laws.cloned_position(i), draw(eg.plot.cloning_mixture, laws, i, dims=dims)
    if len(shown) == 1:
        density, edges, _ = part(ax, "density").get_data()
        edges = [edges]
    else:
        image = part(ax, "density")
        density = image.get_array().data
        edges = [np.linspace(*ends, 201) for ends in np.reshape(image.get_extent(), (2, 2))]
    mass = density * np.prod([line[1] - line[0] for line in edges])
    middles = np.meshgrid(*[(line[1:] + line[:-1]) / 2 for line in edges])
    mean = [(mass * middle).sum() for middle in middles] + law.persistence * law.origin[shown]
    assert mass.sum() == pytest.approx(1 - law.persistence, abs=2e-3)
    assert_allclose(mean, law.mean[shown], atol=2e-3)


def test_a_mixture_without_jitter_shows_its_weights():
    laws = eg.WalkerLaws(gas(n=5, jitter=0), seed=1)
    weights = laws.cloned_position(1).weights
    marks = part(draw(eg.plot.cloning_mixture, laws, 1), "walkers")
    assert_array_equal(marks.get_array(), weights[weights > 0])


@VIEWS
def test_the_death_field_shows_the_laws(d, dims, shown):
    laws = eg.WalkerLaws(gas(d, n=20, position_noise=2.5, high=1.5), samples=100, seed=1)
    v, alive = np.linspace(1, 2, d), laws.state.alive
    ax = draw(eg.plot.death_field, laws, v=v, dims=dims)
    assert_array_equal(part(ax, "walkers").get_array(), laws.death_probability.value[alive])
    mesh = part(ax, "field")
    middle = mesh.get_coordinates()[20:22, 200:202].mean(axis=(0, 1))
    x = laws.state.x[alive].mean(axis=0)
    x[shown] = middle[: len(shown)]
    if len(shown) == 1:
        v[shown] = middle[1]
    assert mesh.get_array()[20, 200] == pytest.approx(laws.death_field(x, v).value)


def test_the_death_field_outlines_a_ball():
    ball = eg.regions.Ball(0, 1.5)
    swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Flat(), n=5, seed=7, valid=ball)
    outline = part(draw(eg.plot.death_field, eg.WalkerLaws(swarm, samples=10)), "region")
    assert_allclose(np.hypot(*np.concatenate(outline.get_segments()).T), 1.5, atol=1e-4)


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize(
    "fields",
    [
        {"n": 1, "velocity_noise": 0, "position_noise": 0},
        {"low": -np.inf, "high": np.inf, "velocity_cap": np.inf, "collision": "donor_group"},
        {"low": -1e300, "high": 1e300, "x": [0.0, 1.0], "steps": 0},
        {"low": 1e6, "high": np.inf, "mass": 1e20, "collision": "copy", "donor_history": 2},
    ],
    ids=["alone", "unbounded", "huge box", "far away"],
)
def test_every_figure_draws_an_unusual_gas(d, fields):
    swarm = gas(d, **fields)
    laws = eg.WalkerLaws(swarm, samples=20, seed=1)
    trace = swarm.run(1, record="full")
    for ax in [
        draw(eg.plot.swarm, swarm),
        draw(eg.plot.landscape, eg.objectives.Flat(), swarm.config),
        draw(eg.plot.cloning_graph, trace[0]),
        draw(eg.plot.walker_path, trace[0], 0),
        draw(eg.plot.cloning_field, laws, 0),
        draw(eg.plot.cloning_mixture, laws, 0),
        draw(eg.plot.death_field, laws),
    ]:
        assert abs(np.mean(ax.get_xlim()) - swarm.x[:, 0].mean()) < 5


@pytest.mark.parametrize("d", [1, 2])
def test_an_extinct_swarm_is_drawn(d):
    swarm = gas(d, n=2, position_noise=500)
    assert len(part(draw(eg.plot.swarm, swarm), "dead").get_xdata()) == 2
    assert "0 edges" in draw(eg.plot.cloning_graph, swarm.step()).get_title()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: eg.plot.swarm(s, dims=(0, 2)), ValueError, "dims must be from 0 to 1, got 2"),
        (lambda s: eg.plot.swarm(s, dims=(1, 1)), ValueError, r"two different ones, got \(1, 1\)"),
        (lambda s: eg.plot.swarm(s, ax=[1]), TypeError, "ax must be one matplotlib Axes"),
        (lambda s: eg.plot.swarm(s.x), TypeError, "source must be an eg.Trace or an eg.Swarm"),
        (lambda s: eg.plot.swarm(s, step=1), ValueError, "step must be 3 for this swarm, got 1"),
        (lambda s: eg.plot.swarm(s.run(2)), eg.NotRecordedError, 'record="states"'),
        (
            lambda s: eg.plot.swarm(s.run(1, record="states"), step=9),
            ValueError,
            r"\[3, 4\]; got 9",
        ),
        (lambda s: eg.plot.summary(s.run(1), "survival"), ValueError, "cloned, .*; got 'survival'"),
        (lambda s: eg.plot.cloning_graph(s), TypeError, r"eg.StepTrace, from swarm.step\(\)"),
        (lambda s: eg.plot.walker_path(s.step(), 40), ValueError, "from 0 to 39, got 40"),
        (lambda s: eg.plot.death_field(s), TypeError, "laws must be an eg.WalkerLaws"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(gas())


def test_without_the_extra_only_drawing_fails_and_gives_the_install_command():
    script = """
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "plotly"]))
import euclidean_gas as eg
from euclidean_gas.report import write_report
trace = eg.Swarm(eg.GasConfig(1), eg.objectives.Flat(), n=2).run(1)
for use in (eg.plot.summary, lambda trace: write_report(trace, "unwritten.html")):
    try:
        use(trace)
    except ImportError as error:
        print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.count('pip install ".[plot]"') == 2
