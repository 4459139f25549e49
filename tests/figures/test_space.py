"""Regions, periodic axes, moving walls, densities and animations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence

import euclidean_gas as eg
from support.figures import draw, entries, part

pytestmark = pytest.mark.filterwarnings("error")

CONFIG, WELLS, FLAT = eg.GasConfig.euclidean(d=2), eg.objectives.DoubleWell(), eg.objectives.Flat()
TORUS = CONFIG.replace(periodic=True)
SIMPLEX = eg.regions.Polytope([[-1, 0], [0, -1], [1, 1]], [-1e-9, -1e-9, 1])


def entropy(x):
    assert SIMPLEX(x).all()
    return (x * np.log(x)).sum(axis=1)


ENTROPY = eg.Objective(entropy, lambda x: np.log(x) + 1, batched=True)


def outline(ax):
    return np.concatenate(part(ax, "region").get_segments())


def bars(ax):
    return {bar.get_ylabel(): bar for bar in ax.child_axes if bar.get_label() == "colour bar"}


def test_a_colour_bar_gives_the_levels_of_the_landscape():
    for offset in (0, 1e9):
        ax = draw(eg.plot.landscape, lambda x, offset=offset: x[0] + offset, CONFIG)
        bar = bars(ax)["objective"]
        written = [float(label.get_text()) for label in bar.get_yticklabels()]
        assert_allclose(written, part(ax, "landscape").levels[::2], rtol=0, atol=0.3)
        assert len(set(written)) == 7
    assert not bars(draw(eg.plot.landscape, WELLS, CONFIG, colorbar=False))


@pytest.mark.parametrize("dims", [None, 0])
@pytest.mark.parametrize("valid", [SIMPLEX, lambda x: SIMPLEX(x)], ids=["polytope", "predicate"])
def test_an_objective_is_evaluated_only_inside_its_region(valid, dims):
    swarm = eg.Swarm(CONFIG.replace(absorption="substep"), ENTROPY, n=50, seed=7, valid=valid)
    trace = swarm.run(5, record="states")
    for ax in [
        draw(eg.plot.swarm, swarm, dims=dims),
        draw(eg.plot.swarm, trace, ENTROPY, valid=valid, dims=dims),
        draw(eg.plot.landscape, ENTROPY, CONFIG, valid=valid, through=[0.3, 0.3], dims=dims),
    ]:
        assert part(ax, "landscape")
        assert "outside the region" in entries(ax)
        assert outline(ax)[:, 0].min() == pytest.approx(0, abs=1e-4)
        assert (np.ptp(ax.get_xlim()) < 2) == (valid is SIMPLEX)
    if valid is SIMPLEX:
        assert part(draw(eg.plot.swarm, trace, ENTROPY, dims=dims), "region")
    else:
        with pytest.warns(UserWarning, match="give valid= too") as caught:
            draw(eg.plot.swarm, trace, ENTROPY, dims=dims)
        assert "euclidean_gas" not in caught[0].filename.split("/")


def test_a_ball_is_outlined_across_the_seam_and_sliced_through_the_circular_mean():
    ball = eg.regions.Ball([1.8, 0, 2], 1)
    x = [[1.8, 0, 1.9], [1.8, 0, -1.9]]
    trace = eg.Swarm(TORUS.replace(d=3), WELLS, x=x, valid=ball).run(0, record="states")
    ax = draw(eg.plot.swarm, trace)
    across, up = outline(ax).T
    assert across.min() == -2
    assert_allclose(np.hypot(across % 4 - 1.8, up), 1, atol=1e-4)
    assert entries(ax) == ["outside the region", "periodic"]


def test_edges_go_the_shorter_way_round():
    step = eg.Swarm(TORUS, FLAT, n=100, x=lambda rng, n: rng.uniform(-2, 2, (n, 2)), seed=7).step()
    quiver = part(draw(eg.plot.cloning_graph, step, config=TORUS), "edges")
    change, x = np.column_stack([quiver.U, quiver.V]), step.stages["input"].x
    assert np.abs(change).max() <= 2 < np.abs(np.diff(x[step.edges], axis=1)).max()
    # Each edge leaves its recipient once and reaches its donor once, inside the box.
    for ends, rows in zip((quiver.XY, quiver.XY + change), step.edges.T, strict=True):
        inside = ends[(np.abs(ends) <= 2).all(axis=1)]
        assert_allclose(np.sort(inside, axis=0), np.sort(x[rows], axis=0))


def test_a_path_goes_on_beyond_the_seam():
    step = eg.Swarm(TORUS, FLAT, x=[[1.999, 0]], v=[[1, 0]], seed=7).step()
    path = part(draw(eg.plot.walker_path, step, 0, config=TORUS), "path").get_xydata()
    assert np.ptp(path[:, 0]) < 0.2
    assert_array_equal(path[-1], step.stages["terminal"].x[0])
    assert path[0, 0] == pytest.approx(1.999 - 4)


def test_a_mixture_wraps_around_the_seam():
    swarm = eg.Swarm(TORUS.replace(d=1), WELLS, x=[0, 1.95], alive=[False, True])
    ax = draw(eg.plot.cloning_mixture, eg.WalkerLaws(swarm, seed=1), 0)
    density, edges, _ = part(ax, "density").get_data()
    mass = density * np.diff(edges)
    assert (edges[0], edges[-1]) == (-2, 2)
    # The seam is half a deviation from the donor.
    assert_allclose([mass.sum(), mass[edges[1:] < 0].sum()], [1, 0.30854], atol=1e-5)


def test_the_walls_are_those_of_the_step_drawn():
    swarm = eg.Swarm(CONFIG.replace(d=1), WELLS, n=20, seed=7)
    swarm.run(2)
    trace = swarm.run(3, record="states", schedule={"high": [3, 4, 5]})
    for step, high in [(2, 2), (3, 3), (5, 5)]:
        walls = part(draw(eg.plot.swarm, trace, step=step), "wall").get_segments()
        assert [wall[0, 0] for wall in walls] == [-2, high]


def test_a_large_swarm_is_a_density_with_marginals_on_request():
    x = np.random.default_rng(0).normal([0.5, -0.3], [0.1, 0.3], (20_000, 2))
    swarm = eg.Swarm(CONFIG, WELLS, x=x)
    ax = draw(eg.plot.swarm, swarm, marginals=True)
    mesh = part(ax, "density")
    corners = mesh.get_coordinates()
    mass = mesh.get_array().filled(0) * np.prod(corners[1, 1] - corners[0, 0])
    middles = (corners[1:, 1:] + corners[:-1, :-1]) / 2
    assert mass.sum() == pytest.approx(1)
    assert_allclose(np.tensordot(mass, middles), [0.5, -0.3], atol=0.01)
    marginals = [panel for panel in ax.child_axes if panel.get_label() == "marginal"]
    for panel, width in zip(marginals, (0.1, 0.3), strict=True):
        peak = panel.patches[0].get_data().values.max()
        assert peak == pytest.approx(1 / width / np.sqrt(2 * np.pi), rel=0.08)
    boxes = [panel.get_window_extent() for panel in ax.child_axes]
    assert set(bars(ax)) == {"objective", "density of walkers"}
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)

    assert len(part(draw(eg.plot.swarm, swarm, density=False), "alive").get_xdata()) == 20_000
    (over,) = draw(eg.plot.swarm, swarm, dims=1).child_axes
    density, edges, _ = part(over, "density").get_data()
    assert density @ np.diff(edges**2) / 2 == pytest.approx(-0.3, abs=0.01)


@pytest.mark.parametrize("d", [1, 2])
def test_a_density_is_drawn_of_walkers_in_one_place_or_of_none(d):
    swarm = eg.Swarm(CONFIG.replace(d=d, position_noise=1e4), WELLS, x=np.ones((3, d)), seed=7)
    draw(eg.plot.swarm, swarm, density=True, marginals=True)
    swarm.run(1)
    assert entries(draw(eg.plot.swarm, swarm, density=True, marginals=True)) == ["dead"]


def frames(path):
    with Image.open(path) as gif:
        return [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(gif)]


def test_an_animation_follows_the_walkers(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    config = CONFIG.replace(friction=0, velocity_noise=0, position_noise=0, velocity_cap=np.inf)
    swarm = eg.Swarm(config, FLAT, x=[[-1.5, 0]], v=[[3, 0]])
    trace = swarm.run(20, record="states", store=tmp_path / "run")
    path = eg.plot.animate(trace, "~/new/run.gif", frames=5, fps=5, size=(400, 300))
    assert path == tmp_path / "new" / "run.gif"
    with Image.open(path) as gif:
        assert (gif.size, gif.info["duration"]) == ((400, 300), 200)
    blue = [np.nonzero(frame[..., 2] - frame[..., 0] > 100)[1] for frame in frames(path)]
    assert max(map(np.ptp, blue)) < 12
    strides = np.diff([columns.mean() for columns in blue])
    assert len(strides) == 4
    assert_allclose(strides, strides[0], atol=1.5)
    assert strides[0] > 20


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("density", [False, True])
def test_a_run_that_dies_out_is_animated(tmp_path, d, density):
    swarm = eg.Swarm(CONFIG.replace(d=d), WELLS, n=20, seed=7, valid=eg.regions.Ball(0, 1.5))
    trace = swarm.run(3, record="states", schedule={"position_noise": [0.1, 0.1, 1e6]})
    assert trace.status == "extinct"
    assert len(frames(eg.plot.animate(trace, tmp_path / "run.gif", density=density))) == 4


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"output": "notes.txt"}, ValueError, r"must end in \.gif"),
        ({"fps": 0}, ValueError, "fps must be from"),
        ({"frames": 1}, ValueError, "frames must be at least 2"),
        ({"size": (10, 400)}, ValueError, "size must be from 200"),
        ({"valid": 3}, TypeError, "valid must be callable"),
        ({"trace": eg.Swarm(CONFIG, FLAT, n=2).run(1)}, eg.NotRecordedError, 'record="states"'),
    ],
)
def test_a_bad_animation_writes_nothing(tmp_path, monkeypatch, options, error, message):
    monkeypatch.chdir(tmp_path)
    trace = eg.Swarm(CONFIG, FLAT, n=2).run(1, record="states")
    with pytest.raises(error, match=message):
        eg.plot.animate(**{"trace": trace, "output": "run.gif"} | options)
    assert not list(tmp_path.iterdir())


def test_walkers_stand_on_the_periodic_form_of_the_objective():
    config, bowl = eg.GasConfig.euclidean(d=1, periodic=True), eg.objectives.Quadratic(center=1.5)
    ax = draw(eg.plot.swarm, eg.Swarm(config, bowl, x=[[-1.5], [1.0]]))
    assert part(ax, "alive").get_ydata() == pytest.approx([0.5, 0.125])
