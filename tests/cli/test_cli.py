"""The command, called in this process: experiment files, summaries and mistakes."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import euclidean_gas as eg
from euclidean_gas.cli import main
from support.experiments import BOWL, CONFIG, EXAMPLES, FILE, PYTHON, PYTHON_BOWL

MODEL = """
import os
import euclidean_gas as eg
calls = 0
def value(x):
    global calls
    calls += 1
    if calls > 100 and "BREAK" in os.environ:
        raise ZeroDivisionError("broken")
    return x @ x
def slope(x):
    return 2 * x
def loud(x):
    print("measuring")
    return (x * x).sum(axis=1)
whole = eg.Objective(value, slope)
def inside(x):
    return x[:, 0] < 0.5
def eager(reward_score, diversity_score):
    return 2.0**reward_score
def right(state):
    return (state.x[state.alive] > 0).mean(axis=0)
def is_right(x, v):
    return x[:, 0] > 0
def parent(step):
    return step.parent
mean_right = eg.observables.Mean(is_right)
def rows(x):
    return (x * x).sum(axis=1) + 0 * calls
def centred(x):
    return x - x.mean(axis=0)
def cloud(rng, n):
    return rng.normal(0, 0.2, (n, 2))
def noisy(x):
    return x @ x + os.urandom(1)[0] / 1e6
def threads():
    from concurrent.futures import ThreadPoolExecutor
    return ThreadPoolExecutor(2, initializer=lambda: os.makedirs("used", exist_ok=True))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("physics.py").write_text(MODEL)
    yield
    sys.modules.pop("physics", None)


@pytest.fixture
def command(capsys):
    def call(*arguments, file=None, code=0):
        if file is not None:
            Path("e.toml").write_bytes(file.encode() if isinstance(file, str) else file)
        found = main([*map(str, arguments)])
        printed = capsys.readouterr()
        assert found == code, printed
        return printed

    return call


@pytest.fixture
def run(command):
    def call(file, *options, code=0):
        out = command("run", "e.toml", "--json", *options, file=file, code=code).out
        return json.loads(out, parse_constant=pytest.fail)

    return call


def best(config=CONFIG, objective=BOWL, steps=10, seed=7, **start):
    swarm = eg.Swarm(config, objective, seed=seed, **start or {"n": 20})
    swarm.run(steps)
    return swarm.best.value


def test_the_example_is_the_library_run(command):
    out = command("run", EXAMPLES / "quadratic.toml", "--store", "s").out
    trace = eg.Swarm(CONFIG, BOWL, n=1000, seed=7).run(200, record="states", every=10)
    assert out.startswith("Completed 200 steps of 1,000 walkers")
    assert f"Best value {trace.best.value:.6g}" in out
    stored = xr.open_zarr("s").x
    assert stored.dims == ("step", "walker", "dim")
    assert_array_equal(stored, trace.x)


def test_the_sweep_example_is_the_library_ensemble(command):
    result = json.loads(command("run", EXAMPLES / "sweep.toml", "--json").out)
    config, bowl = CONFIG.replace(low=-0.1, high=0.1), eg.objectives.Quadratic(curvature=[1, 4])
    runs, point = eg.ensemble(config, bowl, n=4, steps=200, seeds=32), result["points"][0]
    assert point["labels"] == {"walkers": 4, "box": "low=-0.1, high=0.1"}
    assert point["counts"] == runs.counts
    assert point["counts"]["extinct"] > 0
    for key, values in runs.mean("output_alive")._asdict().items():
        assert_allclose(point["last_step"]["output_alive"][key], values[-1])
    out = command("run", EXAMPLES / "sweep.toml").out
    assert f"{result['counts']['extinct']} extinct" in out
    assert "±" in out


@pytest.mark.parametrize(
    "file",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.upper(),
        FILE.replace("= 20", "= 2e1").replace("d = 2", "d = 2.0"),
        'objective = "quadratic"\n' + FILE.partition("[objective]")[0],
    ],
)
def test_spellings_of_one_experiment(run, file):
    assert run(file)["best"]["value"] == best()


