"""Stored ensembles: skipping, growing, resuming and refusing."""

import itertools
import json
import os

import numpy as np
import pytest
import xarray as xr

import euclidean_gas as eg
from euclidean_gas.ensembles import ReplicaWarning
from euclidean_gas.storage import BusyError, MismatchError, StoreError
from support import storing
from support.ensembles import DEADLY, assert_beginning, assert_same_ensemble, run, spread
from support.experiments import BOWL, CONFIG
from support.kills import killed_at_each_change, killed_at_random, posix


@pytest.fixture
def store(quick_path):
    return quick_path / "runs"


@pytest.fixture
def short_stretches(monkeypatch):
    """Every step ends a stretch, and is committed."""
    monkeypatch.setattr("euclidean_gas.ensembles._dispatch._SECONDS_HERE", 0.0)
    monkeypatch.setattr("euclidean_gas.storage._writer.SECONDS_BETWEEN_COMMITS", 0)
    monkeypatch.setattr("euclidean_gas.storage._writer._CHECKPOINT_BYTES_A_SECOND", np.inf)


def files(folder):
    return {f: (f.stat().st_mtime_ns, f.read_bytes()) for f in folder.rglob("*") if f.is_file()}


def bowl(scale=1.0, hook=lambda x: None):
    def value(x):
        hook(x)
        return scale * (x**2).sum(axis=1)

    return eg.Objective(value, lambda x: 2 * x, batched=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("workers", [1, 2])
def test_a_store_holds_the_ensemble_and_opens_in_xarray(store, workers):
    sweep = {
        "velocity_cap": [1, np.inf],
        "box": [{"low": -1, "high": 1}, {"low": -0.05, "high": 0.05}],
    }
    changes = {"sweep": sweep, "seeds": [3, 2**100], "metadata": {"by": "test"}}
    expected = run(None, **changes)
    assert expected.counts["extinct"]
    assert_same_ensemble(run(store, workers=workers, **changes), expected)
    assert_same_ensemble(eg.load(store), expected)
    assert eg.load(store).metadata == {"by": "test"}
    xr.testing.assert_equal(xr.open_zarr(store).load(), expected.to_xarray())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("record", ["summary", "states", "full"])
def test_every_setting_is_stored_and_resumed(store, record, short_stretches):
    calls = itertools.count()

    def fitness(reward, diversity):
        if next(calls) == 50:
            raise KeyboardInterrupt
        return np.exp(reward)

    functions = {
        "fitness": fitness,
        "observe": {"spread": spread, "a/../<b>": lambda state: state.x, "status": lambda s: 1},
        "x": lambda rng, n: rng.normal(0, 0.1, (n, 2)),
    }
    options = functions | {
        "config": DEADLY.replace(periodic=[False, True]),
        "valid": eg.regions.Ball(0, 0.35),
        "schedule": {"jitter": np.geomspace(0.1, 0.01, 20)},
        **{"steps": 20, "every": 3, "record": record, "seeds": 6, "sweep": {"n": [2, 3]}},
    }
    with pytest.raises(KeyboardInterrupt) as caught:
        run(store, **options)
    expected = run(None, **options)
    assert 0 < expected.counts["extinct"] < 12
    assert assert_beginning(store, expected).counts == caught.value.partial_ensemble.counts
    for name in functions:
        with pytest.raises(TypeError, match=f"pass it again as {name}="):
            eg.resume(store, **functions | {name: None})
    assert_same_ensemble(eg.resume(store, **functions), expected)
    assert_same_ensemble(eg.load(store), expected)
    xr.testing.assert_identical(xr.open_zarr(store).load(), expected.to_xarray())
    for file in store.rglob("*.json"):
        json.loads(file.read_bytes(), parse_constant=pytest.fail)


def test_labels_and_paths_stay_text(store):
    sweep = {
        "a": {"1,b=2": {"h": 0.01}, "1": {}, "../Up": {}},
        "b": {"3": {}, "2,b=3": {"mass": 2}},
    }
    # fsspec takes :: for a chain of URLs. Windows has no such names.
    name = "a::b" if os.name == "posix" else "a[b]"
    run(path := store / name, sweep=sweep)
    assert os.listdir(store) == [name]
    assert_same_ensemble(eg.load(path), run(None, sweep=sweep))


def test_a_name_that_begins_with_a_tilde_and_names_no_user_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("./~no such user")
    assert os.listdir(tmp_path) == ["~no such user"]
    assert_same_ensemble(eg.load("./~no such user"), run(None))


def test_finished_replicas_are_reused_and_the_ensemble_may_grow(store, capsys):
    calls = []
    counted = bowl(hook=calls.append)
    run(store, counted)
    assert len(calls) == 4 * 8
    before = files(store)
    run(store, counted)
    # One step is taken again at each point.
    assert (files(store), len(calls)) == (before, 4 * 8 + 2)
    grown = {"seeds": [5, 1, 0], "sweep": {"h": [0.04, 0.03, 0.02]}}
    run(store, counted, **grown)
    assert len(calls) == (4 + 5) * 8 + 2 * 2
    assert "reused 4 of 9 replicas" in capsys.readouterr().err
    expected = run(None, counted, **grown)
    assert_same_ensemble(eg.load(store), expected)
    appended = expected.to_xarray().sel(h=[0.02, 0.04, 0.03], seed=[0, 1, 5])
    xr.testing.assert_identical(xr.open_zarr(store).load(), appended)


def test_an_edit_far_from_the_start_is_noticed_and_noise_can_be_let_through(store):
    def dented(depth):
        return eg.Objective(lambda x: x @ x - depth * (x @ x < 0.5), lambda x: 2 * x)

    options = {"n": None, "x": np.ones((6, 2)), "steps": 60}
    run(store, dented(0), **options)
    with pytest.raises(
        MismatchError, match=r"objective is not .* depth was 0 and is 1.*verify=False"
    ):
        run(store, dented(1), **options)
    assert run(store, dented(1), verify=False, seeds=3, **options).finished
    run(store, overwrite=True, observe={"spread": spread})
    with pytest.raises(MismatchError, match=r"observable 'spread' is not .* code"):
        run(store, observe={"spread": lambda state: 2 * spread(state)})


def test_an_edit_is_noticed_when_the_sweep_comes_to_set_that_function(store):
    def walled(cut):
        return eg.Objective(lambda x: x @ x + (x[0] > cut), lambda x: 2 * x)

    run(store, walled(50), sweep={"case": {"a": {"h": 0.02}}})
    grown = {"case": {"a": {"h": 0.02}, "b": {"objective": BOWL}}}
    with pytest.raises(MismatchError, match="cut was 50 and is 60"):
        run(store, walled(60), sweep=grown)
    assert run(store, walled(50), sweep=grown).finished


def test_small_replicas_take_little_room_and_pay_only_for_their_lives(store):
    runs = eg.ensemble(DEADLY, BOWL, n=2, steps=10**9, seeds=5000, store=store)
    paths = [path for path in store.rglob("*") if path.is_file()]
    assert len(paths) < 250
    assert sum(path.stat().st_size for path in paths) < 96 * runs.lifetimes.sum()
    shown = xr.open_zarr(store).load()
    assert shown.sizes["step"] == runs.lifetimes.max() > 64
    xr.testing.assert_identical(
        shown, eg.ensemble(DEADLY, BOWL, n=2, steps=10**9, seeds=5000).to_xarray()
    )


def test_a_long_replica_goes_on_from_its_checkpoint(store, short_stretches):
    config, calls = CONFIG.replace(collision="copy", donor_history=2), []

    def stop(steps):
        if steps > 300:
            raise KeyboardInterrupt

    options = {"config": config, "steps": 400, "seeds": 1, "sweep": None, "every": 7}
    with pytest.raises(KeyboardInterrupt):
        run(store, bowl(), progress=stop, **options)
    left = 400 - eg.load(store).replicas[0].steps_taken
    found = eg.resume(store, bowl(hook=calls.append), verify=False)
    assert 0 < len(calls) == left < 100
    assert_same_ensemble(found, run(None, bowl(), **options))


@pytest.mark.parametrize("steps", [1, 2])
def test_a_replica_that_paused_before_its_first_kept_step_goes_on(store, short_stretches, steps):
    def stop(done):
        if done >= steps:
            raise KeyboardInterrupt

    observe = {"spread": spread, "parent": eg.observables.Step(lambda step: step.parent)}
    options = {"every": 5, "observe": observe, "record": "summary"}
    with pytest.raises(KeyboardInterrupt):
        run(store, bowl(), progress=stop, **options)
    assert eg.load(store).replicas[0].steps_taken == steps
    assert_same_ensemble(run(store, bowl(), **options), run(None, bowl(), **options))


def test_observables_of_the_start_are_kept_though_no_step_was_taken(store):
    calls = itertools.count()
    flaky = {"one": lambda state: 1 / (next(calls) != 3)}
    with pytest.warns(ReplicaWarning):
        run(store, steps=0, observe=flaky)
    assert np.nansum(eg.load(store).observed["one"]) == 3
    assert eg.resume(store, observe=flaky).observed["one"].sum() == 4


def test_a_replica_whose_observable_failed_starts_over(store):
    calls = itertools.count()
    flaky = {"one": lambda state: 1 / (next(calls) != 12)}
    with pytest.warns(ReplicaWarning, match="1 of 4 .* ZeroDivisionError"):
        broken = run(store, workers=1, observe=flaky)
    (failed,) = (replica for replica in broken if replica.status == "failed")
    assert "in <lambda>" in failed.traceback
    observe = {"one": lambda state: 1}
    assert_same_ensemble(eg.resume(store, observe=flaky), run(None, observe=observe))
    assert_same_ensemble(eg.load(store), run(None, observe=observe))


def test_an_overwrite_that_takes_no_step_keeps_the_old_ensemble(store):
    expected = run(store)
    with pytest.raises(eg.EnsembleError):
        run(store, bowl(hook=lambda x: 1 / 0), overwrite=True)
    assert_same_ensemble(eg.load(store), expected)


@posix
@pytest.mark.parametrize("record", ["summary", "states"])
def test_an_ensemble_survives_being_killed_at_any_time(quick_path, record):
    options = {"steps": 150, "seeds": 12, "sweep": {"n": [2, 20]}, "record": record, "every": 9}
    code = f"""
def job(path):
    observe = {{"living": lambda state: state.alive.sum()}}
    eg.ensemble(eg.{DEADLY!r}, bowl(), store=path, observe=observe, **{options})
"""
    observe = {"living": lambda state: state.alive.sum()}
    expected = eg.ensemble(DEADLY, storing.bowl(), observe=observe, **options)
    for store in killed_at_random(quick_path, code):
        assert_beginning(store, expected)
        assert_same_ensemble(eg.resume(store, storing.bowl(), observe=observe), expected)


@posix
def test_a_killed_growth_loses_nothing(quick_path):
    code = """
def prepare(path, seeds=(1, 2)):
    eg.ensemble(eg.GasConfig(2), eg.objectives.Quadratic(), n=3, steps=4, seeds=seeds, store=path)
def job(path):
    prepare(path, (0, 2, 1))
"""
    expected = eg.ensemble(CONFIG, BOWL, n=3, steps=4, seeds=(0, 2, 1))
    for store in killed_at_each_change(quick_path, code, stride=5):
        assert assert_beginning(store, expected).counts["completed"] >= 2
        again = eg.ensemble(CONFIG, BOWL, n=3, steps=4, seeds=(0, 2, 1), store=store)
        appended = again.to_xarray().sel(seed=[1, 2, 0])
        xr.testing.assert_identical(xr.open_zarr(store).load(), appended)
        assert_same_ensemble(again, expected)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"steps": 9}, "steps is 8, not 9"),
        ({"n": 7}, "n is 6, not 7"),
        ({"seeds": 1}, "also has seed 1"),
        ({"sweep": {"h": [0.02]}}, "also has h=0.04"),
        ({"sweep": None}, "sweeps"),
        ({"config": CONFIG.replace(jitter=0.2)}, "jitter is 0.1, not 0.2"),
        ({"n": None, "x": np.zeros((6, 2))}, "another start"),
        ({"potential": eg.objectives.Flat()}, "no potential"),
        ({"objective": BOWL}, "objective is Objective"),
        ({"objective": bowl(scale=2.0)}, "objective is not"),
    ],
)
def test_another_ensemble_is_refused_unless_it_may_overwrite(store, changes, reason):
    run(store, bowl(), workers=1)
    before, changes = files(store), {"objective": bowl(), "workers": 1} | changes
    with pytest.raises(MismatchError, match=reason):
        run(store, **changes)
    assert files(store) == before
    run(store, overwrite=True, **changes)
    assert_same_ensemble(eg.load(store), run(None, **changes))
    assert xr.open_zarr(store).status.shape == eg.load(store).shape


