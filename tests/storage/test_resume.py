"""Whatever breaks a stored run, what was committed opens, and resuming ends on the same bits."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import xarray as xr

import euclidean_gas as eg
from euclidean_gas import _core, storage
from euclidean_gas.storage import BusyError, MismatchError, StoreError
from euclidean_gas.storage import _chunks as chunks
from euclidean_gas.storage import _run_writer as run_writer
from euclidean_gas.storage import _writer as writer
from support import FIXTURES
from support.kills import killed_at_each_change, killed_at_random, posix
from support.storing import (
    BOWL,
    LEVELS,
    assert_same_bits,
    assert_same_run,
    bowl,
    contents,
    make_swarm,
    stop_at,
)

HISTORY = {"collision": "copy", "donor_history": 2}
#: What `commit_often` does, for another process.
PRELUDE = f"""
import os, signal, sys
sys.path.insert(0, {str(FIXTURES.parent)!r})
import euclidean_gas as eg
from euclidean_gas.storage import _chunks as chunks, _writer as writer
from support.storing import make_swarm
chunks._CHUNK_BYTES, writer.SECONDS_BETWEEN_COMMITS = 4000, 0
writer._CHECKPOINT_BYTES_A_SECOND = 1e30
"""


@pytest.fixture
def path(quick_path):
    return quick_path / "run.zarr"


@pytest.fixture(params=["at once", "in the background"])
def writing(request, monkeypatch):
    if request.param == "in the background":
        monkeypatch.setattr(run_writer, "_NUMBERS_WORTH_A_THREAD", 0)


@pytest.fixture
def commit_often(monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 4000)
    monkeypatch.setattr(writer, "SECONDS_BETWEEN_COMMITS", 0)
    monkeypatch.setattr(writer, "_CHECKPOINT_BYTES_A_SECOND", 1e30)


def start(code, path):
    command = [sys.executable, "-c", PRELUDE + code]
    return subprocess.Popen(command, cwd=path.parent, stdout=subprocess.PIPE, text=True)


def assert_beginning(path, expected):
    """The store holds a beginning of the run. Returns its number of steps."""
    found = eg.load(path)
    for name, values in expected.summary.items():
        assert_same_bits(found.summary[name], values[: len(found)], name)
    if found.record != "summary":
        regular = np.isin(found.steps, expected.steps).sum()
        assert regular == (expected.steps <= len(found)).sum()
        assert_same_bits(found.x[:regular], expected.x[:regular])
    return len(found)


@pytest.mark.parametrize("record", LEVELS)
@pytest.mark.parametrize("fields", [{}, HISTORY], ids=["canonical", "history"])
def test_a_run_stopped_again_and_again_ends_like_an_unbroken_one(path, writing, record, fields):
    swarms = make_swarm(**fields), make_swarm(**fields)
    for swarm in swarms:
        swarm.run(2)
    options = {"record": record, "every": 4, "metadata": {"a": 1}}
    expected = swarms[0].run(14, **options)
    swarms[1].run(14, store=path, callback=stop_at(5), **options)
    for step in (6, 9, 16):
        assert eg.resume(path, callback=stop_at(step)).summary["step"][-1] == step
    assert_same_run(eg.resume(path, threads=1), expected)
    last, *others = sorted(os.listdir(path / "checkpoint"))
    assert (last[:3], others) == ("16-", ["euclidean-gas.lock", "header.json", "zarr.json"])


@pytest.mark.parametrize("n", [5, 20_000])
def test_a_stopped_trace_keeps_its_last_state_when_the_store_moves_on(path, n):
    options = {"record": "states", "every": 4, "callback": stop_at(6)}
    stopped = make_swarm(n).run(12, store=path, **options)
    assert list(eg.resume(path).steps) == [0, 4, 8, 12]
    expected = make_swarm(n).run(12, **options)
    assert_same_run(stopped, expected)
    xr.testing.assert_identical(stopped.to_xarray(), expected.to_xarray())


def test_a_run_that_dies_out_keeps_its_last_state_when_resumed(path):
    fields, options = {"n": 3, "low": -0.02, "high": 0.02}, {"record": "full", "every": 50}
    expected = make_swarm(**fields).run(100, **options)
    with pytest.raises(ZeroDivisionError):
        make_swarm(**fields).run(100, store=path, callback=lambda s: 1 / (not s.extinct), **options)
    assert (eg.load(path).status, expected.status) == ("interrupted", "extinct")
    assert_same_run(eg.resume(path), expected)


def test_resuming_a_finished_run_says_so_and_changes_nothing(path, capsys):
    expected = make_swarm(objective=bowl()).run(5, store=path)
    before = contents(path)
    assert_same_run(eg.resume(path), expected)
    assert "already finished: completed after 5 steps" in capsys.readouterr().err
    assert contents(path) == before
    with pytest.raises(MismatchError):
        eg.resume(path, bowl(scale=2))


@posix
@pytest.mark.parametrize(("record", "every"), [("summary", 1), ("states", 3), ("full", 40)])
def test_a_run_survives_being_killed_at_any_time(quick_path, record, every):
    options = {"steps": 200, "record": record, "every": every}
    expected = make_swarm(objective=bowl(), **HISTORY).run(**options)
    code = f"""
