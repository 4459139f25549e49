"""The HTML report, read in a real browser."""

import os
import re
import shutil
import tracemalloc

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import euclidean_gas as eg
from euclidean_gas.ensembles import EnsembleError
from euclidean_gas.report import _frames, write_report
from support.figures import draw

WELLS = eg.objectives.DoubleWell()
MARKUP = '</script><img src="missing.png"><b>bold</b> &amp; $title é<!--'


def gas(d=2, n=30, objective=WELLS, **fields):
    return eg.Swarm(eg.GasConfig.euclidean(d=d, **fields), objective, n=n, seed=7)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None and not os.environ.get("CI"):
        pytest.skip("no Chromium was found on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report with the network off. The test fails if the page errs or asks for anything."""
    page = browser.new_page(offline=True, viewport={"width": 1200, "height": 900})
    path, requests, faults = tmp_path / "report.html", [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", faults.append)
    # What the page's own policy blocks is reported here, and never becomes a request.
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))

    def open_report(source, **options):
        page.goto(write_report(source, path, **options).as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []
    assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}


def drawn(page, name, plot="#swarm"):
    """The points of a named trace of the plot."""
    script = "(plot, name) => { const t = plot.data.find(t => t.name === name); return [t.x, t.y] }"
    return np.array(page.locator(plot).evaluate(script, name), float).T


def chart(page, title):
    return page.locator("figure", has_text=title).locator(".js-plotly-plot")


def heights(plot):
    return plot.evaluate("plot => plot.data.map(trace => trace.y)")


def point_at(page, position):
    """The pixel of a position in the plot."""
    return page.locator("#swarm").evaluate(
        """(plot, [x, y]) => {
            const box = plot.getBoundingClientRect(), { xaxis, yaxis } = plot._fullLayout;
            return [box.x + xaxis._offset + xaxis.c2p(x), box.y + yaxis._offset + yaxis.c2p(y)];
        }""",
        position.tolist(),
    )


def test_the_sliders_move_through_steps_and_stages(show):
    trace = gas(position_noise=3).run(6, record="full", every=2)
    page = show(trace)
    expect(page.locator("#step-name")).to_have_text("2")
    page.press("#step", "ArrowRight")
    expect(page.locator("#step-name")).to_have_text("4")
    step = trace[3]
    assert not step.stages["terminal"].alive.all()
    edges = drawn(page, "accepted donor").reshape(-1, 3, 2)[:, :2]
    np.testing.assert_array_equal(edges, step.stages["input"].x[step.edges])
    for name, stage in step.stages.items():
        expect(page.locator("#stage-name")).to_have_text(name)
        np.testing.assert_array_equal(drawn(page, "alive"), stage.x[stage.alive])
        np.testing.assert_array_equal(drawn(page, "dead"), stage.x[~stage.alive])
        page.press("#stage", "ArrowRight")

    page.select_option("#up", "v0")
    phase = np.column_stack([stage.x[:, 0], stage.v[:, 0]])
    np.testing.assert_array_equal(drawn(page, "alive"), phase[stage.alive])
    page.press("#step", "Home")
    np.testing.assert_array_equal(drawn(page, "alive")[:, 0], trace.x[0][:, 0])
    page.click("#play")
    expect(page.locator("#step-name")).to_have_text("6")
    expect(page.locator("#play")).to_have_text("Play")
    np.testing.assert_array_equal(
        heights(chart(page, "Walkers cloned"))[0], trace.summary["cloned"]
    )
    assert "Thinned" not in page.inner_text("body")