def test_an_objective_may_have_its_class_name(run):
    assert run(FILE.replace("quadratic", "DoubleWell"))["objective"] == "DoubleWell()"


def test_a_drawn_seed_repeats_the_run(run):
    result = run(FILE.replace("seed = 7", ""))
    assert result["seed"] < 2**53
    assert result["best"]["value"] == best(seed=result["seed"])


def test_starts_are_found_beside_the_file(command):
    x = np.asfortranarray(np.random.default_rng(0).uniform(-1, 1, (5, 2)), np.float32)
    alive = [1, 1, 0, 1, 1]
    Path("in/data").mkdir(parents=True)
    np.save("in/data/x.npy", x)
    np.savez("in/plain.npz", x)
    np.savez("in/all.npz", X=x, v=-x, alive=alive)
    for name, more in {
        r"data\x.npy": {},
        "plain.npz": {},
        "all.npz": {"v": -x, "alive": alive},
    }.items():
        Path("in/e.toml").write_text(FILE.replace("walkers = 20", f"start = '{name}'"))
        result = json.loads(command("run", "in/e.toml", "--json").out)
        assert result["best"]["value"] == best(x=x, **more)


def test_a_store_is_a_start_for_another_seed(run):
    run('record = "states"\n' + FILE, "--store", "s")
    file = FILE.replace("walkers = 20", 'start = "s"')
    assert "noise would repeat" in run(file, code=2)["error"]
    last = eg.load("s")
    expected = best(seed=8, x=last.x[-1], v=last.v[-1], alive=last.alive[-1])
    assert run(file.replace("seed = 7", "seed = 8"))["best"]["value"] == expected


