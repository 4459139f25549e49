"""One seed gives the same bits, however the run is carried out."""

import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import euclidean_gas as eg
from support.oracle import VARIANTS, assert_same, fields_of, make_swarm, random_state, state_of

every_variant = pytest.mark.parametrize("fields", VARIANTS.values(), ids=VARIANTS)


def outcome(swarm, steps, **options):
    """The summary of a run, the best point and the final state."""
    summary = swarm.run(steps, **options).summary
    return dict(summary) | {"best": np.r_[swarm.best.x, swarm.best.value]} | state_of(swarm)


@every_variant
@pytest.mark.parametrize("d", [2, 19])
def test_the_thread_count_changes_nothing(fields, d):
    # A swarm uses only as many threads as it has work for, which here is three.
    n = 46_000 // (d + 4)
    one, *others = (make_swarm(n, d, threads=threads, **fields) for threads in (1, 2, 5))
    expected = outcome(one, 2)
    for swarm in others:
        assert_same(outcome(swarm, 2), expected)


def test_the_thread_count_changes_nothing_in_a_trace_with_huge_components():
    state = random_state(9000, 3, dead=0.9995)
    one, three = (make_swarm(d=3, state=state, threads=threads).step() for threads in (1, 3))
    assert_same(fields_of(three), fields_of(one))


@every_variant
def test_the_recording_level_changes_nothing(fields):
    expected = outcome(make_swarm(70, 5, **fields), 6)
    for options in ({"record": "states", "every": 4}, {"record": "full"}, {"callback": id}):
        assert_same(outcome(make_swarm(70, 5, **fields), 6, **options), expected)


@every_variant
def test_splitting_a_run_changes_nothing(fields):
    whole, split = make_swarm(**fields), make_swarm(**fields)
    trace = whole.run(8, record="full")
    split.run(2)
    split.run(0)
    np.asarray(split.step().rotations)
    split.run(4, record="states")
    assert_same(fields_of(split.step()), fields_of(trace[7]))


@every_variant
@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda swarm: pickle.loads(pickle.dumps(swarm))],
    ids=["copy", "deepcopy", "pickle"],
)
def test_a_duplicate_goes_on_as_the_original_does(fields, duplicate):
    swarm = make_swarm(seed=2**127 + 5, **fields)
    swarm.run(3)
    twin = duplicate(swarm)
    expected = outcome(swarm, 4)
    assert (twin.steps_taken, twin.seed, twin.config) == (3, swarm.seed, swarm.config)
    assert_same(outcome(twin, 4), expected)
    assert twin.best.step == swarm.best.step


DIGEST = """
import hashlib, numpy as np, euclidean_gas as eg
from support.oracle import VARIANTS, fields_of, make_swarm

def report(label, swarm):
    arrays = [*swarm.run(2).summary.values(), *fields_of(swarm.step()).values()]
    print(label, hashlib.sha256(b"".join(a.tobytes() for a in arrays)).hexdigest())

print(eg._core.instruction_set())
for d in (1, 2, 3, 8, 21):
    for name, fields in VARIANTS.items():
        report((d, name), make_swarm(131, d, reward_exponent=1.5, **fields))
    for name in "Flat DoubleWell Rastrigin Ackley StyblinskiTang Rosenbrock".split():
        report((d, name), make_swarm(131, d + 1, objective=getattr(eg.objectives, name)()))
    mixture = eg.objectives.GaussianMixture(np.arange(3 * d).reshape(3, d) / d)
    report((d, "mixture"), make_swarm(131, d, objective=mixture))
report("wide", make_swarm(12, 256))
report("tree", make_swarm(4000, 2, **VARIANTS["narrow"]))
report("tiles", make_swarm(1500, 1, locality=0.01, viscosity=1, viscosity_width=0.005))
"""


def test_the_vector_instructions_change_nothing():
    def digests(cap):
        environment = {"EUCLIDEAN_GAS_SIMD": cap, "PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-c", DIGEST]
        return subprocess.check_output(
            command, env=os.environ | environment, text=True
        ).splitlines()

    baseline, *others = map(digests, ["baseline", "avx2", "avx512"])
    assert baseline[0] == "baseline"
    assert others[0][0] != "avx512"
    for lines in others:
        assert lines[1:] == baseline[1:]


def test_swarms_with_one_seed_share_their_noises_row_by_row():
    first = make_swarm(3000, 3, seed=9).run(3, record="full")
    fields = {"h": 0.2, "donor_width": 0.05, "pairing": "greedy", "collision": "donor_group"}
    fields |= {"absorption": "substep", "objective": eg.objectives.Rastrigin()}
    other = make_swarm(d=3, state=random_state(3000, 3, seed=5, dead=0.6), seed=9, **fields)
    second = other.run(3, record="full")
    for k in range(3):
        ours, theirs = first[k].innovations, second[k].innovations
        for name in ("gate", "thermostat", "diffusion"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
        both = first[k].accepted & second[k].accepted
        assert 0 < both.sum() < second[k].accepted.sum()
        np.testing.assert_array_equal(ours.jitter[both], theirs.jitter[both])


def test_every_bit_of_the_seed_counts():
    seeds = [0, *(1 << bit for bit in range(128)), 2**128 - 1]
    swarms = [make_swarm(3, seed=seed) for seed in seeds]
    assert [swarm.seed for swarm in swarms] == seeds
    assert len({swarm.step().innovations.gate[0] for swarm in swarms}) == len(seeds)


def test_a_drawn_seed_is_recorded_and_repeats_the_run():
    config, quadratic = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    first, second = (eg.Swarm(config, quadratic, n=20) for _ in range(2))
    assert first.seed != second.seed
    again = eg.Swarm(config, quadratic, n=20, seed=first.seed)
    assert_same(outcome(again, 3), outcome(first, 3))


def test_swarms_on_several_python_threads_do_not_disturb_each_other():
    def run(seed):
        return outcome(make_swarm(6000, seed=seed, threads=2), 5)

    with ThreadPoolExecutor(3) as pool:
        for seed, found in enumerate(list(pool.map(run, range(3)))):
            assert_same(found, run(seed))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_goes_on_after_a_threaded_run():
    swarm = make_swarm(6000, threads=2)
    swarm.run(2)
    expected = outcome(copy.copy(swarm), 2)
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=lambda: assert_same(outcome(swarm, 2), expected))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
