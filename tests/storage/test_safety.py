"""A store changes no run and loses nothing, whatever else happens to its directory."""

import errno
import itertools
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import euclidean_gas as eg
from euclidean_gas.storage import _files
from support import FIXTURES
from support.kills import posix
from support.storing import LEVELS, assert_same_run, bowl, contents, make_swarm, stop_at


@pytest.fixture
def path(quick_path):
    return quick_path / "run.zarr"


def disc(x):
    return np.hypot(*x.T) < 0.9


def fitness(reward, diversity):
    return np.exp(reward - diversity)


OBSERVE = {"x": lambda state: state.x.mean(axis=0), "P(x > 0)": lambda state: (state.x > 0).mean()}
OWN = {"objective": bowl(), "valid": disc, "fitness": fitness}


def open_swarm(**changes):
    config = eg.GasConfig(2, periodic=[True, False], collision="copy", donor_history=1, jitter=0.4)
    return eg.Swarm(config, n=30, seed=3, **OWN | changes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("record", LEVELS)
def test_every_setting_is_stored_and_resumed(path, record):
    schedule = {"mass": np.linspace(1, 2, 14), "high": np.linspace([2, 2], [1, 0.5], 14)}
    options = {"record": record, "every": 4, "schedule": schedule, "observe": OBSERVE}
    swarm, expected = open_swarm(), open_swarm().run(14, **options)
    swarm.run(14, store=path, callback=stop_at(5), **options)
    assert eg.restore(path, **OWN).config == swarm.config
    eg.resume(path, observe=OBSERVE, callback=stop_at(8), **OWN)
    assert_same_run(eg.resume(path, observe=dict(reversed(OBSERVE.items())), **OWN), expected)
    xr.testing.assert_equal(xr.open_zarr(path), expected.to_xarray())
    eg.load(path).save(path / "saved")
    assert_same_run(eg.load(path / "saved"), expected)
    assert eg.load(path).to_dataframe().equals(expected.to_dataframe())
    assert type(eg.load(path).summary) is dict


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fitness": lambda r, d: fitness(r, d) * (1 + 1e-12)}, "fitness is not"),
        ({"valid": lambda x: np.hypot(*x.T) < 0.5}, "valid region is not"),
        ({"valid": lambda x: np.hypot(*x.T) < 1.5}, "valid region is not"),
        ({"valid": eg.regions.Ball()}, "it was disc, and is Ball"),
        ({"observe": OBSERVE | {"x": lambda state: state.v[0]}}, "observable 'x' is not"),
        ({"observe": {"x": OBSERVE["x"]}}, "has the observables"),
        ({"observe": None}, "pass it again as observe="),
        ({"valid": None}, "pass it again as valid="),
    ],
)
def test_a_change_in_any_role_is_refused(path, changes, message):
    open_swarm().run(14, store=path, every=4, observe=OBSERVE, callback=stop_at(5))
    with pytest.raises((eg.MismatchError, TypeError), match=message):
        eg.resume(path, **OWN | {"observe": OBSERVE} | changes)


@pytest.mark.parametrize("step", [0, 5])
def test_outside_data_that_matters_at_one_walker_of_a_stored_step_is_noticed(path, step):
    x = make_swarm(500, objective=bowl()).run(6, record="states").x[step, 333]
    np.save(file := str(path.with_name("dent.npy")), [9.0, 9.0])
    dented = eg.Objective(
        lambda y: (y**2).sum(axis=1) + (y == np.load(file)).all(axis=1), lambda y: 2 * y, True
    )
    make_swarm(500, objective=dented).run(20, store=path, callback=stop_at(6))
    np.save(file, x)
    with pytest.raises(eg.MismatchError, match="its reward was"):
        eg.resume(path, dented)


def test_storing_makes_no_calls_of_its_own_and_noise_can_be_let_through(path, monkeypatch):
    monkeypatch.setattr("euclidean_gas.storage._writer.SECONDS_BETWEEN_COMMITS", 0)

    def noisy():
        rng = np.random.default_rng(0)
        return eg.Objective(
            lambda x: rng.normal(size=len(x)), lambda x: rng.normal(x), batched=True
        )

    stored = make_swarm(objective=(function := noisy())).run(30, store=path, callback=stop_at(20))
    assert_same_run(stored, make_swarm(objective=noisy()).run(30, callback=stop_at(20)))
    with pytest.raises(eg.MismatchError, match="verify=False"):
        eg.resume(path, function)
    assert eg.resume(path, function, verify=False).finished


def test_no_file_of_the_users_is_deleted(path):
    make_swarm().run(9, record="states", store=path, callback=stop_at(4))
    names = "checkpoint/4.npz checkpoint/1.tmp x/c.0.0.0.bak x/c.7.0.0 x/0.0.0.txt cloned/2027"
    for name in names.split():
        (path / name).write_text("mine")
    eg.resume(path)
    for record in ("states", "summary"):
        make_swarm().run(2, record=record, store=path, overwrite=True)
    assert all((path / name).read_text() == "mine" for name in names.split())


