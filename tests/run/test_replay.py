"""A step as a deterministic map of the state and the draws."""

import dataclasses
import pickle

import numpy as np
import pytest
from scipy.stats import ortho_group

import euclidean_gas as eg
from support.oracle import (
    DRAWS,
    RIPPLE,
    VARIANTS,
    assert_close,
    assert_same,
    expected_fields,
    fields_of,
    make_swarm,
    random_state,
    ripple,
    ripple_gradient,
    state_of,
)


@pytest.mark.parametrize("fields", VARIANTS.values(), ids=VARIANTS)
@pytest.mark.parametrize(("n", "d"), [(1, 2), (30, 1), (30, 2), (30, 7), (1100, 12)])
def test_recorded_steps_replay_under_another_seed(fields, n, d):
    trace = make_swarm(n, d, seed=1, **fields).run(3, record="full")
    twin = make_swarm(n, d, seed=2, **fields)
    for step in trace:
        assert_close(fields_of(twin.step(innovations=step.innovations)), fields_of(step), 1e-11)
    assert twin.steps_taken == len(trace)


def test_innovations_replay_after_pickling():
    step = make_swarm(d=4).step()
    replayed = make_swarm(d=4, seed=2).step(
        innovations=pickle.loads(pickle.dumps(step.innovations))
    )
    assert_close(fields_of(replayed), fields_of(step), 1e-12)


def test_innovations_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        make_swarm().step().innovations.gate = None


@pytest.mark.parametrize("given", [None, *(name for name in DRAWS if name != "donor_frame")])
def test_what_is_left_out_is_drawn_from_the_seed(given):
    step = make_swarm(d=3).step()
    draws = eg.Innovations(**{given: getattr(step.innovations, given)} if given else {})
    assert_close(fields_of(make_swarm(d=3).step(innovations=draws)), fields_of(step), 1e-12)


def test_a_replayed_step_leaves_later_draws_as_they_were():
    swarm, twin = make_swarm(), make_swarm()
    swarm.step(innovations=eg.Innovations(thermostat=np.zeros((40, 2))))
    twin.step()
    np.testing.assert_array_equal(swarm.step().innovations.gate, twin.step().innovations.gate)


def test_the_users_own_draws_go_through_the_specified_map():
    rng, state = np.random.default_rng(0), random_state(6, 3, dead=0)
    state["alive"] = np.array([True, True, False, True, False, True])
    noise = rng.normal(size=(3, 6, 3))
    draws = eg.Innovations(
        companion=[1, 3, -1, 0, -1, 0],
        donor=np.int32([1, 0, 5, 5, 0, 3]),
        gate=[0.999] * 6,
        jitter=noise[0],
        rotations=list(ortho_group.rvs(3, 2, rng)),
        thermostat=np.asfortranarray(noise[1]),
        diffusion=noise[2].astype(np.float32),
    )
    swarm = make_swarm(d=3, state=state, objective=RIPPLE, clone_saturation=100)
    step = swarm.step(innovations=draws)
    used = {name: getattr(step.innovations, name) for name in DRAWS}
    given = {name: np.asarray(getattr(draws, name)) for name in DRAWS if name != "donor_frame"}
    assert_close(used, given | {"jitter": noise[0] * step.accepted[:, None]})
    state = state["x"], state["v"], state["alive"]
    expected, _ = expected_fields(swarm.config, ripple, ripple_gradient, state, step.innovations)
    assert_close(fields_of(step), expected)
    assert step.component.tolist() == [1, -1, 0, -1, 1, 0]


def test_a_gate_opens_strictly_below_the_probability():
    step = make_swarm(state=random_state(40, 2, dead=0), clone_saturation=50).step()
    p = step.accept_probability
    for gate, accepted in ((p, False), (np.nextafter(p, 0), p > 0)):
        swarm = make_swarm(state=random_state(40, 2, dead=0), clone_saturation=50)
        replayed = swarm.step(innovations=eg.Innovations(gate=gate))
        np.testing.assert_array_equal(replayed.accepted, accepted)


def test_relabelling_the_state_and_the_draws_relabels_the_output():
    state, order = random_state(50, 3), np.random.default_rng(0).permutation(50)
    step, label = make_swarm(d=3, state=state).step(), np.argsort(order)
    per_row = ("gate", "jitter", "thermostat", "diffusion")
    components = dict.fromkeys(step.component[order][step.accepted[order]])
    draws = eg.Innovations(
        companion=np.where(state["alive"], label[step.companion], -1)[order],
        donor=label[step.donor][order],
        rotations=[step.rotations[c] for c in components],
        **{name: getattr(step.innovations, name)[order] for name in per_row},
    )
    swarm = make_swarm(d=3, state={name: array[order] for name, array in state.items()})
    swarm.step(innovations=draws)
    output = state_of(step.stages["terminal"])
    assert_close(state_of(swarm), {name: array[order] for name, array in output.items()})