def test_python_objectives(run):
    expected = best(objective=PYTHON_BOWL)
    assert run(PYTHON)["best"]["value"] == expected
    assert run(FILE.replace("quadratic", "physics:whole"))["best"]["value"] == expected
    assert run(PYTHON.replace("seed = 7", "seeds = [7]"))["points"][0]["best_value"] == expected
    loud = FILE.replace('"quadratic"', '"physics:loud"\nbatched = true\n[potential]\nname = "flat"')
    expected = best(objective=PYTHON_BOWL, n=20, potential=eg.objectives.Flat())
    assert run(loud)["best"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize("seeds", ["seed = 7", "seeds = 2"])
def test_extinction_and_no_steps_succeed(command, run, seeds):
    file = FILE.replace("seed = 7", seeds)
    dying = file.replace("d = 2", "d = 2\nlow = -1e-4\nhigh = 1e-4\nvelocity_cap = inf")
    assert run(dying)["config"]["velocity_cap"] == "inf"
    assert ("Died out" if seeds == "seed = 7" else "2 extinct") in command("run", "e.toml").out
    assert "0 steps" in command("run", "e.toml", file=file.replace("= 10", "= 0")).out


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("walkers", "walker", "'walker' is not a key (did you mean walkers?); the keys are seed,"),
        ("walkers = 20", "walkers = 2.5", "walkers must be an integer, got 2.5"),
        ("walkers = 20", "", "give either walkers"),
        ("steps = 10", "", "steps is missing"),
        ("steps = 10", "steps = 10\nSTEPS = 3", "steps is given twice"),
        ("steps = 10", "steps = 1,000", "line 3"),
        ("steps = 10", 'steps = 1\nrecord = "all"', 'record must be "summary", "states" or "full"'),
        ("seed = 7", "seed = 7\nseeds = 2", "seed and seeds are both given"),
        ("seed = 7", "seeds = [1, 1]", "seeds must have distinct values"),
        ("seed = 7", "h = 0.1", "h belongs in the table [gas]"),
        ("d = 2", "", "[gas] d is missing"),
        ("d = 2", "d = 300", "[gas] d must be an integer from 1 to 256"),
        ("d = 2", "d = 2\nh = -1", "[gas] h must be positive"),
        ("d = 2", 'd = 2\nh = "0.1"', "[gas] h must"),
        ("d = 2", "d = 2\njiter = 1", "[gas] 'jiter' is not a key (did you mean jitter?)"),
        ("d = 2", "d = 2\nevery = 1", "[gas] every belongs at the top"),
        ("d = 2", 'd = 2\ncollision = "soft"', "donor_group"),
        ('"quadratic"', '"bowl"', '[objective] name must be "module:name" or one of quadratic,'),
        ('"quadratic"', '"quadratic"\ncentre = 1', "did you mean center?"),
        ('"quadratic"', '"quadratic"\ncenter = [1, 2, 3]', "[objective] center"),
        ('"quadratic"', '"gaussian_mixture"', "[objective] centers is missing"),
        ('"quadratic"', '"absent:f"', "[objective] name = 'absent:f' cannot be imported"),
        ('"quadratic"', '"physics:calls"', "must be a function or an eg.Objective, got 0"),
        ('"quadratic"', '"physics:value"', "[objective] gradient is missing"),
        ('"quadratic"', '"physics:whole"\nbatched = true', "batched must be left out"),
        ("[gas]", "[sweep]\nh = 1\n[gas]", "[sweep] h must be a list"),
        ("[gas]", "[sweep]\nhh = [1]\n[gas]", "[sweep] 'hh' is not a key"),
        ("[gas]", "[sweep]\nh = [1, 0]\n[gas]", "[sweep] at h=0: h must be positive"),
        ("walkers = 20", 'start = "absent.npy"', "start = 'absent.npy': "),
        ("walkers = 20", 'start = "physics.py"', "does not hold NumPy arrays"),
        ("walkers = 20", 'start = "pickled.npy"', "does not hold NumPy arrays"),
        ("walkers = 20", 'start = "far.npy"', "box"),
        ("walkers = 20", 'start = "other.npz"', "must be x, and perhaps v and alive; got pos"),
        ("walkers = 20", r'start = "C:\Users\x.npy"', "write a path with /"),
        ("walkers = 20", r'start = "data\new.npy"', "write the path with /"),
        ("walkers = 20", 'start = "physics:cloud"', "walkers is missing"),
        ("[gas]", 'fitness = "physics:absent"\n[gas]', "cannot be imported"),
        ("[gas]", '[valid]\nname = "disc"\n[gas]', "one of ball, polytope"),
        ("[gas]", '[valid]\nname = "ball"\ncenter = [0, 0, 0]\n[gas]', "center has 3 entries"),
        ("[gas]", "[schedule]\njitter = [0.1]\n[gas]", "jitter"),
        ("[gas]", "[schedule]\nh = { linear = [1, -1] }\n[gas]", "h must be positive"),
        ("[gas]", "[schedule]\njitter = { geometric = [1, 0] }\n[gas]", "through zero"),
        ("[gas]", "[observe]\nright = 3\n[gas]", 'right must be "module:name"'),
    ],
)
def test_a_mistake_gets_one_line(command, old, new, words):
    np.save("far.npy", [[0, 9]])
    np.save("pickled.npy", np.array([{}]))
    np.savez("other.npz", pos=[[0, 0]])
    out, err = command("run", "e.toml", "--store", "s", file=FILE.replace(old, new), code=2)
    assert (out, err.count("\n")) == ("", 1)
    assert err.startswith("euclidean-gas: e.toml: ")
    assert words in err
    assert not Path("s").exists()