def test_an_overwrite_that_takes_no_step_keeps_the_old_run(path):
    expected, before = make_swarm().run(3, record="states", store=path), contents(path)
    with pytest.raises(ZeroDivisionError):
        make_swarm(objective=eg.Objective(lambda x: 1 / 0, "numeric")).run(
            3, store=path, overwrite=True
        )
    assert contents(path) == before
    assert_same_run(expected, make_swarm().run(3, record="states"))


@posix
def test_a_writer_whose_store_was_moved_leaves_the_next_run_alone(path):
    found = {}

    def move(swarm):
        if swarm.steps_taken == 3:
            path.rename(path.with_name("old"))
            make_swarm(seed=2).run(5, record="states", store=path)
            found.update(contents(path))

    with pytest.raises(eg.StoreError, match="was moved"):
        make_swarm().run(9, record="states", store=path, callback=move)
    assert contents(path) == found
    assert_same_run(eg.resume(path.with_name("old")), make_swarm().run(9, record="states"))


@posix
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_without_locks_a_store_works_and_the_later_of_two_writers_wins(path, monkeypatch, code):
    def flock(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", flock)
    with pytest.raises(eg.StoreError, match="taken over"):
        make_swarm().run(
            1, store=path, callback=lambda _: make_swarm(seed=2).run(4, store=path, overwrite=True)
        )
    assert_same_run(eg.load(path), make_swarm(seed=2).run(4))
    assert os.listdir(path.parent) == [path.name]


def test_a_writer_waits_for_a_reader_that_holds_a_file_open(path, monkeypatch):
    replace, refusals = os.replace, itertools.count()

    def as_on_windows(source, target):
        if str(target).endswith("zarr.json") and next(refusals) in (20, 21, 22):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    assert_same_run(make_swarm().run(5, store=path), make_swarm().run(5))
    assert next(refusals) > 22


@posix
def test_macos_is_asked_for_a_full_flush(path, monkeypatch):
    calls = []
    monkeypatch.setattr(_files.sys, "platform", "darwin")
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda descriptor, command: calls.append(command))
    make_swarm().run(5, store=path, callback=stop_at(2))
    eg.resume(path)
    assert set(calls) == {51}


@pytest.fixture
def old_stores(quick_path):
    shutil.unpack_archive(FIXTURES / "unfinished-format-1.zip", quick_path)
    return quick_path


def value(x):
    return (x**2).sum(axis=1)


def write_back(path):
    data = xr.open_zarr(path, chunks=None).load()
    data["centre"] = data.x.mean("walker")
    data["size"] = "dim", [4, 4]
    data.to_zarr(path, mode="a")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("meddle", [id, write_back])
@pytest.mark.parametrize("format", [1, 3])
def test_a_run_resumes_in_either_format_and_after_xarray_has_written_to_it(
    old_stores, format, meddle
):
    objective = eg.Objective(value, lambda x: 2 * x, batched=True)
    swarm = make_swarm(5, objective=objective, collision="copy", donor_history=2)
    expected, path = swarm.replace().run(12, record="states", every=4), old_stores / "run"
    if format == 3:
        swarm.run(12, record="states", every=4, store=path, overwrite=True, callback=stop_at(6))
    meddle(path)
    for other in (bowl(scale=2), bowl(pull=2)):
        with pytest.raises(eg.MismatchError):
            eg.resume(path, other)
    expected = replace(expected, version="0.1.0") if format == 1 else expected
    assert_same_run(eg.resume(path, objective), expected)
    shown = xr.open_zarr(path)
    xr.testing.assert_equal(
        shown.drop_vars(["size", "centre"], errors="ignore"), expected.to_xarray()
    )
    assert ("size" in shown) == (path / "centre").exists() == (meddle is write_back)
    if meddle is write_back:
        # Format 1 had the state at which the run stopped among the others.
        along = "centre_step" if format == 1 else "step"
        assert (shown["size"].dims, shown.centre.dims) == (("dim",), (along, "dim"))
    next((path / "cloned").glob("*0")).unlink()
    with pytest.raises(eg.StoreError, match="missing"):
        eg.load(path).summary  # noqa: B018


def test_a_run_of_format_1_that_lost_its_probes_is_still_checked(old_stores):
    with pytest.raises(eg.MismatchError, match="its value was"):
        eg.resume(old_stores / "unprobed", eg.Objective(lambda x: 2 * x[0] ** 2, "numeric"))
    assert eg.resume(old_stores / "unprobed", eg.Objective(lambda x: x[0] ** 2, "numeric")).finished


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["run", "new", "runs"])
@pytest.mark.parametrize("mode", ["w", "a"])
def test_a_rechunked_store_is_told_so(old_stores, name, mode):
    make_swarm().run(5, store=old_stores / "new")
    eg.ensemble(eg.GasConfig(2), bowl(), n=3, steps=5, seeds=2, store=old_stores / "runs")
    data = xr.open_zarr(old_stores / name).load().drop_encoding()
    shutil.rmtree(old_stores / name / "cloned")
    chunks = {"cloned": {"chunks": (1,) * data.cloned.ndim}}
    (data if mode == "w" else data[["cloned"]]).to_zarr(
        old_stores / name, mode=mode, encoding=chunks, consolidated=mode == "w"
    )
    with pytest.raises(eg.StoreError, match="rechunked"):
        eg.load(old_stores / name).summary["cloned"]
