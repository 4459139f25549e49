"""What a run records, and how it is read."""

import copy
import pickle
import sys
import time

import numpy as np
import pytest

import euclidean_gas as eg
from support import oracle
from support.oracle import (
    RIPPLE,
    VARIANTS,
    assert_close,
    assert_same,
    fields_of,
    make_swarm,
    state_of,
)


def summarize(step, mass):
    before, after = step.stages["input"], step.stages["terminal"]
    sizes = np.bincount(step.component + 1)[1:]
    objective = oracle.ripple(before.x[before.alive])
    x, v = after.x[after.alive], after.v[after.alive]
    return {
        "step": step.step,
        "cloned": np.sum(step.accepted & before.alive),
        "revived": np.sum(~before.alive),
        "components": len(sizes),
        "largest_component": sizes.max(initial=0),
        "input_best_objective": objective.min(),
        "input_mean_objective": objective.mean(),
        "output_alive": len(x),
        "output_position_mean": x.mean(axis=0),
        "output_position_variance": x.var(axis=0).sum(),
        "output_kinetic_energy": np.mean(mass * np.sum(v**2, axis=1) / 2),
    }


@pytest.mark.parametrize("variant", ["canonical", "substep", "donor_group", "history"])
@pytest.mark.parametrize(("n", "d"), [(9, 1), (60, 3), (5000, 2), (700, 30)])
def test_the_summary_agrees_with_the_steps(variant, n, d):
    fields = VARIANTS[variant] | {"mass": 3, "velocity_penalty": 0.5, "position_noise": 0.5}
    trace = make_swarm(n, d, objective=RIPPLE, **fields).run(3, record="full")
    rows = [summarize(trace[k], mass=3) for k in range(3)]
    expected = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    assert_close(trace.summary, expected)
    assert {trace.summary[name].dtype.kind for name in ("step", "cloned", "output_alive")} == {"i"}


def test_the_position_variance_is_accurate_far_from_the_origin():
    x = 1e9 + np.random.default_rng(0).normal(size=(3000, 2))
    swarm = make_swarm(state={"x": x}, objective=eg.objectives.Flat(), **VARIANTS["unbounded"])
    variance = swarm.run(1).summary["output_position_variance"][0]
    assert variance == pytest.approx((swarm.x - 1e9).var(axis=0).sum(), rel=1e-7)


def test_a_trace_says_where_it_came_from():
    swarm = make_swarm(seed=2**100)
    swarm.run(2)
    trace = swarm.run(3, record="full")
    assert (trace.config, trace.seed, trace.version) == (swarm.config, 2**100, eg.__version__)
    assert (trace.status, len(trace)) == ("completed", 3)
    assert [step.step for step in trace] == list(trace.summary["step"]) == [3, 4, 5]
    assert trace[-1].step == 5
    with pytest.raises(IndexError):
        trace[3]


def test_the_stages_come_in_order():
    assert tuple(make_swarm().step().stages) == tuple(eg.STAGES) == oracle.STAGES


@pytest.mark.parametrize(
    ("steps", "every", "kept"),
    [(0, 1, [0]), (3, 1, [0, 1, 2, 3]), (6, 3, [0, 3, 6]), (7, 3, [0, 3, 6, 7]), (2, 9, [0, 2])],
)
@pytest.mark.parametrize("record", ["states", "full"])
def test_states_are_kept_for_the_start_every_so_often_and_the_last(steps, every, kept, record):
    trace, twin = make_swarm().run(steps, record=record, every=every), make_swarm()
    assert list(trace.steps) == kept
    assert len(trace) == len(trace.summary["step"]) == steps
    for k, number in enumerate(kept):
        twin.run(number - twin.steps_taken)
        assert_same({name: a[k] for name, a in state_of(trace).items()}, state_of(twin))


def test_a_run_of_no_steps():
    trace = make_swarm(d=3).run(0)
    assert (trace.status, len(trace)) == ("completed", 0)
    assert trace.summary["output_position_mean"].shape == (0, 3)