def job(path):
    make_swarm(objective=bowl(), **{HISTORY}).run(store=path, callback=id, **{options})
"""
    for store in killed_at_random(quick_path, code):
        shown = xr.open_zarr(store, chunks=None).load()
        assert assert_beginning(store, expected) <= shown.sizes["summary_step"]
        assert_same_bits(shown.cloned, expected.summary["cloned"][: shown.sizes["summary_step"]])
        assert_same_run(eg.resume(store, bowl()), expected)


@posix
def test_a_run_survives_being_killed_before_each_change_to_its_directory(quick_path):
    code = """
def job(path):
    make_swarm().run(8, record="states", every=2, store=path, callback=lambda s: s.steps_taken == 3)
    eg.resume(path)
"""
    expected, reached = make_swarm().run(8, record="states", every=2), set()
    stores = killed_at_each_change(quick_path, code)
    for store in stores:
        reached.add(assert_beginning(store, expected))
        assert_same_run(eg.resume(store), expected)
    assert len(stores) > 50
    assert reached == {0, 3, 8}


@posix
def test_a_killed_overwrite_leaves_the_old_run_or_the_new_one(quick_path):
    code = """
def prepare(path):
    make_swarm(seed=1).run(5, record="states", store=path)
def job(path):
    make_swarm(7, seed=2).run(3, store=path, overwrite=True)
"""
    old, new, seeds = make_swarm(seed=1).run(5, record="states"), make_swarm(7, seed=2).run(3), []
    for store in killed_at_each_change(quick_path, code, stride=3):
        seeds.append(eg.load(store).seed)
        assert_same_run(eg.resume(store), old if seeds[-1] == 1 else new)
    # Early kills leave the old run and late ones the new, and both cases occur.
    assert seeds == sorted(seeds) != sorted(seeds, reverse=True)


@posix
@pytest.mark.parametrize("step", [0, 8, 20])
def test_a_run_survives_a_disk_that_takes_no_more(path, commit_often, writing, step):
    import resource

    options, limits = {"record": "states", "every": 2}, resource.getrlimit(resource.RLIMIT_FSIZE)
    expected, swarm = make_swarm(100).run(20, **options), make_swarm(100)

    filled_at = []

    def fill(done):
        if done >= step:
            filled_at.append(done)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))

    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
            swarm.run(20, store=path, progress=fill, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert assert_beginning(path, expected) == len(swarm.partial_trace) <= filled_at[0]
    assert not list(path.rglob("*.tmp"))
    assert_same_run(eg.resume(path), expected)


def test_a_run_survives_a_full_file_system(path):
    tmp_path = path.parent
    (tmp_path / "small").mkdir()
    code = """
import errno, shutil
try:
    make_swarm(300).run(400, record="states", store="small/run.zarr")
except OSError as error:
    print(errno.errorcode[error.errno])
