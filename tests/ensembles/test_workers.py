"""Where an ensemble's replicas run, and what survives a crash or Ctrl-C."""

import os
import signal
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import active_children, get_context

import numpy as np
import pytest

import euclidean_gas as eg
from euclidean_gas.ensembles import EnsembleError, ReplicaWarning
from support.experiments import BOWL, CONFIG
from support.signals import wait_until
from support.storing import assert_same_run

LAMBDAS = eg.Objective(lambda x: (x**2).sum(axis=1), lambda x: 2 * x, batched=True)
CUT = 99.0


def far(state):
    assert state.x.ndim == 2
    return (state.x > CUT).mean()


def check(objective, **options):
    runs = eg.ensemble(CONFIG, objective, n=12, steps=6, seeds=9, record="full", **options)
    for replica in runs:
        single = eg.Swarm(CONFIG, objective, n=12, seed=replica.seed).run(6, record="full")
        assert_same_run(replica.trace, single)
        assert np.array_equal(replica.trace[3].donor, single[3].donor)


@pytest.mark.parametrize("workers", [1, 2, 20])
def test_threads_give_the_single_runs(workers):
    check(BOWL, workers=workers)


@pytest.mark.filterwarnings("error")
def test_closures_give_the_single_runs_in_other_processes(tmp_path):
    def value(x):
        (tmp_path / str(os.getpid())).touch()
        return (x**2).sum(axis=1)

    check(eg.Objective(value, lambda x: 2 * x, batched=True), workers=2)
    assert len(os.listdir(tmp_path)) > 1


def test_by_default_the_very_object_is_called_here_as_a_plain_loop_would():
    def noisy():
        rng = np.random.default_rng(0)

        def value(x):
            assert threading.current_thread() is threading.main_thread()
            return rng.normal(size=len(x))

        return eg.Objective(value, lambda x: 2 * x, batched=True)

    runs, same = eg.ensemble(CONFIG, noisy(), steps=5, seeds=4, sweep={"n": [3, 5, 2]}), noisy()
    for replica in runs:
        assert_same_run(
            replica.trace, eg.Swarm(CONFIG, same, n=replica.n, seed=replica.seed).run(5)
        )


def test_no_two_replicas_replay_the_noise_of_a_copied_generator():
    rng = np.random.default_rng(0)
    noisy = eg.Objective(lambda x: rng.normal(size=len(x)), lambda x: 2 * x, batched=True)
    runs = eg.ensemble(CONFIG, noisy, n=2, steps=10, seeds=16, workers=2)
    assert len(np.unique(runs.summary["input_mean_objective"])) == 160


def test_what_a_fresh_process_gets_wrong_is_refused(monkeypatch):
    monkeypatch.setattr(time, "altzone", 0.5)
    with pytest.raises(eg.WorkerError, match="give other results"):
        check(BOWL, workers=2, observe={"zone": lambda state: time.altzone})
    with tempfile.TemporaryFile() as table, pytest.raises(eg.WorkerError, match="cannot be sent"):
        check(eg.Objective(lambda x: x @ x + table.tell(), lambda x: 2 * x), workers=2)


def test_a_change_at_run_time_that_no_first_step_shows_is_refused(monkeypatch):
    monkeypatch.setitem(globals(), "CUT", 50.0)
    with pytest.raises(eg.WorkerError, match=r"modules: [\w.]+CUT was 99\.0 and is 50\.0\. "):
        check(BOWL, workers=2, observe={"far": far})


def test_an_exception_that_cannot_be_pickled_fails_its_replica_with_its_traceback():
    def diverges(x):
        if x[0] == 1.5:
            raise ArithmeticError("in the mesh", threading.Lock())
        return x @ x

    objective, x = eg.Objective(diverges, lambda x: 2 * x), [[[0.0, 0.0]], [[1.5, 0.0]]]
    with pytest.warns(ReplicaWarning, match="1 of 2"):
        _, failed = eg.ensemble(CONFIG, objective, x=x, steps=1, seeds=2, workers=2)
    assert failed.error.startswith("ArithmeticError: ('in the mesh'")
    assert "in diverges\n    raise ArithmeticError" in failed.traceback


def test_an_objective_may_use_a_pool_of_its_own():
    with ThreadPoolExecutor(1) as pool:
        pooled = eg.Objective(lambda x: pool.submit(LAMBDAS, x).result(5), lambda x: 2 * x, True)
        pooled([0, 0])
        check(pooled)


def test_standard_executors_are_used_and_left_open():
    with ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        check(LAMBDAS, executor=threads)
        check(BOWL, executor=pool, workers=1)
        check(LAMBDAS, executor=pool)
        assert threads.submit(int).result() == pool.submit(int).result() == 0
    with pytest.raises(EnsembleError, match="after shutdown"):
        check(BOWL, executor=threads)


def test_dask_cluster_of_worker_processes(tmp_path):
    from dask.distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        executor = client.get_executor()
        check(BOWL, executor=executor)
        check(LAMBDAS, executor=executor)
        check(BOWL, executor=executor, store=tmp_path / "runs")
        where = eg.Objective(lambda x: float(os.getpid()), "numeric")
        runs = eg.ensemble(CONFIG, where, n=1, steps=1, seeds=8, executor=executor)
        assert {*runs.summary["input_best_objective"].flat} <= {*client.run(os.getpid).values()}
        with pytest.raises(TypeError, match="get_executor"):
            check(BOWL, executor=client)


def test_a_replica_that_kills_its_process_loses_no_other():
    objective = eg.Objective(lambda x: os._exit(9) if x[0] == 1.5 else x @ x, lambda x: 2 * x)
    x = np.zeros((8, 1, 2))
    x[[2, 5], 0, 0] = 1.5
    with pytest.warns(ReplicaWarning, match="2 of 8 .* seed=2: TerminatedWorkerError"):
        runs = eg.ensemble(CONFIG, objective, x=x, steps=3, seeds=8, workers=2)
    assert np.flatnonzero(runs.status != "completed").tolist() == [2, 5]
    assert_same_run(runs.trace(6), eg.Swarm(CONFIG, objective, x=x[6], seed=6).run(3))


@pytest.mark.parametrize(("objective", "workers"), [(BOWL, 1), (BOWL, 2), (LAMBDAS, 2)])
def test_ctrl_c_stops_every_worker_and_keeps_what_was_done(objective, workers):
    alive = np.ones((4, 2000))
    alive[0] = 0
    before = set(threading.enumerate())

    def press(steps):
        # The extinct replica counts as 10**6 steps, so any more means that another has started.
        if steps > 10**6:
            signal.raise_signal(signal.SIGINT)

    options = {"n": 2000, "alive": alive, "workers": workers, "progress": press}
    with pytest.raises(KeyboardInterrupt) as caught:
        eg.ensemble(CONFIG, objective, steps=10**6, seeds=4, **options)
    assert caught.value.partial_ensemble.status.tolist() == ["extinct"] + ["unfinished"] * 3
    assert not active_children()
    # loky's feeder, a daemon, stays blocked on a large task that a killed worker never read.
    new = lambda: {thread.name for thread in set(threading.enumerate()) - before}  # noqa: E731
    wait_until(lambda: new() <= {"QueueFeederThread"})


def test_the_bar_reaches_its_end(capsys):
    eg.ensemble(CONFIG, BOWL, n=4, steps=10, seeds=7, workers=2, progress=True)
    assert "70/70" in capsys.readouterr().err