@pytest.mark.parametrize("seeds", ["seed = 7", "seeds = [7]"])
@pytest.mark.parametrize("region", ['"ball"\nradius = 0.5', '"physics:inside"'])
def test_the_open_swarm_is_the_library_run(run, command, monkeypatch, seeds, region):
    file = 'start = "physics:cloud"\nfitness = "physics:eager"\n' + PYTHON.replace(
        "seed = 7", seeds
    )
    file = file.replace("d = 2", "d = 2\nperiodic = [false, true]")
    file += f"""
[valid]
name = {region}
[schedule]
jitter = {{ geometric = [0.1, 0.01] }}
friction = {{ linear = [1, 4] }}
h = {[0.01, 0.02] * 5}
[observe]
right = "physics:right"
"""
    monkeypatch.setenv("BREAK", "1")
    run(file, "--store", "s", code=1)
    monkeypatch.delenv("BREAK")
    command("resume", "s")

    physics = sys.modules["physics"]
    valid = physics.inside if ":" in region else eg.regions.Ball(0, 0.5)
    own = {"x": physics.cloud, "valid": valid, "fitness": physics.eager}
    swarm = eg.Swarm(CONFIG.replace(periodic=[False, True]), physics.whole, n=20, seed=7, **own)
    schedule = {"jitter": np.geomspace(0.1, 0.01, 10), "friction": np.linspace(1, 4, 10)}
    schedule["h"] = [0.01, 0.02] * 5
    expected = swarm.run(10, schedule=schedule, observe={"right": physics.right})
    stored = eg.load("s") if seeds == "seed = 7" else eg.load("s").trace(7)
    assert stored.best.value == expected.best.value
    assert_array_equal(stored.observed["right"], expected.observed["right"])


def test_a_noisy_function_goes_on_without_verifying(run):
    file = PYTHON.replace(":value", ":noisy")
    run(file.replace("seed = 7", "seeds = 2"), "--store", "s")
    more = file.replace("seed = 7", "seeds = 3")
    assert "--no-verify" in run(more, "--store", "s", code=2)["error"]
    assert run(more, "--store", "s", "--no-verify")["counts"]["completed"] == 3


def test_an_ensemble_runs_on_a_named_executor(run):
    file = PYTHON.replace("seed = 7", "seeds = 4")
    assert run(file, "--executor", "physics:threads")["points"] == run(file)["points"]
    assert Path("used").exists()


def test_files_and_stores_that_cannot_be_read(command):
    assert "absent.toml: cannot be read" in command("run", "absent.toml", code=2).err
    assert "UTF-8" in command("run", "e.toml", file=FILE.encode("utf-16"), code=2).err
    for name in ("resume", "report"):
        assert "no store" in command(name, "absent", code=2).err
        assert "not the store" in command(name, ".", code=2).err


def test_a_store_is_overwritten_only_on_request(command, run):
    run(FILE, "--store", "my run")
    other = FILE.replace("= 10", "= 3")
    assert "resume 'my run'" in run(other, "--store", "my run", code=2)["error"].replace('"', "'")
    assert "already finished" in command("resume", "my run").err
    assert len(eg.load("my run")) == 10
    run(other, "--store", "my run", "--overwrite")
    assert len(eg.load("my run")) == 3
    run(FILE.replace("seed = 7", "seeds = 2"), "--store", "many")
    refusal = run(other.replace("seed = 7", "seeds = 2"), "--store", "many", code=2)["error"]
    assert "steps is 10, not 3. Choose another --store, or --overwrite it" in refusal


@pytest.mark.parametrize("seeds", ["seed = 7", "seeds = [7]"])
def test_a_failed_run_resumes_unless_its_objective_changed(command, monkeypatch, seeds):
    monkeypatch.setenv("BREAK", "1")
    out, err = command(
        "run", "e.toml", "--store", "s", file=PYTHON.replace("seed = 7", seeds), code=1
    )
    assert "ZeroDivisionError: broken" in out + err
    assert 'physics.py", line 9' in err
    monkeypatch.delenv("BREAK")

    def install(name, source):
        sys.modules.pop("physics", None)
        Path("physics.py").unlink(missing_ok=True)
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(source)

    install("physics.py", MODEL.replace("x @ x", "x @ x + 1"))
    assert "objective is not that of" in command("resume", "s", code=2).err
    install("moved/physics.py", MODEL)
    assert "give --experiment FILE" in command("resume", "s", code=2).err
    Path("moved/e.toml").write_text(PYTHON.replace("d = 2", "d = 2\nh = 1"))
    assert "h must be 0.04" in command("resume", "s", "--experiment", "moved/e.toml", code=2).err
    Path("moved/e.toml").write_text(PYTHON)
    command("resume", "s", "--experiment", "moved/e.toml")
    trace = eg.load("s") if seeds == "seed = 7" else eg.load("s").trace(7)
    assert (trace.status, trace.best.value) == ("completed", best(objective=PYTHON_BOWL))