def test_other_directories_are_never_overwritten(store):
    eg.Swarm(CONFIG, BOWL, n=4, seed=0).run(2, store=store)
    for path in (store, store.parent):
        with pytest.raises(FileExistsError, match="not a stored ensemble"):
            run(path, overwrite=True)
    assert len(eg.load(store)) == 2
    (store.parent / "ensemble.json").write_text("{}")
    (store.parent / "replicas").mkdir()
    with pytest.raises(StoreError):
        run(store.parent, overwrite=True)
    assert (store.parent / "replicas").exists()


def test_other_random_streams_are_not_mixed_in(store, monkeypatch):
    run(store)
    monkeypatch.setattr("euclidean_gas._core.STREAM_VERSION", 99)
    with pytest.raises(MismatchError, match="random streams"):
        run(store, seeds=3)


@pytest.mark.parametrize("width", [2, 0.05])
def test_streams_of_version_1_go_on_unless_the_kernel_is_narrow(tmp_path, monkeypatch, width):
    config, one, many = eg.GasConfig(2, donor_width=width), tmp_path / "one", tmp_path / "many"
    options = {"n": 30, "steps": 4, "store": many}
    with monkeypatch.context() as release:
        release.setattr("euclidean_gas._core.STREAM_VERSION", 1)
        eg.Swarm(config, bowl(), n=30).run(4, store=one, callback=lambda swarm: True)
        eg.ensemble(config, bowl(), seeds=2, **options)
    assert eg.ensemble(config, bowl(), seeds=2, verify=False, **options).finished
    for go_on in (
        lambda: eg.resume(one, bowl()),
        lambda: eg.resume(many, bowl()),
        lambda: eg.ensemble(config, bowl(), seeds=3, verify=False, **options),
    ):
        if width == 2:
            assert go_on().finished
        else:
            with pytest.raises(MismatchError, match="version 1 of the random streams"):
                go_on()


