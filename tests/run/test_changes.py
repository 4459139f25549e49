"""Going on under other settings: `replace`, schedules and snapshots."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import euclidean_gas as eg
from support.oracle import RIPPLE, VARIANTS, assert_same, make_swarm, state_of

CONFIG, BOWL = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
NUMBERS = [name for name, value in CONFIG.to_dict().items() if isinstance(value, float)]


def assert_same_swarm(found, expected):
    assert_same(state_of(found), state_of(expected))
    assert (found.steps_taken, found.config) == (expected.steps_taken, expected.config)
    np.testing.assert_equal(found.best, expected.best)


@pytest.mark.parametrize("variant", VARIANTS)
def test_replacing_nothing_changes_no_bit(variant):
    swarm = make_swarm(**VARIANTS[variant])
    swarm.run(4)
    twins = (
        swarm.replace(),
        swarm.replace(config=swarm.config, objective=BOWL, x=swarm.x, v=swarm.v, alive=swarm.alive),
        eg.Swarm.from_snapshot(swarm.config, BOWL, swarm.snapshot, seed=swarm.seed),
    )
    swarm.run(4)
    for twin in twins:
        assert twin.steps_taken == 4
        twin.run(4)
        assert_same_swarm(twin, swarm)


def test_a_replaced_swarm_goes_on_with_the_streams_and_not_with_step_one():
    swarm = make_swarm()
    first = swarm.step().innovations.thermostat
    later = swarm.replace(config=swarm.config.replace(friction=3), objective=RIPPLE).step()
    assert_array_equal(later.innovations.thermostat, swarm.step().innovations.thermostat)
    assert not np.isin(later.innovations.thermostat, first).any()


def test_each_argument_can_be_replaced():
    swarm = make_swarm(**VARIANTS["history"])
    swarm.run(3)
    other = swarm.replace(objective=RIPPLE)
    assert (other.best, other.potential, len(other.snapshot.history)) == (None, RIPPLE, 2)
    assert swarm.replace(potential=RIPPLE).replace(potential=None).potential is swarm.objective
    assert not swarm.replace(v=None).v.any()
    assert (swarm.replace(seed=9, threads=1).seed, swarm.replace(threads=1).threads) == (9, 1)
    assert not swarm.replace(config=CONFIG).snapshot.history
    for fresh in (swarm.replace(n=7), swarm.replace(x=np.zeros((7, 2)))):
        assert (fresh.n, fresh.steps_taken, fresh.snapshot.history) == (7, 3, ())
        assert fresh.step().step == 4
    assert swarm.replace(config=swarm.config.replace(d=3), n=5).run(2).status == "completed"
    drawn = swarm.replace(x=lambda rng, n: rng.uniform(-1, 1, (n, 2)))
    assert_array_equal(drawn.x, np.random.default_rng(swarm.seed).uniform(-1, 1, (40, 2)))


def test_walkers_outside_a_new_box_or_region_die():
    swarm = make_swarm(**VARIANTS["history"])
    swarm.run(3)
    boxed = swarm.replace(config=swarm.config.replace(high=0.5))
    assert_array_equal(boxed.alive, swarm.alive & (swarm.x <= 0.5).all(axis=1))
    for frame in boxed.snapshot.history:
        assert (frame.x[frame.alive] <= 0.5).all()
    disc = eg.regions.Ball()
    assert_array_equal(swarm.replace(valid=disc).alive, swarm.alive & disc(swarm.x))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"valid": eg.regions.Ball(9)}, "alive walkers are outside"),
        ({"x": np.full((40, 2), 5)}, "row 0 of x is outside the box"),
        ({"v": np.zeros((3, 2))}, r"v must have shape \(40, 2\)"),
        ({"config": eg.GasConfig(3)}, "d = 3, so give n or x"),
        ({"config": {"h": 1}}, "config must be an eg.GasConfig"),
        ({"objective": eg.Objective(sum)}, "needs a gradient"),
        ({"n": 3, "x": np.zeros((3, 2))}, "either n"),
    ],
)
def test_a_bad_replacement_is_refused(changes, message):
    swarm = make_swarm()
    with pytest.raises((TypeError, ValueError), match=message):
        swarm.replace(**changes)
    assert_same_swarm(swarm, make_swarm())


def loop_of_replace(swarm, schedule):
    steps = []
    for values in zip(*schedule.values(), strict=True):
        swarm = swarm.replace(
            config=swarm.config.replace(**dict(zip(schedule, values, strict=True)))
        )
        steps.append(swarm.step())
    return swarm, steps


@pytest.mark.parametrize("name", NUMBERS)
def test_a_schedule_equals_a_loop_of_replace(name):
    fields = {"viscosity": 0.5} | ({} if name == "locality" else VARIANTS["history"])
    swarm, values = make_swarm(**fields), np.linspace(0.9, 0.4, 6) * (-1 if name == "low" else 1)
    swarm.run(2)
    expected, steps = loop_of_replace(swarm, {name: values})
    trace = swarm.run(6, schedule={name: values}, record="full", every=3)
    assert_same_swarm(swarm, expected)
    assert_same(state_of(trace[2].stages["input"]), state_of(steps[2].stages["input"]))
    assert (trace.config, trace.schedule[name].tolist()) == (make_swarm(**fields).config, [*values])
    assert_array_equal(swarm.step().fitness, expected.step().fitness)


def test_walls_may_move_on_each_axis_and_a_callback_sees_the_values():
    schedule = {"high": np.linspace([2, 1], [0.5, 2], 5), "jitter": [0.5, 0.4, 0.3, 0.2, 0.1]}
    swarm, seen = make_swarm(periodic=[True, False]), []
    expected, _ = loop_of_replace(swarm, schedule)
    swarm.run(5, schedule=schedule, callback=lambda now: seen.append(now.config.jitter))
    assert_same_swarm(swarm, expected)
    assert seen == schedule["jitter"]


def test_a_step_that_fails_under_a_schedule_keeps_the_values_before_it():
    schedule = {"high": [1.5, 1, 0.5], "jitter": [0.3, 0.2, 1e308]}
    swarm = make_swarm()
    expected, _ = loop_of_replace(swarm, {name: values[:2] for name, values in schedule.items()})
    with pytest.raises(ValueError, match="not finite at step"):
        swarm.run(3, schedule=schedule)
    swarm.run(2), expected.run(2)
    assert_same_swarm(swarm, expected)


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ({"jitter": [0.1, 0.1]}, "one value for each of the 3 steps"),
        ({"jitter": 0.1}, "one value for each of the 3 steps"),
        ({"jitter": [0.1, 0.1, -1]}, "at index 2 of the schedule, jitter must be"),
        ({"low": [0, 1, 2]}, "at index 2 of the schedule, low must be below high"),
        ({"low": np.zeros((3, 5))}, "a number or d = 2"),
        ({"jiter": [0.1] * 3}, "did you mean 'jitter'"),
        ({"collision": ["copy"] * 3}, "real numbers, got 'collision'"),
        ({"h": "abc"}, "must hold real numbers"),
        ([0.1] * 3, "schedule must be a dictionary"),
    ],
)
def test_a_bad_schedule_is_refused_before_the_first_step(schedule, message):
    swarm = make_swarm()
    with pytest.raises((TypeError, ValueError), match=message):
        swarm.run(3, schedule=schedule)
    assert_same_swarm(swarm, make_swarm())


def test_one_seed_couples_two_swarms():
    first = eg.Swarm(CONFIG, BOWL, n=2000, seed=1)
    first.run(20)
    second = first.replace(x=first.x + 0.3 * (np.arange(2000) == 0)[:, None])
    first.step(), second.step()
    assert 1 <= (first.x != second.x).any(axis=1).sum() <= 10
