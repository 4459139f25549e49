"""Users' functions in other processes: their noise, their values, and the end of the workers."""

import itertools
import multiprocessing
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import euclidean_gas as eg
from euclidean_gas._util.processes import Courier, Processes, worker_count
from support.signals import is_running, wait_until

SEEDED_MODULE = """
import numpy as np
rng = np.random.default_rng(0)
np.random.seed(0)
def own(): return rng.normal()
def legacy(): return np.random.normal()
"""


@pytest.fixture
def seeded(tmp_path, monkeypatch):
    (tmp_path / "seeded.py").write_text(SEEDED_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("seeded")
    del sys.modules["seeded"]


def draws_in_two_processes(functions):
    """The first results of each function, in a first process and in its successor."""
    trial, rows = lambda functions: np.array([f() for f in functions]).tobytes(), []
    with Processes(functions, trial, 1) as processes:
        task = processes.task(lambda functions: [f() for f in functions])
        for _ in range(2):
            rows.append(processes.accept(processes.submit(task).result()))
            processes.stop(kill=False)
    return np.array(rows)


def test_every_kind_of_generator_gets_a_stream_of_its_own(seeded):
    new, old, plain = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)
    functions = [lambda: new.normal(), old.rand, plain.random, seeded.own, seeded.legacy]
    first, second = draws_in_two_processes(functions)
    assert (first != second).all()


def test_noise_with_two_values_is_not_taken_for_a_fault():
    rng = np.random.default_rng(1)
    assert np.isin(draws_in_two_processes([lambda: rng.integers(2)]), [0, 1]).all()


def test_noise_from_an_unknown_source_is_refused():
    key = itertools.count()
    with pytest.raises(eg.WorkerError, match="same noise"):
        draws_in_two_processes([lambda: np.random.default_rng(next(key)).normal()])


def test_an_executor_names_the_generator_that_repeats(seeded):
    courier = Courier(seeded.own, lambda f: repr(f()).encode())

    def ask_a_new_process():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return courier.accept(pool.submit(courier.task(callable)).result())

    assert ask_a_new_process()
    with pytest.raises(eg.WorkerError, match=r"from seeded\.rng"):
        ask_a_new_process()


def test_a_function_that_cannot_travel_or_changes_on_the_way_is_refused(monkeypatch):
    lock = threading.Lock()
    with pytest.raises(eg.WorkerError, match=r"cannot be sent.*lock"):
        eg.minimize(lambda x: x @ x + lock.locked(), [(-1, 1)], workers=2)
    monkeypatch.setattr(time, "altzone", 0.5)
    with pytest.raises(eg.WorkerError, match="other results in a fresh process"):
        eg.minimize(lambda x: x @ x + time.altzone, [(-1, 1)], workers=2)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_workers_of_an_unguarded_script_end_when_it_is_killed(tmp_path):
    (script := tmp_path / "fit.py").write_text(
        "import multiprocessing as mp, euclidean_gas as eg\n"
        "tell = lambda x: print(*[p.pid for p in mp.active_children()], flush=True)\n"
        "eg.minimize(lambda x: x @ x, [(-1, 1)] * 4, maxfev=10**9, workers=2, callback=tell)\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, script], **pipes) as parent:
        workers = parent.stdout.readline().decode().split()
        parent.kill()
    assert len(workers) == 2
    wait_until(lambda: not any(map(is_running, workers)))


def test_a_daemon_may_have_workers(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert eg.minimize(lambda x: x @ x, [(-1, 2)] * 2, workers=2, maxfev=200, rng=0).fun < 1e-8
    assert multiprocessing.current_process().daemon


def test_the_number_of_workers(monkeypatch):
    assert 1 <= worker_count(-1) <= os.cpu_count()
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert (worker_count(-1), worker_count(np.int8(5))) == (1, 5)
    with pytest.raises(ValueError, match="or -1 for all cores, got 0"):
        worker_count(0)
