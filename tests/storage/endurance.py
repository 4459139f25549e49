"""Kills writers, or fills their disk, many more times than the tests do, while xarray reads.

    python tests/storage/endurance.py kills 30
    python tests/storage/endurance.py full 30 FOLDER

The number is that of mishaps for each kind of job. FOLDER must be on a file system of its own, of
about 16 MB, such as a tmpfs. It is filled up.
"""

import errno
import itertools
import os
import random
import select
import shutil
import signal
import subprocess
import sys
import time
import traceback
import warnings
from _thread import start_new_thread
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import google_crc32c  # noqa: F401
import numcodecs  # noqa: F401
import numpy as np
import xarray as xr

import euclidean_gas as eg
from euclidean_gas._model.schema import column
from euclidean_gas.ensembles import _dispatch
from euclidean_gas.storage import _chunks, _writer

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import FIXTURES
from support.ensembles import DEADLY


def value(x):
    return (x**2).sum(axis=1)


BOWL = eg.Objective(value, lambda x: 2 * x, batched=True)
HISTORY = eg.GasConfig.euclidean(d=2, collision="copy", donor_history=2)
OBSERVE = {
    "right": eg.observables.Mean(lambda x, v: x[:, 0] > 0),
    "parent": eg.observables.Step(lambda step: step.parent),
}
MANY = {"steps": 60, "record": "states", "every": 7, "observe": OBSERVE, "together": True}
# As the scripts in tests/fixtures have them.
OLD = {"steps": 7, "record": "full", "every": 3}
OLD_SWEEP = {"seeds": [4, 2**70, 1], "sweep": {"velocity_cap": [1, np.inf]}}
OLD_STARTS = np.random.default_rng(0).uniform(-1, 1, (3, 5, 2))
SECOND = {"observe": {"mean": lambda state: state.x.mean(axis=0)}}
SECOND["schedule"] = {"jitter": np.linspace(0.1, 0.2, 7)}


def one_run(n, **options):
    def job(store):
        if store is not None and store.exists():
            return eg.resume(store, BOWL, observe=options.get("observe"), callback=lambda _: False)
        return eg.Swarm(HISTORY, BOWL, n=n, seed=7).run(store=store, **options)

    return job


def many_runs(config, **options):
    return lambda store: eg.ensemble(config, BOWL, store=store, **options)


def unpacked(archive, name):
    def prepare(store):
        shutil.unpack_archive(FIXTURES / archive, store.with_name("all"))
        (store.with_name("all") / name).rename(store)
        shutil.rmtree(store.with_name("all"))

    return prepare


#: What makes the store that a job finds, and the job, which goes on from whatever is there.
JOBS = {
    "run": (None, one_run(40, steps=150, record="states", every=3, observe=OBSERVE)),
    "ensemble": (None, many_runs(DEADLY, seeds=9, sweep={"n": [2, 12]}, **MANY)),
    "growth": (
        many_runs(DEADLY, seeds=[3, 1], sweep={"n": [2, 6]}, **MANY),
        many_runs(DEADLY, seeds=[0, 1, 2, 3, 4], sweep={"n": [12, 6, 2]}, **MANY),
    ),
    "run of format 1": (
        unpacked("unfinished-format-1.zip", "run"),
        one_run(5, steps=12, record="states", every=4),
    ),
    "run of format 2": (unpacked("format-2.zip", "run"), one_run(5, **OLD, **SECOND)),
    "ensemble of format 1": (
        unpacked("unfinished-format-1.zip", "ensemble"),
        many_runs(HISTORY, x=OLD_STARTS, **OLD, **OLD_SWEEP),
    ),
    "ensemble of format 2": (
        unpacked("format-2.zip", "ensemble"),
        many_runs(HISTORY, n=5, **OLD, **OLD_SWEEP, **SECOND),
    ),
}


def serve():
    """Does each job in a forked child. It prints the number of changes and the exit code."""
    _chunks._CHUNK_BYTES, _dispatch._SECONDS_HERE = 4000, 0.002
    _writer.SECONDS_BETWEEN_COMMITS, _writer._CHECKPOINT_BYTES_A_SECOND = 0.005, np.inf
    for line in sys.stdin:
        name, store, fatal = line.strip().split("|")
        if not (child := os.fork()):
            do(JOBS[name][1], Path(store), int(fatal))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(code, flush=True)


def do(job, store, fatal):
    """It is killed within a millisecond of its change number `fatal` to any directory."""
    changes, code = itertools.count(), 0

    def audit(event, _):
        if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") and next(changes) == fatal:
            if fatal % 2:
                os.kill(os.getpid(), signal.SIGKILL)
            start_new_thread(kill_soon, ())

    def kill_soon():
        time.sleep(random.uniform(0, 0.001))
        os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(audit)
    try:
        with redirect_stderr(StringIO()):
            job(store)
    except OSError as error:
        code = error.errno
    except BaseException:
        traceback.print_exc()
        code = 255
    os.write(1, f"{next(changes)} ".encode())
    os._exit(code)