shutil.copytree("small/run.zarr", "run.zarr")
"""
    # The mount exists only for this child, and ends with it.
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=2m none small && "$@"', "sh"]
    run = partial(subprocess.run, cwd=tmp_path, capture_output=True, text=True)
    if not shutil.which("unshare") or run([*mount, "true"]).returncode:
        pytest.skip("needs a private mount namespace")
    assert run([*mount, sys.executable, "-c", PRELUDE + code], check=True).stdout == "ENOSPC\n"
    expected = make_swarm(300).run(400, record="states")
    assert 0 < assert_beginning(path, expected) < 400
    assert_same_run(eg.resume(path), expected)


def test_a_commit_that_fails_in_the_background_ends_the_run(path, commit_often, monkeypatch):
    calls = itertools.count()

    def flush(_):
        if next(calls) == 0:
            raise OSError(errno.EIO, "lost")

    monkeypatch.setattr("euclidean_gas.storage._files._sync", flush)
    with pytest.raises(OSError, match="lost"):
        make_swarm().run(300, record="states", store=path)
    assert len(eg.load(path)) == 0
    assert_same_run(eg.resume(path), make_swarm().run(300, record="states"))


@pytest.mark.parametrize("record", ["states", "full"])
def test_a_run_survives_ctrl_c_wherever_it_lands(path, interrupt, monkeypatch, writing, record):
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 20_000)
    monkeypatch.setattr("euclidean_gas.storage._run_writer.SECONDS_A_BATCH", 1e-4)
    options = {"record": record, "every": 2}
    make_swarm().run(10**4, store=path, callback=stop_at(1), **options)

    def go_on(timers):
        # The clock starts once the steps do.
        eg.resume(
            path, progress=lambda _: timers and signal.setitimer(signal.ITIMER_REAL, timers.pop())
        )
        pytest.fail("the interrupt was lost")

    for seconds in np.linspace(1e-4, 2e-3, 25):
        interrupt(partial(go_on, [seconds]), 60)
    last = stop_at(len(eg.load(path)) + 1)
    found = eg.resume(path, callback=last)
    assert len(found) > 5
    expected = make_swarm().run(len(found), callback=last, **options)
    assert_same_bits(found.x, expected.x)
    assert_same_bits(found.summary["cloned"], expected.summary["cloned"])
    if record == "full":
        for step, other in zip(found, expected, strict=False):
            assert_same_bits(step.rotations, other.rotations)


def test_a_failing_objective_loses_no_step(path):
    calls = itertools.count()

    def value(x):
        return (x**2).sum(axis=1) if next(calls) < 8 else 1 / 0

    swarm = make_swarm(objective=eg.Objective(value, lambda x: 2 * x, batched=True))
    with pytest.raises(ZeroDivisionError):
        swarm.run(12, record="full", store=path)
    assert len(swarm.partial_trace) == len(eg.load(path)) == swarm.steps_taken > 5
    assert_same_bits(
        eg.resume(path, bowl(), verify=False).x,
        make_swarm(objective=bowl()).run(12, record="full").x,
    )


def test_a_batched_function_is_checked_with_all_rows(path):
    shapes = set()

    def noting(function):
        return lambda x, *v: shapes.add(x.shape) or function(x)

    objective = eg.Objective(noting(lambda x: x[:, 0]), noting(np.ones_like), batched=True)
    force = noting(np.zeros_like)
    make_swarm(objective=objective, extra_force=force).run(4, store=path, callback=stop_at(2))
    assert eg.resume(path, objective, extra_force=force).finished
    assert shapes == {(20, 2)}


def drag(x, v):
    return -v


OWN = {"objective": bowl(), "potential": bowl(pull=3), "extra_force": drag}
REFUSED = [
    ({}, {"config": eg.GasConfig(2, h=0.05)}, "h was 0.04, and is 0.05"),
    ({}, {"objective": eg.objectives.Quadratic()}, "objective.*was Quadratic.center=0.3"),
    ({}, {"objective": bowl()}, "objective.*was Quadratic"),
    ({}, {"potential": eg.objectives.Flat()}, "potential.*is Flat"),
    ({}, {"extra_force": drag}, "extra_force.*was None"),
    ({"objective": bowl()}, {"objective": BOWL}, "objective.*is Quadratic"),
    ({"objective": bowl()}, {"objective": bowl(scale=1 + 1e-12)}, "objective.*scale was 1.0"),
    (
        {"objective": bowl()},
        {"objective": bowl(pull=1.001)},
        "objective.*pull was 1.0 and is 1.001",
    ),
    ({"objective": bowl()}, {"objective": lambda x: (x**2).sum()}, "objective.*no gradient"),
    (OWN, OWN | {"potential": bowl()}, "potential.*pull was 3"),
    (OWN, OWN | {"extra_force": lambda x, v: -2 * v}, "extra_force.*code"),
]


@pytest.mark.parametrize(("first", "second", "reason"), REFUSED)
def test_other_settings_are_refused_with_the_reason(path, first, second, reason):
    make_swarm(**first).run(6, store=path, callback=stop_at(3))
    before = contents(path)
    for go_on in (eg.resume, storage.check):
        with pytest.raises(MismatchError, match=f"{reason}.*restore"):
            go_on(path, **second)
    assert contents(path) == before
    assert_same_run(eg.resume(path, **first), make_swarm(**first).run(6))


@pytest.mark.parametrize(("name", "proof"), [("scale", "its reward was"), ("pull", "the force")])
def test_a_change_in_outside_data_is_noticed_where_the_swarm_has_gone(
    path, monkeypatch, name, proof
):
    def outside(name):
        return float(os.environ.get(f"BOWL_{name}", "1"))

    objective = eg.Objective(
        lambda x: outside("scale") * (x**2).sum(axis=1), lambda x: outside("pull") * x, batched=True
    )
    swarm = eg.Swarm(eg.GasConfig(2), objective, x=np.zeros((9, 2)), seed=1)
    swarm.run(6, store=path, callback=stop_at(3))
    monkeypatch.setenv(f"BOWL_{name}", "2")
    with pytest.raises(MismatchError, match=proof):
        eg.resume(path, objective)


def test_functions_that_are_not_built_in_must_be_passed(path):
    make_swarm(**OWN).run(6, store=path, callback=stop_at(3))
    for role in OWN:
        with pytest.raises(TypeError, match=f"pass it again as {role}="):
            eg.resume(path, **OWN | {role: None})


def test_other_random_streams_are_refused_but_can_be_restored(path, monkeypatch):
    make_swarm().run(6, store=path, callback=stop_at(3))
    monkeypatch.setattr(_core, "STREAM_VERSION", _core.STREAM_VERSION + 1)
    with pytest.raises(MismatchError, match="random streams"):
        eg.resume(path)
    assert storage.restore(path).steps_taken == 3


def test_restoring_prolongs_a_run_or_changes_it(path):
    swarm = make_swarm(**HISTORY)
    swarm.run(6, store=path)
    changed = storage.restore(path, bowl(), config=eg.GasConfig(2, h=0.01), seed=1)
    assert (changed.best, changed.seed, changed.config.h) == (None, 1, 0.01)
    assert_same_bits(changed.x, swarm.x)
    assert changed.run(2).summary["step"].tolist() == [7, 8]
    assert_same_run(storage.restore(path).run(5, record="states"), swarm.run(5, record="states"))
    with pytest.raises(ValueError, match="d = 2"):
        storage.restore(path, config=eg.GasConfig(3))


def test_a_saved_trace_has_nothing_to_resume_from(path):
    make_swarm().run(6, callback=stop_at(3)).save(path)
    with pytest.raises(StoreError, match="no checkpoint"):
        eg.resume(path)


def test_a_second_writer_is_refused_and_readers_are_not(path):
    code = """
