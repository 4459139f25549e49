"""Stores give back what was run, to the package and to xarray."""

import json
import pickle
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr

import euclidean_gas as eg
from euclidean_gas import storage
from euclidean_gas.storage import StoreError
from euclidean_gas.storage import _chunks as chunks
from euclidean_gas.storage import _layout as layout
from support import FIXTURES
from support.storing import (
    LEVELS,
    assert_same_bits,
    assert_same_run,
    bowl,
    contents,
    make_swarm,
    stop_at,
)

pytestmark = pytest.mark.filterwarnings("error")

FIXTURE = FIXTURES / "format-1.zarr"
CASES = {
    "canonical": {},
    "lone walker": {"n": 1, "d": 1},
    "unbounded": {"d": 3, "low": [-np.inf, -1, -2], "high": np.inf, "seed": 2**128 - 1},
    "history": {"collision": "copy", "donor_history": 2},
    "dying out": {"n": 3, "low": -0.02, "high": 0.02},
    "python": {"objective": bowl(), "extra_force": lambda x, v: -v},
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.zarr"


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 1000)


@pytest.mark.parametrize("record", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_streaming_and_saving_keep_every_bit(path, small_chunks, case, record):
    options = {"record": record, "every": 3, "metadata": {"note": "é", "sizes": np.arange(2)}}
    expected = make_swarm(**CASES[case]).run(20, **options)
    assert expected.metadata == {"note": "é", "sizes": [0, 1]}
    assert expected.status == ("extinct" if case == "dying out" else "completed")
    assert_same_run(make_swarm(**CASES[case]).run(20, store=path, **options), expected)
    expected.save(path / "saved")
    eg.load(path / "saved").save(path / "again")
    assert_same_run(eg.load(path / "again"), expected)


@pytest.mark.parametrize("record", LEVELS)
@pytest.mark.parametrize("steps", [0, 7])
def test_xarray_opens_a_store_as_the_trace_gives_it(path, small_chunks, record, steps):
    expected = make_swarm(high=np.inf).run(steps, record=record, every=2).to_xarray()
    stored = make_swarm(high=np.inf).run(steps, record=record, every=2, store=path)
    xr.testing.assert_identical(stored.to_xarray(), expected)
    opened = xr.open_zarr(path)
    xr.testing.assert_equal(opened, expected)
    assert all(opened[name].dtype == expected[name].dtype for name in expected.variables)
    assert json.loads(opened.attrs["config"])["high"] == np.inf
    for file in path.rglob("zarr.json"):
        json.loads(file.read_bytes(), parse_constant=pytest.fail)


def test_the_dataset_names_its_dimensions(path):
    trace = make_swarm(d=3).run(5, record="full", every=2)
    trace.save(path)
    data = xr.open_zarr(path, consolidated=False, chunks=None)
    assert data.x.dims == data.v.dims == ("step", "walker", "dim")
    assert_same_bits(data.x.sel(step=4), trace.x[2])
    assert_same_bits(data.cloned.sel(summary_step=3), trace.summary["cloned"][2])
    assert_same_bits(data.B1_v.sel(traced_step=4), trace[3].stages["B1"].v)
    first, second, _ = data.rotation_count.values
    assert second > 0
    assert_same_bits(data.rotations[first : first + second], trace[3].rotations)


def test_a_later_run_of_a_swarm_keeps_its_step_numbers_and_replays(path):
    swarm, twin = make_swarm(), make_swarm()
    swarm.run(5), twin.run(5)
    trace = swarm.run(3, record="full", store=path)
    assert (list(trace.steps), trace.planned, trace[-1].step) == ([5, 6, 7, 8], range(5, 8), 8)
    other_seed = eg.Swarm(twin.config, twin.objective, x=twin.x, v=twin.v, seed=1)
    for step in trace:
        other_seed.step(step.innovations)
    np.testing.assert_allclose(other_seed.x, swarm.x, atol=1e-12)


def test_rotations_are_written_in_pieces(path, monkeypatch):
    monkeypatch.setattr(layout, "_BYTES_OF_ROTATIONS", 2 * 8 * 5 * 5)
    expected = make_swarm(60, 5).run(3, record="full")
    assert len(expected[0].rotations) > 4
    assert_same_run(make_swarm(60, 5).run(3, record="full", store=path), expected)


MASK = np.arange(12) % 5 == 0
KEYS = [
    *(0, -1, np.int64(5), (3, 2), (3, 2, 1), slice(None), slice(2, 11, 4), slice(None, None, -3)),
    *(slice(4, 4), (slice(None), 3), (slice(1, 9), slice(2, 5), 0), ..., (..., 0), (), None),
    *((..., 1, 2, 0), (..., None), (2, ..., 1), [7, 0, 7, -1], MASK, (MASK, 1), ([1, 9], [2, 3])),
    *((slice(3, 8), [1, 4]), (4, slice(None), [0]), np.ones((12, 20), bool), [[0, 1], [5, 3]], []),
]


def test_stored_states_index_and_compute_like_arrays(path, small_chunks):
    x = make_swarm().run(11, record="states").x
    trace = make_swarm().run(11, record="states", store=path)
    for key in KEYS:
        assert_same_bits(trace.x[key], x[key], str(key))
    assert (trace.x.shape, trace.x.dtype, len(trace.x), trace.x.size) == (x.shape, float, 12, 480)
    assert_same_bits(list(trace.x), x)
    assert_same_bits(2 * trace.x - trace.x.mean(axis=1, keepdims=True), 2 * x - x.mean(1)[:, None])
    assert_same_bits(np.linalg.norm(trace.x, axis=2), np.linalg.norm(x, axis=2))
    assert_same_bits(trace.x[trace.alive], x[np.asarray(trace.alive)])
    assert_same_bits(pickle.loads(pickle.dumps(trace)).x, x)
    with pytest.raises(IndexError, match="12"):
        trace.x[12]
    with pytest.raises(ValueError, match="read-only"):
        np.add(x, 1, out=trace.x)
    with pytest.raises(ValueError, match="read-only"):
        trace.x[0][0] = 1


def peak_memory(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_writing_and_reading_need_little_memory(path):
    make_swarm().run(1, store=path)
    swarm, size = make_swarm(10_000), 200 * 10_000 * 2 * 8
    assert (
        peak_memory(lambda: swarm.run(199, record="states", store=path, overwrite=True)) < size / 4
    )
    assert peak_memory(lambda: (eg.load(path).x[-1], eg.load(path).x[:, 7])) < size / 4
    assert peak_memory(lambda: eg.load(path).to_xarray().x[3].values) < size / 4
    assert peak_memory(lambda: np.asarray(eg.load(path).x)) >= size


def test_the_first_format_still_opens_and_restores():
    before = contents(FIXTURE)
    trace = eg.load(FIXTURE)
    assert (trace.status, trace.record, trace.every, len(trace)) == ("stopped", "full", 2, 3)
    assert (trace.seed, trace.n, trace.planned) == (2**100 + 1, 12, range(6))
    assert trace.config == eg.GasConfig.euclidean(d=2, high=[2, np.inf])
    assert trace.metadata == {"purpose": "format 1"}
    assert storage.restore(FIXTURE).objective == eg.objectives.Quadratic(center=0.3)
    assert list(trace.steps) == [0, 2, 3]
    assert trace.x[-1, 0].tolist() == [0.6354461030757378, 0.1446253660334953]
    (step,) = trace
    assert_same_bits(step.stages["terminal"].x, trace.x[1])
    np.testing.assert_allclose(step.rotations[0] @ step.rotations[0].T, np.eye(2), atol=1e-14)
    assert_same_bits(xr.open_zarr(FIXTURE).x, trace.x)
    swarm = storage.restore(FIXTURE)
    assert (swarm.steps_taken, swarm.best.value) == (3, trace.summary["input_best_objective"].min())
    assert_same_bits(swarm.v, trace.v[-1])
    assert contents(FIXTURE) == before


def test_opening_imports_and_unpickles_nothing(path, tmp_path):
    (tmp_path / "landscape.py").write_text("def value(x):\n    return float(x @ x)\n")
    write = """
import euclidean_gas as eg, landscape
swarm = eg.Swarm(eg.GasConfig(2), eg.Objective(landscape.value, "numeric"), n=5)
swarm.run(2, record="full", store="run.zarr", metadata={"objective": "landscape:value"})
"""
    read = """
import sys, euclidean_gas as eg
events = []
sys.addaudithook(lambda event, _: events.append(event))
trace = eg.load("run.zarr")
trace.x[0], trace[0].rotations, eg.restore("run.zarr", eg.objectives.Flat())
assert "value" in trace.functions["objective"]["text"]
assert "pickle.find_class" not in events and not {"landscape", "xarray"} & set(sys.modules)
"""
    for code in (write, read):
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_missing_extra_gives_the_install_command(path, monkeypatch):
    trace = make_swarm().run(1)
    for module in ("google_crc32c", "xarray"):
        monkeypatch.setitem(sys.modules, module, None)
    for use in (trace.to_xarray, lambda: trace.save(path), lambda: make_swarm().run(1, store=path)):
        with pytest.raises(ImportError, match=r'pip install "\.\[store\]"'):
            use()
    assert not list(path.parent.iterdir())


def test_a_store_is_replaced_only_on_request(path):
    old = make_swarm().run(4, record="full", store=path)
    (path / "gate" / "notes.txt").write_text("mine")
    before, swarm = contents(path), make_swarm(seed=8)
    for write in (lambda: swarm.run(2, store=path), lambda: make_swarm().run(1).save(path)):
        with pytest.raises(FileExistsError, match="overwrite=True"):
            write()
    with pytest.raises(FileExistsError, match="is read from"):
        old.save(path, overwrite=True)
    for wrong in ({"every": 0}, {"metadata": {"a": object()}}, {"overwrite": "no"}):
        with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
            swarm.run(2, store=path, **{"overwrite": True} | wrong)
    assert (contents(path), swarm.steps_taken) == (before, 0)
    assert swarm.run(4, record="states", store=path, overwrite=True).seed == 8
    assert (path / "gate" / "notes.txt").read_text() == "mine"
    assert not (path / "rotations").exists()
    with pytest.raises(StoreError, match="overwritten"):
        old.x[0]
    shutil.rmtree(path)
    with pytest.raises(StoreError, match="removed"):
        old.v[0]


def test_nothing_but_a_store_is_ever_replaced(tmp_path):
    (tmp_path / "data" / "x").mkdir(parents=True)
    (tmp_path / "data" / "x" / "results.csv").write_text("1")
    (tmp_path / "file").write_text("1")
    zarr.create_group(tmp_path / "other.zarr").create_array("x", data=np.arange(3))
    before = contents(tmp_path)
    for name in ("data", "file", "other.zarr", "."):
        with pytest.raises(FileExistsError, match="never overwritten"):
            make_swarm().run(1, store=tmp_path / name, overwrite=True)
        with pytest.raises(StoreError, match="not the store of a run"):
            eg.load(tmp_path / name)
    assert contents(tmp_path) == before


def test_paths_as_users_give_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trace = make_swarm().run(1, record="states", store=".")
    assert len(make_swarm().run(2, store="deep/er/été 1/")) == 2
    monkeypatch.chdir("deep")
    assert trace.x[0].shape == (20, 2)
    with pytest.raises(FileNotFoundError, match="no store"):
        eg.load("absent")
    for wrong in ("", True, "s3://bucket/run"):
        with pytest.raises((TypeError, ValueError), match="a store must be"):
            make_swarm().run(1, store=wrong)


def flip(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 3] ^= 1
    file.write_bytes(data)


def cut(file):
    file.write_bytes(file.read_bytes()[:-9])


@pytest.mark.parametrize("harm", [flip, cut, Path.unlink])
@pytest.mark.parametrize("name", ["x/c.0.0.0", "cloned/c.0", "checkpoint/4-*.npz", "zarr.json"])
def test_damage_is_reported_and_never_read_as_data(path, name, harm):
    make_swarm().run(9, record="states", store=path, callback=stop_at(4))
    if (name, harm) == ("zarr.json", flip):
        text = (path / name).read_text()
        (path / name).write_text(text.replace(r"\"h\": 0.04", r"\"h\": 0.05"))
    else:
        harm(next(path.glob(name)))
    name = name.partition("*")[0]
    with pytest.raises(StoreError, match=f"damaged.*{name}"):
        eg.resume(path)
    if "checkpoint" not in name:
        with pytest.raises(StoreError, match=f"damaged.*{name}"):
            eg.load(path).save(path.with_name("copy"))
    assert list(path.parent.iterdir()) == [path]
    assert make_swarm().run(1, store=path, overwrite=True).finished


def test_a_missing_chunk_does_not_reach_xarray_as_fill_values(path):
    trace = make_swarm().run(3, record="states", store=path)
    (path / "v" / "c.0.0.0").unlink()
    with pytest.raises(StoreError, match="missing"):
        trace.to_xarray().load()


def test_added_attributes_are_allowed_and_a_later_format_is_not(path):
    make_swarm().run(3, store=path)
    zarr.open_group(path).attrs["note"] = "mine"
    assert len(eg.load(path)) == 3
    zarr.open_group(path).attrs["format_version"] = 4
    with pytest.raises(StoreError, match=r"format 4.*upgrade"):
        eg.load(path)