@pytest.mark.parametrize("trouble", [KeyboardInterrupt, ZeroDivisionError])
def test_resuming_ends_on_the_same_bits(store, trouble, capsys):
    calls = iter(range(10**6))

    def hook(x):
        if next(calls) == 15:
            raise trouble

    start = {"n": None, "x": np.random.default_rng(1).uniform(-1, 1, (2, 6, 2))}
    stops = trouble is KeyboardInterrupt
    with pytest.raises(trouble) if stops else pytest.warns(ReplicaWarning):
        run(store, bowl(hook=hook), workers=1, **start)
    broken = eg.load(store)
    assert broken.counts["unfinished" if stops else "failed"] > 0 < broken.counts["completed"]
    with pytest.raises(TypeError, match="pass it again as objective="):
        eg.resume(store)
    assert_same_ensemble(eg.resume(store, bowl(hook=hook)), run(None, bowl(), **start))
    assert eg.resume(store).finished
    assert "already finished" in capsys.readouterr().err


def test_a_second_writer_is_refused(store):
    def intrude(x):
        with pytest.raises(BusyError, match="another run is writing"):
            run(store, overwrite=True)

    assert run(store, bowl(hook=intrude), steps=1, workers=1).finished


@pytest.mark.parametrize("saturations", [[np.inf, 1], [1, np.inf]])
def test_outside_data_is_noticed_though_one_point_ignores_it(store, saturations, monkeypatch):
    options = {"sweep": {"clone_saturation": saturations}, "observe": {"spread": spread}}
    options |= {"steps": 22, "every": 4}
    options["fitness"] = lambda reward, _: np.exp(float(os.environ.get("SIGN", "1")) * reward)
    run(store, **options)
    assert run(store, **options).finished
    monkeypatch.setenv("SIGN", "-1")
    with pytest.raises(MismatchError, match=r"fitness is not .* when clone_saturation=1, seed"):
        run(store, **options)


