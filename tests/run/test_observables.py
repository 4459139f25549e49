"""Observables of single walkers and of steps."""

import copy
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import euclidean_gas as eg
from support.ensembles import DEADLY
from support.storing import assert_same_run

CONFIG = eg.GasConfig.euclidean(d=2)
BOWL = eg.objectives.Quadratic()
Mean, Step = eg.observables.Mean, eg.observables.Step


@pytest.mark.parametrize(
    "function",
    [
        lambda x, v: x[:, 0] > 0,
        lambda x, v: np.asfortranarray(x * v, np.float32),
        lambda x, v: np.log(0.3 - np.abs(x))[:, None, :].repeat(3, axis=1).tolist(),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_mean_is_over_the_alive_rows_and_never_sees_a_dead_one(function):
    trace = eg.Swarm(DEADLY, BOWL, n=40, seed=1).run(
        9, record="states", observe={"m": Mean(function)}
    )
    assert not trace.alive.all()
    states = zip(trace.x, trace.v, trace.alive, strict=True)
    expected = [np.mean(function(x[a], v[a]), axis=0, dtype=float) for x, v, a in states]
    assert_allclose(trace.observed["m"], expected, atol=1e-15)


@pytest.mark.parametrize("record", ["summary", "states", "full"])
def test_a_step_observable_has_the_traces_of_a_full_record(record):
    full = eg.Swarm(CONFIG, BOWL, n=30, seed=1).run(11, record="full", every=3)
    observe = {"parent": Step(lambda step: step.parent), "number": Step(lambda step: step.step)}
    trace = eg.Swarm(CONFIG, BOWL, n=30, seed=1).run(11, record=record, every=3, observe=observe)
    assert_array_equal(trace.observed["number"], [np.nan, 3, 6, 9, 11])
    assert_array_equal(trace.observed["parent"], [[np.nan] * 30, *(step.parent for step in full)])
    assert len(trace.recorded.step_traces) == 4 * (record == "full")


def test_a_step_observable_sees_the_step_in_which_the_swarm_dies():
    observe = {"exit": Step(lambda step: np.abs(step.stages["terminal"].x).max())}
    runs = eg.ensemble(DEADLY, BOWL, n=1, steps=200, seeds=30, observe=observe)
    exits = runs.observed["exit"][np.arange(30), runs.lifetimes.astype(int)]
    assert (exits > 0.3).all()
    assert (runs.observed["exit"] > 0.3).sum() == 30


def test_a_long_run_keeps_a_late_shape(monkeypatch):
    observe = {"parent": Step(lambda step: step.parent)}
    expected = eg.Swarm(CONFIG, BOWL, n=7, seed=1).run(20, every=6, observe=observe)
    monkeypatch.setattr("euclidean_gas._run.recorders.MemoryRecorder.seconds_a_batch", 0)
    assert_same_run(eg.Swarm(CONFIG, BOWL, n=7, seed=1).run(20, every=6, observe=observe), expected)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, v: x.mean(), r"for each of the 9 rows, got shape \(\)"),
        (lambda x, v: x - x.mean(axis=0), "must treat each row by itself.*function of a State"),
        (lambda x, v: np.arange(9) * x[:, 0], "each row by itself"),
        (lambda x, v: ["a"] * len(x), "must hold real numbers"),
    ],
)
def test_a_bad_mean_is_refused_before_the_first_step(function, message):
    swarm = eg.Swarm(CONFIG, BOWL, n=9, seed=1)
    with pytest.raises((TypeError, ValueError), match=message):
        swarm.run(3, observe={"m": Mean(function)})
    assert swarm.steps_taken == 0
    with pytest.raises(TypeError, match="the function of Step must be callable"):
        Step("parent")


def test_ctrl_c_in_an_observable_undoes_its_step():
    def number(step):
        if step.step == 4:
            raise KeyboardInterrupt
        return step.step

    schedule = {"high": np.linspace(2, 1.5, 9)}
    swarm, twin = (eg.Swarm(CONFIG, BOWL, n=9, seed=1) for _ in range(2))
    with pytest.raises(KeyboardInterrupt):
        swarm.run(9, schedule=schedule, observe={"number": Step(number)})
    assert_array_equal(swarm.partial_trace.observed["number"], [np.nan, 1, 2, 3])
    twin.run(3, schedule={"high": schedule["high"][:3]})
    assert (swarm.config, swarm.best.value) == (twin.config, twin.best.value)
    assert_same_run(swarm.run(5, record="states"), twin.run(5, record="states"))


def test_an_observable_may_read_its_swarm():
    swarm = eg.Swarm(CONFIG, BOWL, n=9, seed=1)
    trace = swarm.run(4, observe={"taken": lambda state: swarm.steps_taken})
    assert_array_equal(trace.observed["taken"], range(5))


@pytest.mark.parametrize("duplicate", [copy.copy, lambda swarm: swarm.replace(threads=1)])
def test_a_copy_that_another_thread_takes_is_one_whole_step(duplicate):
    swarm = eg.Swarm(CONFIG, eg.Objective(lambda x: x[:, 0], np.sin, True), n=50, seed=1)
    jitter, interval = np.linspace(0.1, 0.3, 4000), sys.getswitchinterval()
    thread = threading.Thread(target=lambda: swarm.run(len(jitter), schedule={"jitter": jitter}))
    twins = []
    sys.setswitchinterval(1e-5)
    try:
        thread.start()
        while thread.is_alive():
            twins.append(duplicate(swarm))
    finally:
        sys.setswitchinterval(interval)
    begun = [twin for twin in twins if twin.steps_taken]
    assert begun
    assert all(twin.config.jitter == jitter[twin.steps_taken - 1] for twin in begun)