def test_stores_made_in_python_resume(command):
    for name, objective in {"native": BOWL, "python": PYTHON_BOWL}.items():
        eg.Swarm(CONFIG, objective, n=20, seed=7).run(10, store=name, callback=lambda swarm: True)
    assert json.loads(command("resume", "native", "--json").out)["best"]["value"] == best()
    assert "give --experiment FILE" in command("resume", "python", code=2).err


@pytest.mark.parametrize("seeds", ["seed = 7", "seeds = 2"])
def test_report(command, run, seeds):
    run('record = "states"\n' + FILE.replace("seed = 7", seeds), "--store", "s.zarr")
    assert command("report", "s.zarr").out == "s-report.html\n"
    assert (
        json.loads(command("report", "s.zarr", "-o", "p.html", "--json").out)["report"] == "p.html"
    )
    assert "never overwritten" in command("report", "s.zarr", "-o", "e.toml", code=2).err
    for page in ("s-report.html", "p.html"):
        assert "<!doctype html>" in Path(page).read_text(encoding="utf-8")


def test_the_file_in_the_help_runs(capsys, run):
    with pytest.raises(SystemExit, match="0"):
        main(["run", "--help"])
    text = capsys.readouterr().out.partition("an experiment file:")[2].partition("built-in")[0]
    assert run(text)["counts"]["completed"] == 3


def test_the_file_in_the_manual_runs(run):
    page = (EXAMPLES.parent / "docs" / "command-line.md").read_text(encoding="utf-8")
    file, _, sweep = re.findall("```toml\n(.*?)```", page, re.DOTALL)
    file = file.replace("model:width", "model:right").replace("model:", "physics:")
    assert run((file + sweep).replace("steps = 200", "steps = 3"))["counts"]["completed"] == 16


THERMAL = FILE.replace("d = 2", 'name = "Fleming_Viot"\nd = 2\ntemperature = 0.5\nfriction = 4')


def test_a_fleming_viot_system_keeps_its_temperature_across_a_sweep(run):
    config = eg.GasConfig.fleming_viot(2, temperature=0.5, friction=4)
    for name in ("Fleming_Viot", "fleming-viot"):
        assert run(THERMAL.replace("Fleming_Viot", name))["best"]["value"] == best(config)
    for axis, noises in {
        "friction = [1, 9]": [1, 3],
        "temperature = [2, 8]": [4, 8],
        "bath = [{ temperature = 2, mass = 4 }, { h = 0.1 }]": [2, 2],
    }.items():
        run(f"{THERMAL}[sweep]\n{axis}\n", "--store", "s", "--overwrite")
        assert [point.config.velocity_noise for point in eg.load("s").points] == noises


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (THERMAL.replace("Fleming_Viot", "viot"), "[gas] name must be euclidean or fleming_viot"),
        (THERMAL.replace("Fleming_Viot", "euclidean"), 'temperature needs name = "fleming_viot"'),
        (THERMAL.replace("temperature", "velocity_noise"), "follows from the temperature"),
        (THERMAL.replace("0.5", "-1") + "[sweep]\nmass = [1]", "[gas] temperature must be"),
        (THERMAL.replace("0.5", "-1"), "[gas] temperature must be"),
        (f"{THERMAL}[sweep]\nmass = [1]\nfriction = [1]", "mass and friction both change"),
        (f"{THERMAL}[schedule]\nmass = {{ linear = [1, 2] }}", "the temperature would drift"),
        (
            FILE.replace("d = 2", "d = 2\nperiodic = true").replace("quadratic", "rosenbrock"),
            "[objective] Rosenbrock does not have the period",
        ),
    ],
)
def test_a_gas_that_would_not_be_what_the_file_says_is_refused(run, file, message):
    assert message in run(file, code=2)["error"]