def test_checking_a_sweep_costs_a_few_calls(store):
    options, calls = {"steps": 40, "sweep": {"h": np.linspace(0.01, 0.04, 9)}}, []
    run(store, bowl(hook=calls.append), **options)
    calls.clear()
    run(store, bowl(hook=calls.append), **options)
    assert len(calls) == 4


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_an_edited_region_is_noticed_though_few_replicas_reach_it(store, first):
    options = {"n": 8, "steps": 30, "seeds": range(first, first + 50), "store": store}
    eg.ensemble(CONFIG, BOWL, valid=lambda x: x[:, 0] < 1.0, **options)
    with pytest.raises(MismatchError, match="the valid region is not"):
        eg.ensemble(CONFIG, BOWL, valid=lambda x: x[:, 0] < 1.5, **options)


def test_a_broken_observable_overwrites_nothing(store):
    run(store)
    with pytest.raises(eg.EnsembleError):
        run(store, overwrite=True, observe={"typo": lambda state: state.pos})
    assert_same_ensemble(eg.load(store), run(None))


def test_xarray_opens_an_ensemble_while_it_runs(store, short_stretches, monkeypatch):
    monkeypatch.setattr("euclidean_gas.storage._background.start_new_thread", lambda job, _: job())
    seen = set()

    def look(steps):
        if steps:
            seen.add(int((xr.open_zarr(store).status == "completed").sum()))

    run(store, bowl(), sweep=None, steps=2, progress=look)
    assert seen == {0, 1, 2}


@pytest.mark.parametrize(
    "name", ["cloned/*0", "walkers-6x2/log/*0", "checkpoint/outline*", "zarr.json"]
)
def test_damage_is_named(store, name):
    run(store)
    file = next(store.glob(name))
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(StoreError, match="damaged"):
        eg.load(store)
    assert run(store, overwrite=True).finished
