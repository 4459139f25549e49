"""What a store has committed keeps its place and its meaning, for any reader and in any format."""

import itertools
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
import zarr

import euclidean_gas as eg
from euclidean_gas.storage import _files
from support import FIXTURES
from support.ensembles import DEADLY, assert_same_ensemble, run
from support.experiments import BOWL, CONFIG
from support.storing import assert_same_run, bowl, make_swarm, stop_at

PARENT = {"parent": eg.observables.Step(lambda step: step.parent)}
OLD_CONFIG = eg.GasConfig.euclidean(d=2, collision="copy", donor_history=2)
OLD = {"record": "full", "every": 3, "observe": {"mean": lambda state: state.x.mean(axis=0)}}
OLD |= {"metadata": {"by": "test"}, "schedule": {"jitter": np.linspace(0.1, 0.2, 7)}}


@pytest.fixture
def store(quick_path):
    return quick_path / "store"


def test_an_open_dataset_keeps_its_values_while_the_ensemble_grows(store):
    options = {"config": DEADLY, "steps": 30, "every": 4, "observe": PARENT}
    first = run(store, sweep={"n": [2, 3], "jitter": [1]}, **options)
    opened = xr.open_zarr(store)
    grown = options | {"sweep": {"jitter": [0.5, 1], "n": [7, 3, 2]}, "seeds": [9, 1, 0]}
    expected = run(None, **grown)
    assert_same_ensemble(run(store, **grown), expected)
    assert_same_ensemble(eg.load(store), expected)
    xr.testing.assert_equal(opened.load(), first.to_xarray())
    stored_order = {"n": [2, 3, 7], "jitter": [1, 0.5], "seed": [0, 1, 9]}
    appended = expected.to_xarray().sel(stored_order).transpose("n", "jitter", ...)
    xr.testing.assert_equal(xr.open_zarr(store).load(), appended)


def test_an_open_dataset_keeps_its_steps_while_the_run_goes_on(store):
    options = {"record": "states", "every": 10, "observe": PARENT}
    stopped = make_swarm().run(60, store=store, callback=stop_at(45), **options)
    assert_same_run(stopped, make_swarm().run(60, callback=stop_at(45), **options))
    opened, expected = xr.open_zarr(store), make_swarm().run(60, **options)
    assert_same_run(eg.resume(store, observe=PARENT), expected)
    np.testing.assert_array_equal(opened.x, expected.x[:5])