def test_a_burn_in_adds_time_averages(command, run):
    assert "time_averages" not in run(FILE)
    file = FILE.replace("seed = 7", "seeds = 6") + "[sweep]\nh = [0.02, 0.04]\n"
    points = run(file, "--burn-in", 4, "--store", "s")["points"]
    expected = eg.load("s").time_average("cloned", burn_in=4)
    for k, point in enumerate(points):
        assert list(point["time_averages"]["cloned"].values()) == [part[k] for part in expected]
    cell = f"{expected.value[1]:.2f} ± {expected.stderr[1]:.2f}"
    text = command("resume", "s", "--burn-in", 4).out.partition("Time averages after 4 steps")[2]
    assert cell in text
    assert "no known error" in text
    command("report", "s", "--burn-in", 4)
    assert f"<td>{cell}</td>" in Path("s-report.html").read_text(encoding="utf-8")

    single = run(FILE.replace("steps = 10", "steps = 2000"), "--burn-in", 100)["time_averages"]
    average = eg.Swarm(CONFIG, BOWL, n=20, seed=7).run(2000).time_average("cloned", 100)
    assert single["cloned"] == average._asdict() | {"count": 1900}
    assert "below the run's 10 steps" in run(FILE, "--burn-in", 10, code=2)["error"]
    deadly = FILE.replace("d = 2", "d = 2\nposition_noise = 1e6")
    assert "ended before" in command("run", "e.toml", "--burn-in", 5, file=deadly).out


TOGETHER = """
seeds = 5
walkers = 4
steps = 6
Together = true
gas.d = 2
objective = { name = "physics:rows", gradient = "physics:slope", batched = true }
[observe]
Right = { Mean = "physics:is_right" }
same = "physics:mean_right"
parent = { step = "physics:parent" }
"""


def test_a_file_names_observables_of_rows_and_steps_and_shares_calls(run):
    run(TOGETHER, "--store", "s")
    bowl = eg.Objective(lambda x: (x * x).sum(axis=1), lambda x: 2 * x, batched=True)
    full = eg.ensemble(CONFIG, bowl, n=4, steps=6, seeds=5, record="full")
    observed = eg.load("s").observed
    assert_array_equal(observed["Right"], full.collect(lambda t: (t.x[..., 0] > 0).mean(axis=1)))
    assert_array_equal(observed["same"], observed["Right"])
    assert_array_equal(observed["parent"][:, 1:], full.collect(lambda t: [s.parent for s in t]))
    refusal = run(TOGETHER.replace("physics:slope", "physics:centred"), code=2)["error"]
    assert "(centred) must treat each row by itself" in refusal


def test_a_sweep_has_labels_and_the_arguments_of_a_ready_made_objective(run, command):
    sweep = """
    [sweep]
    Objective.Curvature = [1, 4]
    place = [{ objective.center = 0.5, h = 0.02 }, { objective.center = -0.5, h = 0.01 }]
    jitter = { Fine = 0.01 }
    [sweep.box]
    Small = { LOW = -1, high = 1 }
    large = { low = -3, high = 3 }
    """
    run(FILE + sweep, "--store", "s")
    runs = eg.load("s")
    assert (runs.sweep["box"], runs.sweep["jitter"]) == (("Small", "large"), ("Fine",))
    place = "objective.center=-0.5, h=0.01"
    found = runs.trace(7, objective_curvature=4, place=place, box="Small", jitter="Fine")
    config = CONFIG.replace(h=0.01, low=-1, high=1, jitter=0.01)
    single = eg.Swarm(config, eg.objectives.Quadratic(-0.5, 4), n=20, seed=7).run(10)
    assert_array_equal(
        found.summary["input_mean_objective"], single.summary["input_mean_objective"]
    )
    assert "already finished" in command("resume", "s").err


