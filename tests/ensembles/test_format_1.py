"""Ensembles that release 0.1.0 stored open whole, and go on."""

import shutil

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import euclidean_gas as eg
from support import FIXTURES
from support.ensembles import assert_same_ensemble
from support.kills import killed_at_each_change, posix
from support.storing import assert_same_run, contents

ARCHIVE = FIXTURES / "unfinished-format-1.zip"
CONFIG = eg.GasConfig.euclidean(d=2, collision="copy", donor_history=2)
STATUS = [["completed", "failed", "completed"], ["completed", "completed", "unfinished"]]


def value(x):
    return (x**2).sum(axis=1)


BOWL = eg.Objective(value, lambda x: 2 * x, batched=True)
STARTS = np.random.default_rng(0).uniform(-1, 1, (3, 5, 2))


def ensemble(**options):
    same = {"x": STARTS, "steps": 7, "seeds": [4, 2**70, 1], "record": "full", "every": 3}
    return eg.ensemble(CONFIG, BOWL, **same | {"sweep": {"velocity_cap": [1, np.inf]}} | options)


@pytest.fixture(autouse=True)
def same_version(monkeypatch):
    """A stored ensemble keeps its version, so the ones that it is compared with get the same."""
    monkeypatch.setattr("euclidean_gas._core.__version__", "0.1.0")


@pytest.fixture
def store(quick_path):
    shutil.unpack_archive(ARCHIVE, quick_path)
    return quick_path / "ensemble"


def assert_whole(runs):
    """Nothing that the old store held is missing."""
    for replica, status in zip(runs, np.ravel(STATUS), strict=True):
        assert replica.status in (status, "completed")
        expected = ensemble().trace(replica.seed, **replica.labels)
        if replica.finished:
            assert_same_run(replica.trace, expected)
        assert replica.steps_taken >= 2
        assert_array_equal(
            replica.trace.summary["cloned"], expected.summary["cloned"][: replica.steps_taken]
        )
    assert runs.metadata == {"by": "test"}


def test_a_finished_one_opens_and_stays_as_it_is(tmp_path):
    shutil.unpack_archive(FIXTURES / "ensemble-format-1.zip", tmp_path)
    before, runs = contents(tmp_path), eg.resume(tmp_path)
    assert (runs.sweep, runs.seeds, runs.finished) == ({"h": (0.02, 0.04)}, (7,), True)
    assert_array_equal(runs.trace(7, h=0.04).x[0], [[0.5], [-0.25]])
    assert_array_equal(runs.mean("output_alive").value, [[2, 2], [2, 2]])
    assert contents(tmp_path) == before


def test_an_unfinished_one_opens_whole(store):
    runs = eg.load(store)
    assert runs.status.tolist() == STATUS
    assert (runs.replicas[1].error, runs.replicas[1].trace.steps.tolist()) == (
        "ZeroDivisionError: broken",
        [0, 2],
    )
    assert_whole(runs)


def test_resuming_migrates_it_and_keeps_the_users_files(store):
    mine = [store / "replicas/notes.txt", store / "replicas/velocity_cap=1/seed=4/x/mine.csv"]
    mine += [store / "cloned/c/figure.png", store / "cloned/c/77", store / "seed/c/77"]
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    with pytest.raises(eg.MismatchError, match="objective is not"):
        eg.resume(store, eg.Objective(lambda x: value(x) + 1, lambda x: 2 * x, batched=True))
    assert_same_ensemble(eg.resume(store, BOWL), ensemble())
    assert_same_ensemble(eg.load(store), ensemble())
    xr.testing.assert_identical(xr.open_zarr(store).load(), ensemble().to_xarray())
    old = (
        file
        for file in contents(store)
        if file.parts[len(store.parts)] == "replicas" or "c" in file.parts
    )
    assert sorted(old) == sorted(mine)
    assert not [*store.glob(".*"), *store.glob("*.npz"), *store.glob("ensemble.json")]


def test_it_can_grow_or_be_overwritten(store):
    sweep = {"velocity_cap": [3, np.inf, 1]}
    shutil.copytree(store, other := store.with_name("other"))
    assert_same_ensemble(ensemble(store=store, sweep=sweep), ensemble(sweep=sweep))
    ensemble(store=other, steps=2, overwrite=True)
    assert_same_ensemble(eg.load(other), ensemble(steps=2))
    assert not (other / "replicas").exists()


@pytest.mark.filterwarnings("ignore::UserWarning:zarr")
def test_what_xarray_added_outlasts_the_migration(store):
    xr.Dataset({"mine": ("seed", [1.0, 2, 3])}, attrs={"note": "all"}).to_zarr(store, mode="a")
    replica = store / "replicas/velocity_cap=1/seed=4"
    own = xr.Dataset({"weight": ("walker", [1, 2, 3, 4, 5])}, attrs={"note": "this one"})
    own.to_zarr(replica, mode="a")
    assert ensemble(store=store, seeds=[1, 2**70, 4], x=STARTS[::-1]).finished
    shown = xr.open_zarr(store)
    assert (shown.mine.dims, shown.mine.values.tolist()) == (("seed",), [1, 2, 3])
    assert shown.attrs["note"] == "all"
    xr.testing.assert_identical(xr.open_zarr(replica).load(), own)


def test_an_overwrite_leaves_no_array_of_the_old_sweep(store):
    ensemble(store=store, sweep=None, overwrite=True)
    assert not (store / "velocity_cap").exists()


@posix
def test_a_killed_migration_loses_nothing(store):
    code = """
def prepare(path):
    shutil.copytree("ensemble", path, copy_function=os.link)
def value(x):
    return (x**2).sum(axis=1)
def job(path):
    eg.resume(path, eg.Objective(value, lambda x: 2 * x, batched=True))
"""
    stores = killed_at_each_change(store.parent, code, stride=131)
    assert len(stores) > 15
    for path in stores:
        assert_whole(eg.load(path))
        assert xr.open_zarr(path, chunks=None).load().sizes["seed"] == 3
        assert eg.resume(path, BOWL).finished
        assert_whole(eg.load(path))