def test_an_observable_of_steps_that_failed_is_taken_again(store):
    calls = itertools.count()
    flaky = {"parent": eg.observables.Step(lambda step: step.parent + 0 // (next(calls) != 2))}
    with pytest.raises(ZeroDivisionError):
        make_swarm().run(6, observe=flaky, store=store)
    assert_same_run(eg.resume(store, observe=flaky), make_swarm().run(6, observe=PARENT))


@pytest.mark.filterwarnings("ignore")
def test_every_group_opens_and_a_copied_array_stays(store):
    runs = run(store, record="full", sweep={"jitter": [0.1, 0.2], "d": [2, 3]})
    zarr.from_array(store, name="copy", data=zarr.open_group(store)["seed"], dimension_names=["k"])
    run(store, record="full", sweep={"jitter": [0.1, 0.2], "d": [2, 3]}, seeds=3)
    tree = xr.open_datatree(store, engine="zarr")
    assert tree["copy"].values.tolist() == [0, 1]
    assert tree["walkers-6x2/jitter_"].dims == ("traced_step", "walker", "axis")
    x = xr.open_zarr(store, group="walkers-6x2").x.values
    assert any((row == runs.trace(0, jitter=0.1, d=2).x[-1]).all() for row in x)


def test_a_sweep_of_sizes_takes_about_the_room_of_its_walkers(store):
    sizes = range(40, 60)
    run(store, sweep={"n": sizes}, steps=20, seeds=4, every=10)
    disk = sum(file.stat().st_size for file in store.rglob("*") if file.is_file())
    assert disk < 2 * sum(sizes) * 4 * 3 * 33


@pytest.mark.parametrize("axis", ["jitter", "objective.center", "both"])
def test_a_value_that_comes_back_rounded_is_the_stored_one(store, axis):
    def sweep(*values):
        return {axis: [{"jitter": v, "mass": v} if axis == "both" else v for v in values]}

    if axis == "objective.center":
        sweep = lambda *values: {"c": [{axis: v} for v in values]}  # noqa: E731
    run(store, sweep=sweep(0.3))
    (store / _files.LOCK).unlink()
    found = run(store, sweep=sweep(0.2, 0.1 + 0.2), seeds=3)
    assert_same_ensemble(found, run(None, sweep=sweep(0.2, 0.3), seeds=3))


def test_a_list_that_comes_back_as_an_array_is_the_stored_one(store):
    run(store, sweep={"high": [[0.3, 1]]})
    found = run(store, sweep={"high": np.array([[0.1 + 0.2, 1], [0.1 + 0.2, 2]])})
    assert_same_ensemble(found, run(None, sweep={"high": [[0.3, 1], [0.1 + 0.2, 2.0]]}))


def test_the_command_keeps_the_metadata_of_an_ensemble_that_it_extends(store):
    eg.ensemble(
        CONFIG, eg.objectives.Quadratic(), n=4, steps=5, seeds=2, store=store, metadata={"a": 1}
    )
    file = store.with_name("more.toml")
    file.write_text('steps=5\nwalkers=4\nseeds=3\n[gas]\nd=2\n[objective]\nname="quadratic"\n')
    subprocess.run(
        [sys.executable, "-m", "euclidean_gas", "run", file, "--store", store], check=True
    )
    assert (eg.load(store).metadata["a"], len(eg.load(store))) == (1, 3)


def test_summaries_that_do_not_fit_get_no_advice_to_store_them():
    with pytest.raises(MemoryError, match="even when it is stored"):
        eg.ensemble(CONFIG, BOWL, n=8, steps=10**5, seeds=10**6, record="states")


def test_a_reader_waits_for_a_file_that_is_being_replaced(store, monkeypatch):
    expected, refusals = make_swarm().run(3, store=store), itertools.count()

    def as_on_windows(path, mode):
        if next(refusals) < 3:
            raise PermissionError("Access is denied")
        return open(path, mode)

    monkeypatch.setattr(_files, "open", as_on_windows, raising=False)
    assert_same_run(eg.load(store), expected)


def test_a_flushed_file_keeps_a_last_byte_that_ends_a_text(store):
    directory = _files.Directory(store)
    directory.publish("chunk", b"ab\x1a", durable=True)
    directory.close()
    assert (store / "chunk").read_bytes() == b"ab\x1a"


def test_a_run_that_a_moving_wall_ended_knows_its_own_region(store):
    def left(x):
        return x[:, 0] < 1

    swarm = eg.Swarm(eg.GasConfig(1, periodic=True), eg.objectives.Flat(), x=[[-1.0]], valid=left)
    assert swarm.run(2, schedule={"low": [-2, 0], "high": [2, 4]}, store=store).status == "extinct"
    eg.storage.check(store, valid=left)


def test_an_observable_of_a_rare_event_is_known_by_its_threshold(store):
    def far(cut):
        return {"far": lambda state: (state.x > cut).any()}

    run(store, observe=far(7.0))
    make_swarm().run(9, observe=far(7.0), store=store.with_name("one"), callback=stop_at(4))
    for go_on in (
        lambda: run(store, observe=far(8.0)),
        lambda: eg.resume(store.with_name("one"), observe=far(8.0)),
        lambda: eg.storage.check(store.with_name("one"), observe=far(8.0)),
    ):
        with pytest.raises(eg.MismatchError, match=r"'far' is not .* cut was 7.0 and is 8.0"):
            go_on()


@pytest.fixture
def second(quick_path, monkeypatch):
    monkeypatch.setattr("euclidean_gas._core.__version__", "0.2.0")
    shutil.unpack_archive(FIXTURES / "format-2.zip", quick_path)
    return quick_path


def value(x):
    return (x**2).sum(axis=1)


OWN = eg.Objective(value, lambda x: 2 * x, batched=True)


def test_a_run_of_format_2_opens_whole_and_goes_on(second):
    def again(**options):
        return eg.Swarm(OLD_CONFIG, OWN, n=5, seed=7).run(7, **OLD, **options)

    assert_same_run(eg.load(second / "run"), again(callback=stop_at(4)))
    with pytest.raises(eg.MismatchError, match="its reward was"):
        eg.resume(second / "run", bowl(scale=2), observe=OLD["observe"])
    assert_same_run(eg.resume(second / "run", OWN, observe=OLD["observe"]), again())
    xr.testing.assert_equal(xr.open_zarr(second / "run"), again().to_xarray())
    with pytest.raises(eg.MismatchError, match="code"):
        eg.storage.check(second / "run", bowl())


def test_ensembles_of_format_2_go_on_and_grow(second):
    counts = {"completed": 3, "extinct": 0, "failed": 1, "unfinished": 2}
    assert eg.load(second / "ensemble").counts == counts
    options = OLD | {
        "n": 5,
        "steps": 7,
        "seeds": [4, 2**70, 1],
        "sweep": {"velocity_cap": [1, np.inf]},
    }
    found = eg.resume(second / "ensemble", OWN, observe=OLD["observe"])
    assert_same_ensemble(found, eg.ensemble(OLD_CONFIG, OWN, **options))

    store = second / "grown"
    options = OLD | {"steps": 7, "sweep": {"n": [3, 5]}, "record": "states"}
    eg.ensemble(OLD_CONFIG, OWN, seeds=[9, 4], store=store, **options)
    with pytest.raises(eg.MismatchError, match="code"):
        eg.ensemble(OLD_CONFIG, bowl(), seeds=[9, 4], store=store, **options)
    eg.ensemble(OLD_CONFIG, OWN, seeds=[4, 1, 9], store=store, **options)
    assert_same_ensemble(eg.load(store), eg.ensemble(OLD_CONFIG, OWN, seeds=[4, 1, 9], **options))
    assert "step" not in os.listdir(store / "walkers-3x2")
