"""Where an ensemble's replicas run, and what survives a crash or Ctrl-C."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import euclidean_gas as eg
from euclidean_gas.ensembles import EnsembleError, ReplicaWarning
from euclidean_gas.ensembles import _pools as pools
from support.experiments import BOWL, CONFIG
from support.storing import assert_same_run

LAMBDAS = eg.Objective(lambda x: (x**2).sum(axis=1), lambda x: 2 * x, batched=True)


@pytest.fixture
def forked(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setattr(pools, "_can_fork", lambda: True)


@pytest.fixture
def fresh(monkeypatch):
    monkeypatch.setattr(pools, "_can_fork", lambda: False)
    monkeypatch.setattr(pools, "_SECONDS_WORTH_A_PROCESS", 0.0)


def check(objective, **options):
    runs = eg.ensemble(CONFIG, objective, n=12, steps=6, seeds=9, record="full", **options)
    for replica in runs:
        single = eg.Swarm(CONFIG, objective, n=12, seed=replica.seed).run(6, record="full")
        assert_same_run(replica.trace, single)
        assert np.array_equal(replica.trace[3].donor, single[3].donor)


@pytest.mark.parametrize("workers", [1, 2, 20])
def test_threads_give_the_single_runs(workers):
    check(BOWL, workers=workers)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("processes", ["forked", "fresh"])
def test_closures_give_the_single_runs_in_other_processes(processes, request, tmp_path):
    def value(x):
        (tmp_path / str(os.getpid())).touch()
        return (x**2).sum(axis=1)

    request.getfixturevalue(processes)
    check(eg.Objective(value, lambda x: 2 * x, batched=True), workers=2)
    assert len(os.listdir(tmp_path)) > 1


@pytest.mark.usefixtures("forked")
def test_python_objectives_run_in_two_processes_at_once(tmp_path):
    def meet(x):
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 30
        while len(os.listdir(tmp_path)) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return float(os.getpid())

    objective, flat = eg.Objective(meet), eg.objectives.Flat()
    runs = eg.ensemble(CONFIG, objective, potential=flat, n=1, steps=1, seeds=2, workers=2)
    assert len({os.getpid(), *runs.summary["input_best_objective"].flat}) == 3


@pytest.mark.usefixtures("fresh")
def test_what_a_fresh_process_gets_wrong_runs_in_the_caller(monkeypatch):
    monkeypatch.setattr(time, "altzone", 0.5)
    changed = eg.Objective(lambda x: x @ x + time.altzone, lambda x: 2 * x)
    with pytest.warns(RuntimeWarning, match="give other results"):
        check(changed, workers=2)
    lock = threading.Lock()
    with pytest.warns(RuntimeWarning, match="cannot be sent"):
        check(eg.Objective(lambda x: x @ x + lock.locked(), lambda x: 2 * x), workers=2)


def test_jax_prevents_a_fork_and_a_brief_job_starts_no_process(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", sys)
    monkeypatch.setattr(pools, "_SECONDS_WORTH_A_PROCESS", 1e3)
    calls = []
    counted = eg.Objective(lambda x: calls.append(x) or x @ x, lambda x: 2 * x)
    eg.ensemble(CONFIG, counted, n=1, steps=10, seeds=4, workers=2)
    assert len(calls) >= 40


def test_an_objective_may_use_a_pool_of_its_own(monkeypatch):
    monkeypatch.setattr(pools, "_SECONDS_WORTH_A_PROCESS", 1e3)
    with ThreadPoolExecutor(1) as pool:
        pooled = eg.Objective(lambda x: pool.submit(LAMBDAS, x).result(5), lambda x: 2 * x, True)
        pooled([0, 0])
        check(pooled, workers=2)


def test_standard_executors_are_used_and_left_open():
    with ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        check(LAMBDAS, executor=threads)
        check(BOWL, executor=pool, workers=1)
        with pytest.raises(EnsembleError, match="pickle"):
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


@pytest.mark.usefixtures("forked")
def test_a_replica_that_kills_its_process_loses_no_other():
    objective = eg.Objective(lambda x: os._exit(9) if x[0] == 1.5 else x @ x, lambda x: 2 * x)
    x = np.zeros((20, 1, 2))
    x[[2, 13], 0, 0] = 1.5
    with pytest.warns(ReplicaWarning, match="2 of 20 .* seed=2: BrokenProcessPool"):
        runs = eg.ensemble(CONFIG, objective, x=x, steps=3, seeds=20, workers=2)
    assert np.flatnonzero(runs.status != "completed").tolist() == [2, 13]
    assert_same_run(runs.trace(14), eg.Swarm(CONFIG, objective, x=x[14], seed=14).run(3))


@pytest.mark.usefixtures("forked")
@pytest.mark.parametrize(("objective", "workers"), [(BOWL, 1), (BOWL, 2), (LAMBDAS, 2)])
def test_ctrl_c_stops_every_worker_and_keeps_what_was_done(objective, workers):
    alive = np.ones((4, 2000))
    alive[0] = 0
    threads = threading.active_count()

    def press(steps):
        # The extinct replica counts in full, so more than that means that a second is under way.
        if steps > 10**6:
            signal.raise_signal(signal.SIGINT)

    options = {"n": 2000, "alive": alive, "workers": workers, "progress": press}
    with pytest.raises(KeyboardInterrupt) as caught:
        eg.ensemble(CONFIG, objective, steps=10**6, seeds=4, **options)
    assert caught.value.partial_ensemble.status.tolist() == ["extinct"] + ["unfinished"] * 3
    assert threading.active_count() <= threads


def test_the_bar_reaches_its_end(capsys):
    eg.ensemble(CONFIG, BOWL, n=4, steps=10, seeds=7, workers=2, progress=True)
    assert "70/70" in capsys.readouterr().err
