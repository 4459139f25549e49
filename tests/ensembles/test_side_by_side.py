"""Replicas that are stepped as one array keep the bits of their single runs."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import euclidean_gas as eg
from support.ensembles import DEADLY
from support.storing import assert_same_run

CONFIG = eg.GasConfig.euclidean(d=2)
BOWL = eg.objectives.Quadratic()
NOISE = np.random.default_rng(0)
Mean, Step = eg.observables.Mean, eg.observables.Step


def square(x):
    return (x * x).sum(axis=1)


NUMPY_BOWL = eg.Objective(square, lambda x: 2 * x, batched=True)
ROLES = {
    "objective": {"objective": NUMPY_BOWL},
    "numeric": {"objective": eg.Objective(square, "numeric", batched=True)},
    "by point": {"objective": eg.Objective(lambda x: (x * x).sum(), lambda x: 2 * x)},
    "potential": {"potential": NUMPY_BOWL},
    "extra_force": {"extra_force": lambda x, v: -0.3 * v + x[:, ::-1]},
    "valid": {"valid": lambda x: square(x) < 0.03},
    "fitness": {"fitness": lambda reward, diversity: 1 + reward**2 + diversity**2},
}
OBSERVE = {
    "right": Mean(lambda x, v: x[:, 0] > 0),
    "moments": Mean(lambda x, v: x[:, :, None] * v[:, None, :]),
    "parent": Step(lambda step: step.parent),
    "far": lambda state: np.abs(state.x[state.alive]).max(),
}
OPTIONS = {
    "collision": ["copy", "donor_group"],
    "pairing": ["greedy"],
    "absorption": ["substep"],
    "periodic": [True],
    "locality": [0.5],
    "viscosity": [1.0],
    "velocity_penalty": [0.3],
    "reward_exponent": [2.0, 1e4],
    "companion_width": [0.02, 0.3, np.inf],
    "donor_width": [0.02, 0.3, np.inf],
    "position_noise": [2.0, 6.0],
}


def assert_single_runs(config, n, steps, seeds, functions, together=False, workers=None, **options):
    functions = {"objective": BOWL} | functions
    runs = eg.ensemble(
        config, n=n, steps=steps, seeds=seeds, together=together, workers=workers,
        **functions, **options,
    )  # fmt: skip
    for replica in runs:
        swarm = eg.Swarm(replica.config, n=replica.n, seed=replica.seed, **functions)
        assert_same_run(replica.trace, swarm.run(steps, **options))
    return runs


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in OPTIONS.items()}),
    st.sampled_from([1, 2, 3, 5, 8, 17, 33, 64, 65, 130, 530]),
    st.sampled_from([1, 2, 3, 9, 40]),
    st.integers(0, 2),
    st.sampled_from([{}, ROLES["objective"], ROLES["fitness"]]),
)
def test_any_variant_keeps_its_bits(fields, n, d, history, functions):
    if fields.get("collision") == "copy" and "locality" not in fields:
        fields["donor_history"] = history
    config = eg.GasConfig.euclidean(d=d, **fields)
    options = {"record": "full", "every": 5} if d < 9 else {"record": "states"}
    assert_single_runs(config, n, 5, 4, functions, together=True, workers=1, **options)


@pytest.mark.parametrize(("n", "seeds"), [(3, 900), (1100, 7)])
def test_cohorts_of_many_blocks_keep_their_bits_on_any_threads(n, seeds):
    config = CONFIG.replace(position_noise=3)
    for functions in ({}, ROLES["objective"]):
        assert_single_runs(config, n, 4, seeds, functions, together=True, record="states")


@pytest.mark.parametrize("role", ROLES)
def test_every_role_gives_the_single_runs(role):
    options = {"record": "states", "every": 3, "observe": OBSERVE}
    runs = assert_single_runs(DEADLY, 3, 14, 40, ROLES[role], together=True, **options)
    assert 0 < runs.counts["extinct"] < 40 or role == "valid"


def test_workers_give_the_single_runs():
    assert_single_runs(DEADLY, 3, 9, 20, ROLES["objective"], True, workers=2, observe=OBSERVE)


@pytest.mark.parametrize(
    "functions",
    [
        lambda watched: {"objective": eg.Objective(watched(square), np.sin, True)},
        lambda watched: {"objective": eg.Objective(watched(square), "numeric", True)},
        lambda watched: {"potential": eg.Objective(square, watched(np.sin), True)},
        lambda watched: {"extra_force": watched(ROLES["extra_force"]["extra_force"])},
        lambda watched: {"valid": watched(ROLES["valid"]["valid"])},
        lambda watched: {"fitness": watched(ROLES["fitness"]["fitness"])},
        lambda watched: {"observe": {"m": Mean(watched(np.add))}},
    ],
    ids=["objective", "numeric", "potential", "extra_force", "valid", "fitness", "Mean"],
)
def test_a_function_sees_few_shapes_and_few_calls(functions):
    shapes = []

    def watched(function):
        return lambda *arrays: (shapes.append(arrays[0].shape), function(*arrays))[1]

    functions = {"objective": BOWL} | functions(watched)
    sweep = {"n": [2, 3, 7]}
    runs = eg.ensemble(DEADLY, steps=20, seeds=500, sweep=sweep, together=True, **functions)
    assert runs.counts["extinct"] > 500
    assert 2 <= len(set(shapes)) <= 5
    assert len(shapes) < np.minimum(runs.lifetimes, 20).sum() / 5


def test_without_the_word_a_function_gets_one_swarm():
    coupled = eg.Objective(lambda x: square(x - x.mean(axis=0)), lambda x: x, batched=True)
    assert_single_runs(CONFIG, 5, 4, 6, {"objective": coupled}, observe=OBSERVE)


def test_rows_are_bounded_for_any_number_of_seeds():
    rows = []
    objective = eg.Objective(lambda x: (rows.append(len(x)), square(x))[1], lambda x: x, True)
    eg.ensemble(CONFIG, objective, n=4, steps=1, seeds=50_000, together=True)
    assert 1000 < max(rows) < 20_000


def centred(x):
    return x - x.mean(axis=0)


def noisy_and_centred(x):
    return centred(x) + 1e-4 * NOISE.normal(size=x.shape)


@pytest.mark.parametrize(
    ("functions", "name"),
    [
        ({"objective": eg.Objective(square, centred, True)}, r"objective's gradient \(centred\)"),
        ({"objective": eg.Objective(lambda x: square(x) / len(x), "numeric", True)}, "'s value"),
        ({"potential": eg.Objective(square, lambda x: x + 1e-6 * x.mean(), True)}, "potential"),
        ({"objective": eg.Objective(square, lambda x: np.roll(x, 1, 0), True)}, "gradient"),
        ({"objective": eg.Objective(square, lambda x: x - x[0], True)}, "gradient"),
        ({"objective": eg.Objective(square, noisy_and_centred, True)}, "noisy_and_centred"),
        ({"observe": {"share": Mean(lambda x, v: square(x) / len(x))}}, "share"),
        ({"observe": {"mixed": Mean(lambda x, v: x * [1e12, 0] + centred(x) * [0, 1])}}, "mixed"),
        ({"extra_force": lambda x, v: -centred(v)}, "extra_force"),
        ({"valid": lambda x: square(centred(x)) < 1.5}, "valid region"),
        ({"fitness": lambda reward, diversity: np.exp(reward - reward.max())}, "fitness"),
        ({"observe": {"spread": Mean(lambda x, v: centred(x) ** 2)}}, r"observe\['spread'\]"),
    ],
)
def test_a_function_whose_rows_depend_on_each_other_is_refused_on_the_first_step(functions, name):
    with pytest.raises(ValueError, match=f"{name}.* must treat each row by itself"):
        eg.ensemble(
            CONFIG, **{"objective": BOWL} | functions, n=6, steps=1, seeds=50, together=True
        )


def test_a_dependence_that_a_common_start_hides_is_found_too():
    objective = eg.Objective(lambda x: square(centred(x)), lambda x: x, batched=True)
    with pytest.raises(ValueError, match="each row by itself"):
        eg.ensemble(CONFIG, objective, x=np.zeros((6, 2)), steps=2, seeds=50, together=True)


def test_noise_rounding_and_work_in_place_are_no_dependence():
    rng, matrix = np.random.default_rng(0), np.array([[1, 0.3], [0.3, 2]], np.float32)
    buffer = np.empty((20_000, 2))

    def in_place(x):
        x *= 2
        return np.multiply(x, 1, out=buffer[: len(x)])

    for value in (
        lambda x: square(x) + rng.normal(size=len(x)),
        lambda x: square(x) + (rng.random(len(x)) < 0.02),
        lambda x: square(x.astype(np.float32) @ matrix),
    ):
        objective = eg.Objective(value, in_place, batched=True)
        assert eg.ensemble(CONFIG, objective, n=5, steps=20, seeds=77, together=True).finished
    functions = {"objective": eg.Objective(square, in_place, batched=True)}
    assert_single_runs(DEADLY, 3, 9, 77, functions, together=True)


def picky(x):
    if (x[:, 0] > 0.97).any():
        raise ZeroDivisionError("too far")
    return square(x)


def fragile(state):
    return picky(state.x[state.alive]).sum()


@pytest.mark.parametrize(
    "functions",
    [
        {"objective": eg.Objective(picky, lambda x: -x, batched=True)},
        {"objective": eg.Objective(lambda x: np.where(x[:, 0] > 0.97, np.nan, 1), np.sin, True)},
        {"extra_force": lambda x, v: 0 * x * picky(x)[:, None]},
        {"observe": {"o": Mean(lambda x, v: picky(x))}},
        {"observe": {"o": Step(lambda step: fragile(step.stages["terminal"]))}},
        {"observe": {"fine": Mean(lambda x, v: x), "o": fragile}},
    ],
    ids=["objective", "not finite", "force", "Mean", "Step", "State"],
)
def test_an_exception_ends_only_the_replicas_that_cause_it_where_it_ends_their_runs(functions):
    functions = {"objective": eg.objectives.Flat()} | functions
    options = {"record": "states", "every": 2, "observe": functions.pop("observe", None)}
    with pytest.warns(eg.ReplicaWarning):
        runs = eg.ensemble(CONFIG, n=4, steps=12, seeds=60, together=True, **functions, **options)
    assert 3 < runs.counts["failed"] < 40
    for replica in runs:
        swarm, error = eg.Swarm(CONFIG, n=4, seed=replica.seed, **functions), None
        try:
            trace = swarm.run(12, **options)
        except (ZeroDivisionError, ValueError) as raised:
            trace, error = swarm.partial_trace, f"{type(raised).__name__}: {raised}"
        assert (replica.error, replica.steps_taken) == (error, swarm.steps_taken)
        assert_same_run(replica.trace, trace)


def test_ctrl_c_in_a_shared_call_fails_no_replica():
    calls = iter(range(30))

    def value(x):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return square(x)

    with pytest.raises(KeyboardInterrupt) as caught:
        eg.ensemble(
            CONFIG, eg.Objective(value, np.sin, True), n=4, steps=99, seeds=9, together=True
        )
    runs = caught.value.partial_ensemble
    assert runs.counts["unfinished"] == 9
    assert 0 < runs.replicas[0].steps_taken == runs.replicas[8].steps_taken


def test_a_replica_that_is_dead_at_the_start_equals_its_single_run():
    start = {"n": 1, "x": lambda rng, n: rng.normal(0, 3, (n, 2))}
    runs = eg.ensemble(CONFIG, BOWL, steps=3, seeds=8, observe=OBSERVE, **start)
    assert 0 < (runs.lifetimes == 0).sum() < 8
    for replica in runs:
        single = eg.Swarm(CONFIG, BOWL, seed=replica.seed, **start).run(3, observe=OBSERVE)
        assert_same_run(replica.trace, single)
    assert_array_equal(np.isnan(runs.observed["right"][:, 0]), runs.lifetimes == 0)


def test_observables_are_called_here_while_all_threads_step():
    threads = set()

    def width(state):
        threads.add(threading.current_thread())
        return np.ptp(state.x)

    sweep, observe = {"h": np.linspace(0.01, 0.04, 12)}, OBSERVE | {"width": width}
    options = {"every": 50, "observe": observe}
    for replica in eg.ensemble(CONFIG, BOWL, n=70, steps=300, seeds=1, sweep=sweep, **options):
        assert_same_run(
            replica.trace, eg.Swarm(replica.config, BOWL, n=70, seed=0).run(300, **options)
        )
    assert threads == {threading.current_thread()}