try:
    eg.resume("run.zarr")
except eg.storage.BusyError:
    print("busy")
"""

    def intrude(_):
        for write in (eg.resume, lambda p: make_swarm().run(1, store=p, overwrite=True)):
            with pytest.raises(BusyError, match="another run is writing"):
                write(path)
        with start(code, path) as child:
            assert child.stdout.read() == "busy\n"
        assert eg.load(path).status == "interrupted"
        assert storage.restore(path).n == 20

    assert_same_run(make_swarm().run(1, store=path, callback=intrude), make_swarm().run(1))


def test_one_of_several_runs_gets_a_new_path(path):
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(make_swarm(seed=seed).run, 3, store=path) for seed in range(4)]
    (winner,) = (run.result() for run in runs if not run.exception())
    assert all(isinstance(run.exception(), BusyError | FileExistsError | None) for run in runs)
    assert_same_run(eg.load(path), make_swarm(seed=winner.seed).run(3))
    assert list(path.parent.iterdir()) == [path]


@posix
def test_a_forked_worker_does_not_keep_the_lock_of_a_killed_run(path):
    code = """
def fork_and_die(swarm):
    if os.fork():
        os.kill(os.getpid(), signal.SIGKILL)
    print(flush=True)
    while os.path.exists("run.zarr") and not os.path.exists("done"):
        time.sleep(0.01)
    os._exit(0)
import time
make_swarm().run(5, store="run.zarr", callback=fork_and_die)
"""
    with start(code, path) as child:
        try:
            child.stdout.readline(), child.wait()
            assert_same_run(eg.resume(path), make_swarm().run(5))
        finally:
            path.with_name("done").touch()