def test_hovering_shows_what_a_walker_drew_and_clicking_follows_it(show):
    trace = gas(n=12).run(1, record="full")
    step, page = trace[0], show(trace)
    x = step.stages["input"].x
    for i, verdict in [(step.edges[0, 0], "cloned"), (np.argmin(step.accepted), "stayed")]:
        page.mouse.move(*point_at(page, x[i]))
        lines = page.locator("#swarm .hovertext tspan.line")
        expect(lines.first).to_have_text(f"walker {i}")
        shown = dict(line.split(": ") for line in lines.all_text_contents()[1:])
        assert shown["companion"].startswith(f"{step.companion[i]},")
        assert shown["fitness"].startswith(f"{step.fitness[i]:.4g},")
        assert shown["donor"] == str(step.donor[i])
        assert shown["component"] == str(step.component[i]).replace("-1", "none")
        gate, chance = step.innovations.gate[i], step.accept_probability[i]
        assert re.fullmatch(f"{gate:.4g} [<≥] {chance:.4g}, {verdict}", shown["gate"])

    page.mouse.click(*point_at(page, x[i]))
    expect(page.locator("#pinned")).to_contain_text(f"walker {i}\n")
    np.testing.assert_array_equal(drawn(page, "its companion")[1], x[step.companion[i]])
    np.testing.assert_array_equal(drawn(page, "its donor")[1], x[step.donor[i]])
    for colour in ("cloned", "fitness"):
        page.select_option("#colour", colour)
    page.check("#velocities")
    page.check("#fit")
    expect(page.locator("#swarm .colorbar")).to_contain_text(["objective", "fitness"])


def test_a_large_run_is_thinned_and_says_so(show):
    trace = gas(d=7, n=1100).run(2100, record="states", every=8)
    page = show(trace)
    text = page.inner_text("body")
    for cut in ("1,000 of 1,100 walkers", "of 264 recorded steps", "6 of 7 axes", "of 2,100 steps"):
        assert cut in text
    page.press("#step", "End")
    expect(page.locator("#step-name")).to_have_text("2100")
    expect(page.locator("#stage")).to_be_hidden()
    last = {tuple(row) for row in trace.x[-1][:, :2]}
    assert len({tuple(row) for row in drawn(page, "alive")} & last) == 1000


def test_a_thinned_curve_keeps_its_spikes_and_gaps(show):
    values = np.sin(np.arange(3001.0))
    values[[777, 778, 2001]] = 50, np.inf, -40
    values[1000:1100] = np.nan
    source = iter(values)
    page = show(gas(n=2).run(3000, observe={"spiky": lambda state: next(source)}))
    script = "plot => [plot.data[0].x, plot.data[0].y]"
    steps, shown = np.array(chart(page, "spiky").evaluate(script), float)
    assert len(steps) <= 402
    assert {0, 777, 2001, 3000} <= set(steps)
    np.testing.assert_array_equal(shown, values[steps.astype(int)])
    assert np.isnan(shown).any()


def test_the_curves_of_a_long_sweep_take_less_room_than_the_code_that_draws_them(tmp_path):
    sweep = {"friction": list(range(1, 11))}
    runs = eg.ensemble(eg.GasConfig.euclidean(d=2), WELLS, n=4, steps=2000, seeds=3, sweep=sweep)
    empty = write_report(gas().run(0), tmp_path / "empty.html").stat().st_size
    assert write_report(runs, tmp_path / "sweep.html").stat().st_size - empty < 3e6 < empty


def test_an_ensemble_has_bands_counts_and_a_replica_for_each_point(show):
    config = eg.GasConfig.euclidean(d=1, low=-0.3, high=0.3)
    sweep = {"position_noise": [0.1, 2.0]}
    runs = eg.ensemble(config, WELLS, n=3, steps=12, seeds=6, sweep=sweep, record="states")
    page = show(runs)
    mean = runs.sel(position_noise=0.1).mean("cloned")
    band, line, *_ = heights(chart(page, "Walkers cloned"))
    np.testing.assert_array_equal(line, mean.value)
    np.testing.assert_allclose(band[:12], mean.value + 2 * mean.stderr)
    assert min(band[:-1]) >= 0 > (mean.value - 2 * mean.stderr).min()
    extinct = runs.sel(position_noise=2.0).counts["extinct"]
    assert extinct > 0
    last = page.locator("#replicas tr").last.locator("td")
    expect(last).to_have_text(["position_noise=2.0", str(6 - extinct), str(extinct), "0", "0"])
    expect(page.locator("#fields .changed", has_text="position_noise")).to_contain_text("0.1 | 2.0")
    page.select_option("#run", index=1)
    page.press("#step", "End")
    trace = runs.trace(0, position_noise=2.0)
    np.testing.assert_array_equal(drawn(page, "dead")[:, 0], trace.x[-1][~trace.alive[-1], 0])