@pytest.mark.parametrize("name", ["x", "v", "alive"])
def test_asking_for_unrecorded_states_says_how_to_record_them(name):
    with pytest.raises(eg.NotRecordedError, match=r"record=.states"):
        getattr(make_swarm().run(2), name)


@pytest.mark.parametrize("record", ["summary", "states"])
def test_asking_for_an_unrecorded_step_says_how_to_record_it(record):
    with pytest.raises(eg.NotRecordedError, match=r"record=.full"):
        make_swarm().run(2, record=record)[0]


@pytest.mark.parametrize("stop", [True, np.True_])
def test_the_callback_sees_each_step_and_can_stop_the_run(stop):
    seen = []

    def callback(swarm):
        seen.append(swarm.x)
        return stop if swarm.steps_taken == 4 else None

    trace = make_swarm().run(10, record="states", every=3, callback=callback)
    assert (trace.status, len(trace), list(trace.steps)) == ("stopped", 4, [0, 3, 4])
    np.testing.assert_array_equal(seen[2:], trace.x[1:])


@pytest.mark.parametrize("variant", ["canonical", "donor_group", "history"])
@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda trace: pickle.loads(pickle.dumps(trace))],
    ids=["copy", "deepcopy", "pickle"],
)
def test_traces_pickle_and_copy_even_when_the_objective_does_not(variant, duplicate):
    objective = eg.Objective(lambda x: x @ x, lambda x: 2 * x)
    trace = make_swarm(d=3, objective=objective, **VARIANTS[variant]).run(3, record="full")
    twin, step = duplicate(trace), duplicate(trace[2])
    assert (twin.config, twin.seed, twin.status) == (trace.config, trace.seed, trace.status)
    assert_same(dict(twin.summary) | state_of(twin), dict(trace.summary) | state_of(trace))
    assert_same(fields_of(twin[2]), fields_of(trace[2]))
    assert_same(fields_of(step), fields_of(trace[2]))


def test_rotations_are_a_sequence_of_matrices():
    rotations = make_swarm(d=4).step().rotations
    stacked = np.asarray(rotations)
    assert stacked.shape == (len(rotations), 4, 4)
    np.testing.assert_array_equal(list(rotations), stacked)
    np.testing.assert_array_equal(rotations[np.int64(-1)], stacked[-1])
    np.testing.assert_array_equal(rotations[1:3], stacked[1:3])
    with pytest.raises(IndexError):
        rotations[len(rotations)]


def test_reprs_are_short_and_name_their_class():
    swarm = make_swarm(500, 8, objective=RIPPLE)
    trace = swarm.run(2, record="full")
    for thing in (
        swarm,
        swarm.config,
        RIPPLE,
        eg.objectives.Ackley(),
        trace,
        trace[0],
        swarm.run(1),
    ):
        assert type(thing).__name__ in repr(thing)
        assert len(repr(thing)) < 400
        assert " object at " not in repr(thing)


@pytest.mark.parametrize(("progress", "shown"), [(None, False), (False, False), (True, True)])
def test_outside_a_terminal_the_progress_bar_must_be_asked_for(progress, shown, capsys):
    make_swarm().run(37, progress=progress)
    out, err = capsys.readouterr()
    assert out == ""
    assert "/37" in err if shown else err == ""


def test_a_long_run_in_a_terminal_shows_a_progress_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    make_swarm().run(7, callback=lambda _: time.sleep(0.1))
    assert "/7" in capsys.readouterr().err


def test_a_run_that_fails_leaves_what_it_had_recorded():
    swarm, expected = make_swarm(), make_swarm().run(5, record="states", every=2)
    with pytest.raises(ZeroDivisionError):
        swarm.run(9, record="states", every=2, callback=lambda s: 1 / (s.steps_taken - 5))
    trace = swarm.partial_trace
    assert (trace.status, list(trace.steps)) == ("interrupted", [0, 2, 4, 5])
    assert_same(dict(trace.summary) | state_of(trace), dict(expected.summary) | state_of(expected))
