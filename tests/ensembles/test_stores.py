"""Stored ensembles: skipping, growing, resuming and refusing."""

import json
import shutil

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import euclidean_gas as eg
from euclidean_gas.ensembles import ReplicaWarning
from euclidean_gas.storage import BusyError, MismatchError, StoreError
from support import FIXTURES
from support.experiments import BOWL, CONFIG
from support.storing import assert_same_run

OPTIONS = {"n": 6, "steps": 8, "seeds": 2, "sweep": {"h": [0.02, 0.04]}, "record": "states"}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs"


def run(store, objective=BOWL, config=CONFIG, **changes):
    return eg.ensemble(config, objective, store=store, **OPTIONS | changes)


def assert_same_ensemble(found, expected):
    assert (found.sweep, found.seeds, found.config) == (
        expected.sweep,
        expected.seeds,
        expected.config,
    )
    for stored, replica in zip(found, expected, strict=True):
        assert (stored.name, stored.status, stored.n) == (replica.name, replica.status, replica.n)
        assert_same_run(stored.trace, replica.trace)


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


def test_each_replica_is_a_store_with_a_readable_name(store):
    runs = run(store)
    assert_array_equal(xr.open_zarr(store / "replicas/h=0.04/seed=1").x, runs.trace(1, h=0.04).x)


def test_labels_stay_inside_the_store(store):
    run(store, sweep={"h": {"../../Up": 0.02, "../../up": 0.04}})
    assert [path.name for path in store.parent.iterdir()] == ["runs"]
    assert len(list(store.glob("replicas/*/seed=0"))) == 2


def test_finished_replicas_are_skipped_and_the_ensemble_may_grow(store):
    run(store)
    before = files(store / "replicas")
    run(store)
    assert files(store / "replicas") == before
    grown = {"seeds": [5, 1, 0], "sweep": {"h": [0.04, 0.03, 0.02]}}
    run(store, **grown)
    assert before.items() < files(store / "replicas").items()
    assert_same_ensemble(eg.load(store), run(None, **grown))
    assert xr.open_zarr(store).cloned.shape == (3, 3, 8)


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
        ({"objective": BOWL}, "objective is not"),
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
    shutil.rmtree(store / "replicas/h=0.02/seed=1")
    monkeypatch.setattr("euclidean_gas._core.STREAM_VERSION", 99)
    for go_on in (run, eg.resume):
        with pytest.raises(MismatchError, match="random streams"):
            go_on(store)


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
    with pytest.raises(TypeError, match="give objective="):
        eg.resume(store)
    assert_same_ensemble(eg.resume(store, bowl()), run(None, bowl(), **start))
    assert eg.resume(store).finished
    assert "already finished" in capsys.readouterr().err


def test_a_second_writer_is_refused(store):
    def intrude(x):
        with pytest.raises(BusyError, match="another run is writing"):
            run(store, overwrite=True)

    assert run(store, bowl(hook=intrude), steps=1, workers=1).finished


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("consolidated", [True, False])
def test_adding_an_array_with_xarray_loses_nothing(store, consolidated):
    single = store.with_name("single")
    swarm = eg.Swarm(CONFIG, BOWL, n=4, seed=5)
    swarm.run(6, record="states", store=single, callback=lambda swarm: swarm.steps_taken == 3)
    run(store)
    for path in (single, store):
        xr.Dataset({"mine": ("k", [1, 2])}).to_zarr(path, mode="a", consolidated=consolidated)
    assert_same_run(eg.resume(single), eg.Swarm(CONFIG, BOWL, n=4, seed=5).run(6, record="states"))
    assert run(store, seeds=3).finished
    assert_array_equal(xr.open_zarr(store, consolidated=False).mine, [1, 2])


def test_xarray_opens_an_ensemble_while_it_runs(store, monkeypatch):
    monkeypatch.setattr("euclidean_gas.ensembles._stored.monotonic", lambda: 0.0)
    monkeypatch.setattr("euclidean_gas.ensembles._stored._SECONDS_BETWEEN_SUMMARIES", 0.0)
    seen = set()

    def look(steps):
        if steps:
            seen.add(int((xr.open_zarr(store).status == "completed").sum()))

    run(store, sweep=None, workers=1, progress=look)
    assert seen == {0, 1}


def test_a_removed_replica_is_run_again(store):
    sweep = {"objective": [BOWL, eg.objectives.Rastrigin()]}
    run(store, sweep=sweep)
    shutil.rmtree(next(store.glob("replicas/*/seed=1")))
    assert eg.load(store).counts["unfinished"] == 1
    assert_same_ensemble(eg.resume(store), run(None, sweep=sweep))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:100], "damaged"),
        (lambda text: text.replace('"steps": 8', '"steps": 9'), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"format": 2}), "upgrade"),
    ],
)
def test_a_damaged_or_newer_manifest_is_named(store, edit, message):
    run(store)
    manifest = store / "ensemble.json"
    manifest.write_text(edit(manifest.read_text()))
    with pytest.raises(StoreError, match=message):
        eg.load(store)


def test_format_1_still_opens(tmp_path):
    shutil.unpack_archive(FIXTURES / "ensemble-format-1.zip", tmp_path)
    runs = eg.load(tmp_path)
    assert (runs.sweep, runs.seeds, runs.finished) == ({"h": (0.02, 0.04)}, (7,), True)
    assert_array_equal(runs.trace(7, h=0.04).x[0], [[0.5], [-0.25]])
    assert_array_equal(runs.mean("output_alive").value, [[2, 2], [2, 2]])