def assert_right(data, truth):
    """Each number that a Dataset shows is the true one. Only what is unfinished may be NaN."""
    if "status" not in data:
        for name, array in data.variables.items():
            # An earlier format ends with the state at which the run broke off.
            old = data.attrs["format_version"] < 3 and array.dims[0] == "step"
            rows = array.values[: len(array) - old]
            np.testing.assert_array_equal(rows, truth[name].values[: len(rows)], name)
        return
    is_done = np.isin(data.status.values, ["completed", "extinct"])
    labels = {axis: data[axis].values for axis in data.status.dims}
    for name, array in data.items():
        if array.dtype == float and "seed" in array.dims and array.size:
            found = array.values
            true = truth[name].sel(labels).values[tuple(map(slice, found.shape))]
            counts = ~np.isnan(found)
            if data.attrs.get("format_version") == 3 and not column(name).is_count:
                counts[is_done] = True
            np.testing.assert_array_equal(found[counts], true[counts], name)


def steps_of(results):
    if isinstance(results, eg.Trace):
        return {"": len(results)}
    return {replica.name: replica.steps_taken for replica in results if replica.finished}


class Trial:
    """One job in one folder, with the Datasets that have been opened on its store."""

    def __init__(self, name, folder, server):
        self.name, self.store, self.server = name, folder / "store", server
        self.prepare, self.job = JOBS[name]
        self.truth = self.job(None).to_xarray()
        self.readings = 0

    def begin(self):
        for child in self.store.parent.iterdir():
            shutil.rmtree(child)
        self.had, self.opened = {}, []
        if self.prepare:
            self.prepare(self.store)
            self.had = steps_of(eg.load(self.store))

    def read(self):
        """Reads the first Dataset that was opened and the last one again."""
        if self.store.exists():
            self.opened[1:] = [xr.open_dataset(self.store, engine="zarr", cache=False)]
        for data in self.opened:
            is_old = "status" in data and data.attrs.get("format_version") != 3
            try:
                assert_right(data, self.truth)
                self.readings += 1
            except (AssertionError, KeyError):
                # A migration replaces an ensemble's arrays, and its labels with them.
                if not (is_old and xr.open_zarr(self.store).attrs.get("format_version") == 3):
                    raise

    def write(self, fatal=-1):
        """Returns the number of changes, unless it was killed, and the exit code."""
        self.read()
        print(self.name, self.store, fatal, sep="|", file=self.server.stdin, flush=True)
        while not select.select([self.server.stdout], [], [], 0.01)[0]:
            self.read()
        return [int(number) for number in self.server.stdout.readline().split()]

    def recover(self):
        self.read()
        if self.store.exists():
            has = steps_of(eg.load(self.store))
            assert all(has[name] >= steps for name, steps in self.had.items())
        with redirect_stderr(StringIO()):
            self.job(self.store)
        xr.testing.assert_equal(eg.load(self.store).to_xarray(), self.truth)
        self.read()
        shown = self.opened[-1]
        assert dict(shown.sizes) == dict(self.truth.sizes)
        assert not (self.store / "ensemble.json").exists()


def kill(trial, rng):
    trial.begin()
    changes, code = trial.write()
    assert code == 0
    while True:
        trial.begin()
        code = trial.write(rng.randrange(changes))[-1]
        assert code in (0, -signal.SIGKILL)
        trial.recover()
        if code:
            yield


def fill(trial, rng):
    ballast, most = trial.store.parent.with_name("ballast"), 1 << 21
    while True:
        trial.begin()
        room = rng.randrange(most)
        with ballast.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(ballast).free - room)
        code = trial.write()[-1]
        ballast.unlink()
        assert code in (0, errno.ENOSPC)
        trial.recover()
        if code:
            yield
        else:
            most = max(room, most // 2)


def main(mishap, count, parent=None):
    command, pipe = [sys.executable, __file__, "serve"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        for name in JOBS:
            with TemporaryDirectory(dir=parent) as folder:
                Path(folder, "job").mkdir()
                trial = Trial(name, Path(folder, "job"), server)
                mishaps = {"kills": kill, "full": fill}[mishap](trial, random.Random())
                survived = len(list(itertools.islice(mishaps, int(count))))
                print(f"{name}: {survived} {mishap}, {trial.readings} readings", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    serve() if sys.argv[1] == "serve" else main(*sys.argv[1:])