def put(row, value):
    def change(array):
        array = np.array(array, dtype=np.result_type(array, value))
        array[row] = value
        return array

    return change


def swarm_with_row_two_dead(**fields):
    state = random_state(12, 2, dead=0) | {"alive": np.arange(12) != 2}
    return make_swarm(state=state, **fields)


@pytest.mark.parametrize(
    ("variant", "name", "spoil"),
    [
        *(("canonical", name, lambda a: a[1:]) for name in DRAWS),
        *(
            ("canonical", name, put(0, value))
            for name in ("companion", "donor")
            for value in (0, 2, 12, -1, -2, 2**32 + 1, 1.5)
        ),
        ("canonical", "donor", put(2, 2)),
        ("canonical", "donor_frame", put(0, 1)),
        ("canonical", "donor_frame", put(0, -1)),
        *(("canonical", "gate", put(0, value)) for value in (-0.1, 1.1, np.nan)),
        ("canonical", "jitter", put(2, np.inf)),
        ("canonical", "thermostat", put(0, np.nan)),
        ("canonical", "thermostat", np.transpose),
        ("canonical", "diffusion", put(0, np.nan)),
        ("canonical", "rotations", put(0, np.nan)),
        ("canonical", "rotations", lambda a: a * 1.01),
        ("canonical", "rotations", lambda a: np.vstack([a, a])),
        ("canonical", "rotations", lambda a: a[:, :1]),
        ("donor_group", "rotations", lambda a: a[:, ::-1]),
        ("donor_group", "rotations", lambda a: a[1:]),
        ("copy", "rotations", lambda a: np.eye(2)[None]),
        ("greedy", "companion", lambda a: np.array([1, 3, -1, 0, 5, 4, 7, 6, 9, 8, 11, 10])),
        ("greedy", "companion", lambda a: np.where(a < 0, a, np.arange(12))),
        ("history", "donor_frame", put(0, 1)),
    ],
)
def test_impossible_draws_are_refused_by_name_and_change_nothing(variant, name, spoil):
    step = swarm_with_row_two_dead(**VARIANTS[variant]).step()
    spoiled = spoil(np.asarray(getattr(step.innovations, name)))
    swarm = swarm_with_row_two_dead(**VARIANTS[variant])
    with pytest.raises((ValueError, TypeError), match=name.removesuffix("_frame")):
        swarm.step(innovations=dataclasses.replace(step.innovations, **{name: spoiled}))
    assert_same(fields_of(swarm.step()), fields_of(step))


def test_a_past_donor_must_have_been_alive_and_cannot_revive_a_dead_row():
    def after_one_step():
        swarm = swarm_with_row_two_dead(**VARIANTS["history"])
        swarm.step(innovations=eg.Innovations(diffusion=put(5, 1e3)(np.zeros((12, 2)))))
        return swarm

    draws = after_one_step().step().innovations
    for row, donor in ((0, 2), (5, 1)):
        past = {
            "donor": put(row, donor)(draws.donor),
            "donor_frame": put(row, 1)(draws.donor_frame),
        }
        with pytest.raises(ValueError, match=rf"\b{row}\b"):
            after_one_step().step(innovations=eg.Innovations(**past))


def test_innovations_must_be_innovations():
    swarm = make_swarm()
    with pytest.raises(TypeError, match="Innovations"):
        swarm.step(innovations=make_swarm().step())


def test_an_extinct_step_replays():
    state = random_state(4, 2) | {"alive": np.zeros(4, dtype=bool)}
    step = make_swarm(state=state).step()
    replayed = make_swarm(state=state).step(innovations=step.innovations)
    assert_same(state_of(replayed.stages["terminal"]), state)


def test_only_the_last_greedy_row_can_be_left_out():
    config = eg.GasConfig.euclidean(d=1, pairing="greedy")
    swarm = eg.Swarm(config, eg.objectives.Flat(), n=3, seed=1)
    with pytest.raises(ValueError, match=r"companion\[0\] is the row itself"):
        swarm.step(eg.Innovations(companion=[0, 2, 1]))
    assert swarm.step(eg.Innovations(companion=[2, 1, 0])).companion.tolist() == [2, 1, 0]


def test_the_step_of_a_survivor_whose_past_frames_are_all_dead_replays():
    config = eg.GasConfig.euclidean(d=1, collision="copy", donor_history=1)
    swarm = eg.Swarm(config, eg.objectives.Flat(), x=[[0.0]], v=[[1.0]], seed=1)
    swarm.step()
    swarm = swarm.replace(config=config.replace(low=swarm.x[0, 0] / 2))
    twin = swarm.replace()
    twin.step(innovations=swarm.step().innovations)
    np.testing.assert_array_equal(twin.x, swarm.x)
