"""What users add to a swarm: a fitness, observables, and starts drawn from a law."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import euclidean_gas as eg
from support.oracle import (
    RIPPLE,
    VARIANTS,
    assert_same,
    check_steps,
    make_swarm,
    ripple,
    ripple_gradient,
    state_of,
)

CONFIG, BOWL = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()


def lopsided(reward_score, diversity_score):
    return np.exp(reward_score) + 0.1 * diversity_score**2


@pytest.mark.parametrize("variant", ["canonical", "history", "local", "greedy", "donor_group"])
def test_a_fitness_follows_the_oracle(variant):
    swarm = make_swarm(objective=RIPPLE, reward_exponent=500, **VARIANTS[variant])
    swarm = swarm.replace(fitness=lopsided)
    check_steps(swarm, ripple, ripple_gradient, 4, fitness=lopsided)
    assert not swarm.is_canonical


def test_a_fitness_gets_all_rows_with_an_alive_row_in_each_dead_slot():
    seen = []
    swarm = make_swarm(3000).replace(
        fitness=lambda *scores: seen.append(scores) or lopsided(*scores)
    )
    alive, step = swarm.alive, swarm.step()
    for given, scores in zip(*seen, (step.reward_score, step.diversity_score), strict=True):
        assert_array_equal(given, np.where(alive, scores, scores[0]))


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda z: z, "positive and finite numbers, got -"),
        (lambda z: 0 * z, "positive and finite numbers, got .*0.0 for row 0 at step 1"),
        (lambda z: z + np.inf, "got inf"),
        (lambda z: z + np.nan, "got NaN"),
        (lambda z: 1.0, r"fitness must have shape \(40,\)"),
    ],
)
def test_a_bad_fitness_is_refused_and_changes_nothing(result, message):
    swarm = make_swarm().replace(fitness=lambda reward, diversity: result(reward))
    with pytest.raises(ValueError, match=message):
        swarm.run(2)
    assert_same(state_of(swarm), state_of(make_swarm()))


@pytest.mark.parametrize("exponent", [1, 1e4])
def test_with_infinite_saturation_only_the_dead_clone(exponent):
    swarm = make_swarm(clone_saturation=np.inf, reward_exponent=exponent)
    dead, step = ~swarm.alive, swarm.step()
    assert_array_equal(step.accepted, dead)
    assert_array_equal(step.parent, np.where(dead, step.donor, np.arange(40)))
    assert not swarm.is_canonical


def test_the_roles_do_not_keep_a_swarm_alive():
    # The predicate refers back to its swarm, a cycle that only the collector can free.
    holder = []
    holder.append(
        eg.Swarm(CONFIG, BOWL, n=3, valid=lambda x, h=holder: np.ones(len(x)), fitness=lopsided)
    )
    swarm = weakref.ref(holder[0])
    del holder
    gc.collect()
    assert swarm() is None


OBSERVE = {"right": lambda state: (state.x[state.alive] > 0).mean(axis=0), "n": lambda s: len(s.x)}


@pytest.mark.parametrize("record", ["summary", "states", "full"])
def test_observables_are_taken_where_states_are_kept(record):
    states = make_swarm().run(25, record="states", every=10)
    trace = make_swarm().run(25, record=record, every=10, observe=OBSERVE)
    assert trace.steps.tolist() == [0, 10, 20, 25]
    expected = [
        (x[alive] > 0).mean(axis=0) for x, alive in zip(states.x, states.alive, strict=True)
    ]
    assert_array_equal(trace.observed["right"], expected)
    assert_array_equal(trace.observed["n"], np.full(4, 40.0), strict=True)
    assert_same(trace.summary, states.summary)
    frame = trace.to_dataframe()
    assert (len(frame), frame.right_1.count(), frame.right_1[20]) == (25, 3, expected[2][1])
    assert_array_equal(frame.output_position_mean_0, trace.summary["output_position_mean"][:, 0])


def test_an_extinct_state_is_not_observed_and_a_buffer_may_be_reused():
    buffer = np.empty(2)

    def furthest(state):
        return np.max(state.x[state.alive], axis=0, out=buffer)

    swarm = eg.Swarm(CONFIG.replace(low=-0.1, high=0.1), BOWL, n=2, seed=1)
    trace = swarm.run(10**12, observe={"far": furthest})
    *lived, last = trace.observed["far"]
    assert (trace.status, len(np.unique(lived, axis=0))) == ("extinct", len(trace))
    assert np.isnan(last).all()


def test_an_observable_that_fails_loses_no_step():
    sizes = iter([2, 2, 3, 3])
    swarm = make_swarm()
    with pytest.raises(ValueError, match=r"observe\['z'\] must keep its shape \(2,\), got \(3,\)"):
        swarm.run(9, every=3, observe={"z": lambda state: np.zeros(next(sizes))})
    assert swarm.partial_trace.steps.tolist() == [0, 3, 6]
    assert_array_equal(swarm.partial_trace.observed["z"][:, 0], [0, 0, np.nan])


@pytest.mark.parametrize(
    ("observe", "message"),
    [
        ({"cloned": len}, "that the summary does not use, got 'cloned'"),
        ({"a": 1}, r"observe\['a'\] must be callable"),
        ({"a": lambda state: None}, r"observe\['a'\] must hold real numbers"),
        (len, "observe must be a dictionary"),
    ],
)
def test_a_bad_observable_is_refused_before_the_first_step(observe, message):
    swarm = make_swarm()
    with pytest.raises((TypeError, ValueError), match=message):
        swarm.run(3, observe=observe)
    assert swarm.steps_taken == 0


def test_a_record_grows_past_its_first_room(monkeypatch):
    options = {"record": "full", "every": 3, "observe": OBSERVE}
    expected = make_swarm().run(2500, **options)
    monkeypatch.setattr("euclidean_gas._run.recorders.FIRST_STEPS", 4)
    found = make_swarm().run(2500, **options)
    assert_same(found.summary | found.observed, expected.summary | expected.observed)
    assert_same(state_of(found), state_of(expected))


def test_a_start_is_drawn_from_a_law_and_rows_outside_begin_dead():
    def law(rng, n):
        return rng.normal(0, 0.7, (n, 2))

    swarm = eg.Swarm(CONFIG, BOWL, n=50, x=law, v=law, seed=5, valid=eg.regions.Ball())
    x, v = np.random.default_rng(5).normal(0, 0.7, (2, 50, 2))
    assert_same(state_of(swarm), {"x": x, "v": v, "alive": np.hypot(*x.T) <= 1})
    with pytest.raises(TypeError, match="give n"):
        eg.Swarm(CONFIG, BOWL, x=law)
    with pytest.raises(ValueError, match=r"x must have shape \(5, 2\)"):
        eg.Swarm(CONFIG, BOWL, n=5, x=lambda rng, n: np.zeros((3, 2)))


def test_a_row_that_clones_only_in_a_replay_gets_a_jitter_of_its_own():
    recorded = make_swarm(seed=1).step().innovations
    draws = {"gate": np.zeros(40), "donor": recorded.donor}
    own = make_swarm(seed=2).step(eg.Innovations(**draws)).innovations.jitter
    step = make_swarm(seed=2).step(eg.Innovations(jitter=recorded.jitter, **draws))
    was_drawn = recorded.jitter.any(axis=1)
    assert (step.accepted & ~was_drawn).any()
    expected = np.where(was_drawn[:, None], recorded.jitter, own) * step.accepted[:, None]
    assert_array_equal(step.innovations.jitter, expected)
    still = make_swarm(seed=2).step(eg.Innovations(jitter=0 * recorded.jitter, **draws))
    assert_array_equal(still.stages["clone"].x, still.stages["input"].x[still.parent])


@pytest.mark.parametrize("batched", [False, True])
def test_a_value_may_have_an_axis_of_length_one(batched):
    objective = eg.Objective(lambda x: ripple(x)[..., None], ripple_gradient, batched)
    assert_allclose(
        make_swarm(objective=objective).step().reward, make_swarm(objective=RIPPLE).step().reward
    )


def test_a_force_that_is_not_finite_is_located_and_the_cure_is_named():
    root = eg.Objective(lambda x: x.sum(axis=1), lambda x: np.where(x < 0, np.nan, 1), batched=True)
    config = CONFIG.replace(low=0, high=1)
    with pytest.raises(ValueError, match=r"kick B\d at x = \[.*outside the box.*substep"):
        eg.Swarm(config, root, n=200, seed=1).run(500)
    swarm = eg.Swarm(config.replace(absorption="substep"), root, n=200, seed=1)
    assert swarm.run(500).status == "completed"
