"""Long runs let other threads work, and stop on Ctrl-C with the last whole step kept."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from support.oracle import RIPPLE, VARIANTS, assert_same, make_swarm, state_of
from support.signals import interrupted


@pytest.fixture(autouse=True)
def without_collector():
    """Python drops an exception raised in a finalizer or in another library's collector hook."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize(
    "options",
    [
        {"n": 50},
        {"n": 20_000, "threads": 2},
        {"n": 500, "objective": RIPPLE},
        {"n": 500, **VARIANTS["history"]},
    ],
    ids=["small", "threaded", "python", "history"],
)
def test_an_interrupted_run_keeps_its_last_whole_step(options):
    swarm, twin = make_swarm(**options), make_swarm(**options)
    with interrupted():
        swarm.run(1_000_000)
    assert 0 < swarm.steps_taken < 1_000_000
    twin.run(swarm.steps_taken)
    assert_same(state_of(swarm), state_of(twin))
    swarm.run(3)
    twin.run(3)
    assert_same(state_of(swarm), state_of(twin))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "options",
    [
        {"n": 100_000, "locality": 1},
        {"n": 100_000, "viscosity": 1},
        {"n": 40_000, "d": 32, **VARIANTS["narrow"]},
        {"n": 40_000, "d": 32, "pairing": "greedy", "companion_width": 0.02},
    ],
    ids=["local", "viscous", "narrow", "greedy"],
)
def test_a_step_that_takes_many_seconds_is_abandoned(options, threads):
    swarm = make_swarm(threads=threads, **options)
    before = state_of(swarm)
    with interrupted():
        swarm.run(1)
    assert swarm.steps_taken == 0
    assert_same(state_of(swarm), before)


def test_another_thread_can_read_a_running_swarm():
    swarm, seen = make_swarm(3000), set()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(swarm.run, 1500)
        while not run.done():
            seen.add(swarm.steps_taken)
            assert swarm.x.shape == (3000, 2)
            time.sleep(0.001)
    assert len(run.result()) == 1500
    assert seen - {0, 1500}


def test_a_swarm_steps_again_wherever_the_interrupt_landed(interrupt):
    for seconds in np.linspace(2e-4, 6e-4, 600):
        swarm = make_swarm(10)
        # A notebook keeps the last exception, and with it the frames that were running.
        kept = interrupt(swarm.step, seconds)
        assert swarm.step().step == swarm.steps_taken, kept


@pytest.mark.parametrize(
    ("record", "delays"),
    [("summary", (0.1, 0.11, 12)), ("states", (0.002, 0.02, 50)), ("full", (0.001, 0.003, 300))],
)
def test_the_partial_trace_is_whole_wherever_the_interrupt_landed(interrupt, record, delays):
    # No run may end before its interrupt.
    steps = {"summary": 10**6, "states": 10**5, "full": 10**4}[record]
    for seconds in np.linspace(*delays):
        swarm = make_swarm(4, **VARIANTS["unbounded"])
        interrupt(partial(swarm.run, steps, record=record), seconds)
        trace, taken = swarm.partial_trace, swarm.steps_taken
        if taken:
            np.testing.assert_array_equal(trace.summary["step"], np.arange(taken) + 1)
            assert record == "summary" or list(trace.steps) == list(range(taken + 1))
            assert record != "full" or trace[-1].step == taken
