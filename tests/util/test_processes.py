"""Users' functions in other processes: their noise, their values, and the end of the workers."""

import copy
import multiprocessing
import operator
import os
import random
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import euclidean_gas as eg
from euclidean_gas._util.processes import Courier, Processes, worker_count
from euclidean_gas.optimize._evaluation import Problem
from euclidean_gas.optimize._workers import spread
from support.signals import is_running, wait_until

SEEDED_MODULE = """
import numpy as np
rng = np.random.default_rng(0)
np.random.seed(0)
def own(): return rng.normal()
def legacy(): return np.random.normal()

CUT, LOG, CENTRE = 1.9, [], None
def note(log, x): log.append(x)
def rarely_cut(x):
    note(LOG, x)
    return x @ x + (x[0] > CUT)
def built_once(x):
    global CENTRE
    if CENTRE is None:
        CENTRE = rng.uniform(-1, 1, 2)
    return ((x - CENTRE) ** 2).sum()
"""


@pytest.fixture
def seeded(tmp_path, monkeypatch):
    (tmp_path / "seeded.py").write_text(SEEDED_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("seeded")
    del sys.modules["seeded"]


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


def in_a_copy(pool, function, *inputs):
    """What a new copy of a function gives on an executor, after a trial at 0."""
    courier = Courier(function, lambda f: repr(f(0)).encode())
    task = courier.task(operator.call)
    return [courier.accept(pool.submit(task, x).result()) for x in inputs]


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


def test_a_generator_that_only_makes_the_landscape_keeps_its_stream(pool):
    copied, lazy, noise = (np.random.default_rng(seed) for seed in range(3))
    tables = {}

    def f(x):
        if x not in tables:
            tables[x] = lazy.normal()
        return copy.deepcopy(copied).normal(), tables[x], noise.normal()

    first, second = (np.array(in_a_copy(pool, f, 0, 1, 1)) for _ in range(2))
    here = np.array([f(0), f(1), f(1)])
    assert np.array_equal(first[:, :2], here[:, :2])
    assert np.array_equal(second[:, :2], here[:, :2])
    assert len({*first[:, 2], *second[:, 2], *here[:, 2]}) == 9


@pytest.mark.parametrize("draw", [np.random.default_rng(0).normal, np.random.RandomState(0).normal])
def test_noise_that_the_trial_does_not_meet_gets_a_stream_too(pool, draw):
    values = [in_a_copy(pool, lambda x: x and draw(), 0, 1, 1)[1:] for _ in range(2)]
    assert len(np.unique(values)) == 4


def test_a_function_that_seeds_its_generator_anew_is_not_called_twice(pool, tmp_path):
    rng = random.Random()

    def f(x):
        with open(tmp_path / "calls", "a") as tally:
            tally.write(".")
        rng.seed(x)
        return rng.random()

    assert in_a_copy(pool, f, *range(30)) == [random.Random(x).random() for x in range(30)]
    assert (tmp_path / "calls").stat().st_size == 30 + 3


def test_a_change_at_run_time_is_named_and_a_log_is_none(seeded):
    options = {"bounds": [(-1, 1)] * 2, "maxfev": 20, "batch_size": 2, "rng": 0}
    here = eg.minimize(seeded.rarely_cut, **options)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert eg.minimize(seeded.rarely_cut, executor=pool, **options).fun == here.fun
        seeded.CUT = 1.2
        for where in ({"workers": 2}, {"executor": pool}):
            with pytest.raises(eg.WorkerError, match=r"seeded\.CUT was 1\.9 and is 1\.2\. Put"):
                eg.minimize(seeded.rarely_cut, **options, **where)


def test_a_landscape_from_another_stream_is_refused_on_an_executor(seeded):
    seeded.rng = np.random.default_rng(1)
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with pool, pytest.raises(eg.WorkerError, match="other results"):
        eg.minimize(seeded.built_once, [(-1, 1)] * 2, maxfev=20, executor=pool)


class SolverError(Exception):
    def __init__(self, code, place="mesh"):
        super().__init__(f"code {code} in the {place}")
        self.code, self.lock = code, threading.Lock() if code == 1 else None


class StubbornError(Exception):
    def __new__(cls, code, place):
        return super().__new__(cls)

    def __init__(self, code, place):
        super().__init__(f"code {code} in the {place}")


@pytest.mark.parametrize(
    ("make", "kind", "text"),
    [
        (lambda: SolverError(3, "grid"), SolverError, "^code 3 in the grid$"),
        (lambda: SolverError(1), SolverError, "^code 1 in the mesh$"),
        (lambda: ValueError(threading.Lock()), ValueError, "lock object"),
        (lambda: FileNotFoundError(2, "gone", "a.npy"), FileNotFoundError, "gone: 'a.npy'"),
        (lambda: StubbornError(3, "grid"), RuntimeError, "StubbornError: code 3 in the grid"),
        (lambda: StopIteration("early"), StopIteration, "early"),
    ],
)
def test_an_exception_arrives_with_its_text_and_traceback(pool, make, kind, text):
    def diverges(x):
        raise make()

    with pytest.raises(kind, match=text) as caught:
        eg.minimize(diverges, [(-1, 1)], maxfev=20, executor=pool)
    assert "in diverges\n    raise make()" in "".join(traceback.format_exception(caught.value))
    assert kind is not SolverError or caught.value.code in (1, 3)


def test_dask_evaluates_each_copy_of_a_point():
    from dask.distributed import Client

    problem = Problem(lambda x: np.random.default_rng().normal(), False, (), "point")
    local = {"processes": False, "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    points, values = np.zeros((8, 2)), []
    with Client(host="127.0.0.1", protocol="tcp", **local) as client:
        executor = client.get_executor()
        for where in ((1, executor), (executor.map, None)):
            with spread(problem, *where, points) as mapped:
                for _ in range(2):
                    mapped.evaluate(points, batch := [])
                    values += batch
    assert len(set(values)) == 32


def test_noise_with_two_values_is_not_taken_for_a_fault():
    rng = np.random.default_rng(1)
    assert np.isin(draws_in_two_processes([lambda: rng.integers(2)]), [0, 1]).all()


def test_noise_from_an_unknown_source_is_refused():
    key = iter(range(10**9))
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