def test_users_text_stays_text(show):
    def failing(x):
        raise ValueError(MARKUP)

    sweep = {"objective": [named(lambda x: x @ x), named(failing, "other")]}
    config, flat = eg.GasConfig.euclidean(d=2), eg.objectives.Flat()
    options = {"n": 5, "steps": 3, "seeds": 2, "record": "states", "workers": 1}
    with pytest.warns(RuntimeWarning):
        runs = eg.ensemble(config, flat, potential=flat, sweep=sweep, **options)
    page = show(runs, title=MARKUP)
    assert page.title() == page.inner_text("h1") == MARKUP
    for place in ("#legend", "#run", "#replicas table", "#replicas .note >> nth=0"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    plot = chart(page, "Walkers cloned")
    plot.evaluate("plot => Plotly.Fx.hover(plot, [{ curveNumber: 1, pointNumber: 0 }])")
    expect(plot.locator(".hovertext")).to_contain_text(MARKUP)
    assert page.locator("img, b").count() == 0


def test_a_stored_run_gives_the_page_of_the_same_run_in_memory(show, tmp_path):
    options = {"record": "full", "every": 2, "metadata": {MARKUP: MARKUP, "command_line": "/home"}}
    gas().run(5, store=tmp_path / "run", **options)
    page = show(eg.load(tmp_path / "run"))
    expect(page.locator("#facts > div").last.locator("dt, dd")).to_have_text([MARKUP, MARKUP])
    expect(page.locator("#swarm .hm image")).to_have_count(1)
    in_memory = write_report(gas().run(5, **options), tmp_path / "memory.html")
    assert in_memory.read_bytes() == (tmp_path / "report.html").read_bytes()


def named(function, name=MARKUP):
    function.__name__ = name
    return eg.Objective(function)


def test_a_summary_says_how_to_record_the_walkers(show):
    page = show(gas().run(5))
    expect(page.locator("#walkers")).to_contain_text('record="states"')
    expect(page.locator("#viewer")).to_be_hidden()
    assert page.locator("#fields dt").all_inner_texts() == list(gas().config.to_dict())


@pytest.mark.parametrize(
    ("steps", "fields"),
    [
        (0, {}),
        (50, {"n": 1, "position_noise": 30}),
        (4, {"d": 1, "low": -np.inf, "collision": "copy", "donor_history": 2}),
    ],
    ids=["no steps", "extinct", "past donors"],
)
def test_unusual_runs_open(show, steps, fields):
    trace = gas(**fields).run(steps, record="full")
    page = show(trace)
    page.press("#step", "End")
    expect(page.locator("#step-name")).to_have_text(str(len(trace)))
    expect(page.locator("#facts")).to_contain_text(trace.status)
    assert len(drawn(page, "alive")) + len(drawn(page, "dead")) == trace.x.shape[1]


def test_the_page_stays_small_and_leaves_nothing_cached_in_the_trace(tmp_path, monkeypatch):
    monkeypatch.setattr(_frames, "PAGE_BYTES", 1e6)
    empty = write_report(gas().run(0), tmp_path / "empty.html").stat().st_size
    trace = gas(n=5000).run(30, record="full")
    tracemalloc.start()
    size = write_report(trace, tmp_path / "new" / "full.html").stat().st_size
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.5e6 < size - empty < 1.8e6
    assert kept < 1e6


def test_an_ensemble_that_failed_entirely_has_a_page(show, tmp_path):
    def failing(x):
        raise ValueError("no value here")

    config, objective = eg.GasConfig.euclidean(d=2), eg.Objective(failing, "numeric")
    options = {"n": 3, "steps": 3, "seeds": 22, "record": "full", "workers": 1}
    with pytest.raises(EnsembleError):
        eg.ensemble(config, objective, store=tmp_path / "runs", **options)
    page = show(eg.load(tmp_path / "runs"))
    expect(page.locator("#replicas")).to_contain_text("seed=0 failed with ValueError: no value")
    expect(page.locator("#replicas")).to_contain_text("2 more failed")


def test_a_wrong_source_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(TypeError, match=r"source must be an eg\.Trace or an eg\.Ensemble, got <Sw"):
        write_report(gas(), tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_a_region_is_outlined_and_the_objective_stays_inside_it(show):
    def inside(x):
        return (x**2).sum(axis=1) < 1

    def barrier(x):
        assert inside(x).all()
        return -np.log(1 - (x**2).sum(axis=1))

    config, objective = eg.GasConfig.euclidean(d=2), eg.Objective(barrier, batched=True)
    swarm = eg.Swarm(config, objective, potential=WELLS, n=20, seed=7, valid=inside)
    trace = swarm.run(2, record="states")
    page = show(trace, objective=objective, valid=inside)
    np.testing.assert_allclose(np.hypot(*drawn(page, "region")[:-1].T), 1, atol=1e-4)
    expect(page.locator("#swarm .colorbar")).to_contain_text("objective")
    expect(page.locator("#facts")).to_contain_text("inside")
    with pytest.warns(UserWarning, match="give valid= too"):
        page = show(trace, objective=objective)
    expect(page.locator("#ground-note")).to_contain_text("is not drawn")


def test_arrows_stop_at_a_seam_and_walls_follow_their_schedule(show):
    config = eg.GasConfig.euclidean(d=2, periodic=True)
    x = np.random.default_rng(0).uniform(-2, 2, (100, 2))
    swarm = eg.Swarm(config, eg.objectives.Flat(), x=x, seed=7)
    trace = swarm.run(2, record="full", schedule={"high": [2, 3]})
    page = show(trace)
    pieces = drawn(page, "accepted donor").reshape(-1, 3, 2)[:, :2]
    direct = np.abs(np.diff(x[trace[0].edges], axis=1))
    assert len(pieces) > len(direct)
    assert np.abs(pieces).max() == pytest.approx(2)
    shorter = np.minimum(direct, 4 - direct)
    np.testing.assert_allclose(np.abs(np.diff(pieces, axis=1)).sum(axis=0), shorter.sum(axis=0))
    page.press("#step", "End")
    walls = page.locator("#swarm").evaluate("plot => plot.layout.shapes")
    assert {(wall["x0"], wall["line"]["dash"]) for wall in walls} == {(-2, "dash"), (3, "dash")}


def test_observables_and_the_schedule_have_charts_in_the_colours_of_eg_plot(show):
    observe = {MARKUP: lambda state: state.x[0], "row": lambda state: np.arange(9.0)}
    options = {"every": 2, "observe": observe, "schedule": {"jitter": np.linspace(0.5, 0.1, 5)}}
    config = eg.GasConfig.euclidean(d=2)
    runs = eg.ensemble(config, WELLS, n=5, steps=5, seeds=3, sweep={"d": [1, 2]}, **options)
    page = show(runs)
    expect(page.locator("h3").first).to_have_text(f"{MARKUP}[0]")
    assert page.locator("img, b").count() == 0
    _, line = heights(chart(page, f"{MARKUP}[1]"))
    np.testing.assert_array_equal(line, runs.mean(MARKUP).value[1, :, 1])
    np.testing.assert_array_equal(heights(chart(page, "jitter")), [runs.schedule["jitter"]])
    expect(page.locator("#fields")).to_contain_text("scheduled, 0.5 to 0.1")
    expect(page.locator("#curves")).to_contain_text("the first 4 of 9 entries of row")

    plot = chart(page, "Walkers cloned")
    colours = plot.evaluate("plot => plot.data.flatMap(trace => trace.line?.color ?? [])")
    assert colours == [line.get_color() for line in draw(eg.plot.summary, runs, "cloned").lines]
    plot.hover()
    toolbar, curves = (plot.locator(name).bounding_box() for name in (".modebar", ".nsewdrag"))
    assert toolbar["y"] + toolbar["height"] <= curves["y"]


def test_a_page_makes_few_of_an_ensembles_replicas(tmp_path, monkeypatch):
    runs = eg.ensemble(eg.GasConfig(1), WELLS, n=2, steps=2, seeds=20_000, record="states")
    made, make = [], eg.Replica.__init__
    monkeypatch.setattr(eg.Replica, "__init__", lambda *given: made.append(make(*given)))
    assert "20,000 completed" in write_report(runs, tmp_path / "many.html").read_text("utf-8")
    assert 0 < len(made) < 500