def test_the_labels_of_an_argument_keep_their_case(run):
    result = run(FILE + "[Sweep.Objective.Center]\nLeft = [-1, 0]\nleft = [-0.5, 0]")
    assert result["sweep"] == {"objective_center": ["Left", "left"]}
    assert result["points"][0]["best_value"] == best(objective=eg.objectives.Quadratic([-1, 0]))


def test_each_entry_of_an_array_has_a_row_of_time_averages(command):
    file = TOGETHER.replace("walkers = 4", "") + "[sweep]\nwalkers = [2, 6]\nh = [0.1]"
    out = command("run", "e.toml", "--burn-in", 2, "--store", "s", file=file).out
    rows = {name: cells for name, *cells in map(str.split, filter(None, out.splitlines()))}
    mean = eg.load("s").sel(walkers=6, h=0.1).time_average("parent", 2)
    absent, value, _, stderr = rows["parent[3]"]
    assert absent == "-"
    assert_allclose([float(value), float(stderr)], [mean.value[3], mean.stderr[3]], atol=0.006)
    assert "parent[4]" not in rows
    assert "parent[...]" in rows
    # No replica had the h of [gas].
    assert "  gas        d=2\n" in out


def test_a_store_keeps_its_metadata_when_the_command_adds_seeds(run):
    eg.ensemble(CONFIG, BOWL, n=20, steps=10, seeds=2, store="s", metadata={"study": "first"})
    assert run(FILE.replace("seed = 7", "seeds = 3"), "--store", "s")["replicas"] == 3
    assert eg.load("s").metadata["study"] == "first"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[sweep]\nobjective.centre = [1]", "quadratic has no argument 'centre'"),
        ("[sweep]\nobjective = [1]", "objective is swept by its arguments"),
        ("[sweep]\nvalid.radius = [1]", "valid.radius needs a ready-made valid"),
        ("[sweep.box]\nlow = -1", "'box' is not a key"),
        ("[sweep.box]", "box must be a list of values"),
        ("[observe]\na = { meen = 'physics:is_right' }", "did you mean mean"),
        ("[observe]\na = { steps = 'physics:parent' }", "did you mean step"),
        ("[observe]\na = {}", "a: give either"),
        ("together = true", "together belongs at the top"),
    ],
)
def test_mistakes_in_sweeps_and_observables_are_named(run, text, message):
    assert message in run(FILE + text, code=2)["error"]


ODD_NAME = r'"\u001b[31m\u009bred\nline\u202e"'
ODD_SHOWN = r"\x1b[31m\x9bred\nline\u202e"
SMALL = 'steps = 9\nwalkers = 4\n[gas]\nd = 2\n[objective]\nname = "flat"\n'


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        (f'[observe]\n{ODD_NAME} = "physics:right"', 3),
        (f"[sweep.friction]\n{ODD_NAME} = 1\nother = 2", 2),
    ],
)
def test_names_stay_text_in_the_summary(command, table, rows):
    out = command("run", "e.toml", "--burn-in", 1, file=SMALL + table).out
    assert out.count(ODD_SHOWN) == rows
    assert out.replace("\n", "").isprintable()


@pytest.mark.parametrize(("function", "code"), [("missing", 2), ("eager", 1)])
def test_names_stay_text_in_an_error(command, function, code):
    file = f'{SMALL}[observe]\n{ODD_NAME} = "physics:{function}"'
    err = command("run", "e.toml", file=file, code=code).err
    assert err.startswith(("euclidean-gas: ", "Traceback"))
    assert err.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("walls", "shown"),
    [('[-2, "-pi"]', "'-pi'"), ("[-2, 2001-02-03]", "datetime.date(2001, 2, 3)")],
)
def test_a_refusal_shows_the_entry_that_is_no_number(command, walls, shown):
    file = SMALL.replace("d = 2", f"d = 2\nlow = {walls}")
    err = command("run", "e.toml", file=file, code=2).err
    assert f"low must hold real numbers, got {shown} (" in err
