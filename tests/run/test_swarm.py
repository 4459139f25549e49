"""A swarm's start, its read-only state, the lone survivor and extinction."""

import numpy as np
import pytest

import euclidean_gas as eg
from support import stats
from support.oracle import RIPPLE, STAGES, assert_same, make_swarm, random_state, ripple, state_of
from support.stats import assert_law

CONFIG, QUADRATIC = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()


def test_a_new_swarm():
    swarm = eg.Swarm(CONFIG, QUADRATIC, n=17, seed=7)
    assert (swarm.config, swarm.seed, swarm.steps_taken, swarm.extinct) == (CONFIG, 7, 0, False)
    assert swarm.best is None
    assert swarm.x.shape == (17, 2)
    np.testing.assert_array_equal(swarm.v, np.zeros((17, 2)), strict=True)
    np.testing.assert_array_equal(swarm.alive, np.ones(17, dtype=bool), strict=True)
    assert "17" in repr(swarm)


def test_the_default_start_is_uniform_inside_every_kind_of_axis():
    low, high = [-2, 10, -np.inf, 5, -np.inf], [2, 18, np.inf, np.inf, 5]
    start, width = np.array([-1, 12, -1, 6, 2]), np.array([2, 4, 2, 2, 2])
    x = eg.Swarm(CONFIG.replace(d=5, low=low, high=high), QUADRATIC, n=5000, seed=0).x
    u = (x - start) / width
    assert 0 <= u.min() <= u.max() <= 1
    assert_law(stats.uniform, u, u * 0.95)
    assert_law(stats.uncorrelated, u, u.cumsum(axis=1))


@pytest.mark.parametrize(("low", "high"), [(-1.7e308, 1.7e308), (1e308, 1.7e308), (1e20, np.inf)])
def test_the_default_start_lies_in_an_extreme_box(low, high):
    x = eg.Swarm(CONFIG.replace(low=low, high=high), QUADRATIC, n=50, seed=0).x
    assert np.all(np.isfinite(x) & (x >= low) & (x <= high))


@pytest.mark.parametrize("name", ["config", "seed", "x", "v", "alive", "steps_taken", "extinct"])
def test_attributes_are_read_only(name):
    swarm = make_swarm()
    with pytest.raises(AttributeError):
        setattr(swarm, name, getattr(swarm, name))


@pytest.mark.parametrize("name", ["x", "v", "alive"])
def test_writing_to_the_state_is_an_error_and_not_silently_lost(name):
    with pytest.raises(ValueError, match="read-only"):
        getattr(make_swarm(), name)[0] = 0


def test_arrays_handed_out_never_change():
    swarm = make_swarm()
    step, trace = swarm.step(), swarm.run(2, record="states")
    held = {"x": swarm.x, "v": swarm.v, "alive": swarm.alive, "best": swarm.best.x}
    held |= {"stage": step.stages["terminal"].x, "fitness": step.fitness, "kept": trace.x}
    expected = {name: array.copy() for name, array in held.items()}
    swarm.run(5)
    swarm.step()
    del swarm, step, trace
    make_swarm(seed=2).run(3, record="full")
    assert_same(held, expected)


def test_arrays_handed_in_are_neither_changed_nor_watched():
    state = random_state(30, 2)
    swarm = make_swarm(state=state)
    state["x"][:] = 0
    assert_same(state_of(swarm), random_state(30, 2))
    swarm.run(3)
    assert_same(state, random_state(30, 2) | {"x": np.zeros((30, 2))})


@pytest.mark.parametrize("n", [1, 6])
def test_a_lone_survivor_is_its_own_companion_and_revives_the_rest(n):
    last = np.arange(n) == n - 1
    step = make_swarm(state=random_state(n, 2, dead=0) | {"alive": last}).step()
    np.testing.assert_array_equal(step.companion, np.where(last, n - 1, -1))
    np.testing.assert_array_equal(step.donor, n - 1)
    np.testing.assert_array_equal(step.accepted, ~last)
    np.testing.assert_array_equal(step.accept_probability, ~last)
    np.testing.assert_allclose(step.separation, last * 1e-3, rtol=1e-15)
    np.testing.assert_allclose(step.fitness, last * 1.1**2, rtol=1e-15)
    assert step.edges.shape == (n - 1, 2)
    assert np.asarray(step.rotations).shape == (min(n - 1, 1), 2, 2)
    assert step.stages["clone"].alive.all()


def test_an_extinct_swarm_stays_as_it_is():
    def never_called(x):
        raise AssertionError

    state = random_state(5, 2) | {"alive": np.zeros(5, dtype=bool)}
    swarm = make_swarm(state=state, objective=eg.Objective(never_called, never_called))
    assert swarm.extinct
    step = swarm.step()
    for name in STAGES:
        assert_same(state_of(step.stages[name]), state)
    assert len(step.edges) == len(step.rotations) == step.accepted.sum() == 0
    assert (step.companion == -1).all()
    trace = swarm.run(10, record="states")
    assert (trace.status, len(trace), swarm.steps_taken, swarm.best) == ("extinct", 0, 0, None)
    assert_same(state_of(swarm), state)


@pytest.mark.parametrize("steps", [3, 10])
def test_extinction_ends_a_run_and_keeps_the_coordinates(steps):
    quiet = {"velocity_noise": 0, "position_noise": 0, "friction": 0, "velocity_cap": np.inf}
    state = {"x": [[1.9, 0]], "v": [[1, 0]]}
    swarm = make_swarm(state=state, objective=eg.objectives.Flat(), **quiet)
    trace = swarm.run(steps, record="states", every=2)
    assert (trace.status, len(trace), swarm.steps_taken, swarm.extinct) == ("extinct", 3, 3, True)
    assert list(trace.steps) == [0, 2, 3]
    np.testing.assert_allclose(swarm.x, [[2.02, 0]])
    for name in ("output_position_mean", "output_position_variance", "output_kinetic_energy"):
        assert np.isnan(trace.summary[name][-1]).all()


@pytest.mark.parametrize("n", [5, 5000])
def test_the_best_point_is_the_lowest_objective_measured(n):
    swarm = make_swarm(n, objective=RIPPLE, velocity_penalty=5)
    trace = swarm.run(12, record="states")
    measured = np.where(trace.alive, ripple(trace.x), np.inf)[:-1]
    frame, row = np.unravel_index(measured.argmin(), measured.shape)
    assert (swarm.best.value, swarm.best.step) == (measured.min(), frame + 1)
    np.testing.assert_array_equal(swarm.best.x, trace.x[frame, row])


def test_a_dead_row_is_never_the_best_point():
    swarm = make_swarm(state={"x": [[0, 0], [1, 1]], "alive": [False, True]})
    swarm.step()
    assert (swarm.best.value, list(swarm.best.x)) == (1, [1, 1])


def test_the_swarm_gathers_at_the_minimum():
    swarm = eg.Swarm(CONFIG, eg.objectives.Quadratic(center=[1, -0.5]), n=300, seed=0)
    swarm.run(150)
    np.testing.assert_allclose(swarm.x.mean(axis=0), [1, -0.5], atol=0.15)
    assert swarm.best.value < 1e-4
