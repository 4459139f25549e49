"""Every law against the frequencies of real steps from one state.

Each control is the same law for a gas with other parameters.
"""

from types import SimpleNamespace

import numpy as np
import pytest

import euclidean_gas as eg
from support.oracle import random_state
from support.real_steps import position_variance
from support.stats import all_of, assert_law, frequencies, means, same_law

STEPS, SAMPLES = 3000, 4000
# Long steps in a small box, so that deaths are common and depend on collisions and forces.
BASE = {"h": 0.4, "low": -1, "high": 1, "jitter": 0.25, "position_noise": 0.4, "restitution": 0.9}
WRONG = {"h": 0.8, "jitter": 0.5, "restitution": 0.2, "reward_exponent": 3}
WRONG |= {"companion_width": 0.4, "donor_width": 0.4, "diversity_amplitude": 3}


def lean(x, v):
    return x.mean(axis=0) - 2 * v


CASES = {
    "enumerated": (5, 2, {}),
    "enumerated greedy local": (7, 1, {"pairing": "greedy", "locality": 0.7}),
    "canonical": (18, 2, {}),
    "greedy": (18, 3, {"pairing": "greedy", "companion_width": 1}),
    "local": (10, 5, {"locality": 1, "donor_width": 1}),
    "donor_group": (10, 2, {"collision": "donor_group"}),
    "donor_group on a line": (4, 1, {"collision": "donor_group"}),
    "history": (6, 1, {"collision": "copy", "donor_history": 2}),
    "sampled history": (18, 1, {"collision": "copy", "donor_history": 1}),
    "viscous": (5, 2, {"viscosity": 6}),
    "extra_force": (5, 2, {}),
    "cylinder": (5, 2, {"periodic": [True, False], "jitter": 0.5}),
    "disc": (12, 2, {}),
    "predicate": (5, 2, {"periodic": [False, True]}),
    "fitness": (18, 1, {"collision": "copy", "donor_history": 1}),
}
ROLES = {
    "extra_force": {"extra_force": lean},
    "disc": {"valid": eg.regions.Ball(0, 1.1)},
    "predicate": {"valid": lambda x: np.abs(x[:, 0] * x[:, 1]) < 0.6},
    "fitness": {"fitness": lambda reward, diversity: np.exp(reward) + diversity**2},
}


def restored(saved, **changes):
    swarm = object.__new__(eg.Swarm)
    swarm.__setstate__(saved | changes)
    return swarm


@pytest.fixture(scope="module", params=CASES)
def case(request):
    n, d, fields = CASES[request.param]
    config, state = eg.GasConfig.euclidean(d=d, **BASE | fields), random_state(n, d, dead=0)
    state["x"] /= 2
    state["alive"][-1] = False
    roles = ROLES.get(request.param, {})
    if "valid" in roles:
        state["alive"] &= roles["valid"](state["x"])
    swarm = eg.Swarm(config, eg.objectives.DoubleWell(), **state, seed=4, **roles)
    swarm.run(config.donor_history)
    assert swarm.alive.sum() >= 3
    saved = swarm.__getstate__()

    def outcome(step):
        cloned, final = step.stages["clone"], step.stages["terminal"]
        return {
            "companion": step.companion,
            "donor": step.donor + n * step.donor_frame,
            "fitness": step.fitness,
            "chance": step.accept_probability,
            "accepted": step.accepted,
            "cloned_x": cloned.x,
            "cloned_v": cloned.v,
            "x": final.x,
            "dead": ~final.alive,
        }

    steps = [outcome(restored(saved, seed=seed).step()) for seed in range(STEPS)]
    laws = [
        eg.WalkerLaws(restored(saved, config=config), samples=SAMPLES, seed=1)
        for config in (config, config.replace(**WRONG))
    ]
    assert laws[0].exact == (n < 8)
    chances = np.where(swarm.alive, laws[0].clone_probability.value, 0)
    return SimpleNamespace(
        laws=laws,
        # A walker that both clones and persists often, and one that must clone if any is dead.
        rows=[np.abs(chances - 0.5).argmin(), swarm.alive.argmin()],
        coupled="extra_force" in roles or config.viscosity > 0,
        has_channels="fitness" not in roles,
        **{name: np.array([step[name] for step in steps]) for name in steps[0]},
    )


def agrees(events, estimate, among=None):
    """Test a probability against events, or only against those `among` which it is conditional."""
    events = np.reshape(events, (STEPS, -1))
    among = np.ones_like(events) if among is None else np.reshape(among, events.shape)
    trials, value, stderr = among.sum(axis=0), np.ravel(estimate.value), np.ravel(estimate.stderr)
    if np.isnan(value[trials > 1]).any():
        return 0.0
    # One count of slack stands in for the discreteness of rare events.
    variance = trials * value * (1 - value) + (trials * stderr) ** 2 + 1
    z = ((events & among).sum(axis=0) - trials * value) / np.sqrt(variance)
    return means([z[trials > 1]] * 2, 0, 1)


def test_companions_and_donors(case):
    def p_value(laws):
        i, donors = case.rows[0], laws.donor_probabilities(0).value.size
        companions = case.companion[:, i, None] == np.arange(case.dead.shape[1])
        draws = [
            frequencies(
                np.bincount(case.donor[:, k], minlength=donors), laws.donor_probabilities(k)
            )
            for k in case.rows
        ]
        return all_of([agrees(companions, laws.companion_probabilities(i)), *draws])

    assert_law(p_value, *case.laws)


def test_fitness_and_acceptance(case):
    i, n = case.rows[0], case.dead.shape[1]
    frame, j = divmod(case.laws[0].joint_weights(i).value.argmax(), n)
    drew = case.donor[:, i] == frame * n + j

    def below(law, values, among):
        cuts = np.quantile(values[among], [0.2, 0.5, 0.8]) + 1e-9
        return agrees(values[:, None] <= cuts, law.cdf(cuts), np.tile(among[:, None], 3))

    def p_value(laws):
        fitness, always = case.fitness[:, i], np.ones(STEPS, bool)
        p_values = [
            below(laws.fitness(i), fitness, always),
            below(laws.acceptance(i, j, frame=frame), case.chance[:, i], drew),
        ]
        if case.has_channels:
            diversity = fitness / laws.reward_channel.value[i]
            p_values.append(below(laws.diversity(i), diversity, always))
        return all_of(p_values)

    assert_law(p_value, *case.laws)


def test_cloning(case):
    def p_value(laws):
        field, variance = laws.cloning_field(), laws.cloned_variance
        drew = case.donor[..., None] == np.arange(field.value[0].size)
        cloned = drew & case.accepted[..., None]
        fraction = laws.cloned_fraction
        return all_of(
            [
                agrees(case.accepted, laws.clone_probability),
                agrees(cloned, field, drew),
                agrees(cloned, laws.joint_weights()),
                means(case.accepted.mean(axis=1), fraction.value, fraction.stderr),
                means(
                    position_variance(laws.config, case.cloned_x), variance.value, variance.stderr
                ),
            ]
        )

    assert_law(p_value, *case.laws)


@pytest.mark.parametrize(
    ("name", "field"),
    [("cloned_position", "cloned_x"), ("cloned_velocity", "cloned_v"), ("next_position", "x")],
)
def test_positions_and_velocities(case, name, field):
    def p_value(laws):
        p_values = []
        for i in case.rows:
            law, found = getattr(laws, name)(i), getattr(case, field)[:, i]
            offsets = found - law.mean
            products = offsets[:, None] * offsets[..., None]
            p_values += [
                means(found, law.mean, law.mean_stderr),
                means(products, law.covariance, law.covariance_stderr),
                same_law(found.round(9), law.sample(1000, rng=0).round(9)),
            ]
        return all_of(p_values)

    assert_law(p_value, *case.laws)


def test_death(case):
    def p_value(laws):
        p_values = [
            agrees(case.dead, laws.death_probability),
            agrees(case.dead.all(axis=1), laws.extinction_probability),
        ]
        for i in [] if case.coupled else case.rows:
            death, dead, accepted = laws.death(i), case.dead[:, i], case.accepted[:, i]
            cloned = accepted[:, None] & (
                case.donor[:, i, None] == range(death.given_donor.value.size)
            )
            p_values += [
                agrees(dead, death.total),
                agrees(dead[:, None] & cloned, death.given_donor, cloned),
                agrees(dead, death.given_persistence, ~accepted) if not accepted.all() else 1,
            ]
        return all_of(p_values)

    assert_law(p_value, *case.laws)


def test_the_death_field_predicts_the_exits_of_a_step():
    config = eg.GasConfig.euclidean(d=2, **BASE | {"mass": 0.5, "low": [-1, -np.inf]})
    x = np.random.default_rng(0).uniform(-1, 1, (100_000, 2))

    def start(config):
        objective, potential = eg.objectives.Flat(), eg.objectives.DoubleWell()
        return eg.Swarm(config, objective, x=x, v=x[::-1], potential=potential, seed=1)

    stages = start(config).step().stages

    def p_value(config):
        field = eg.WalkerLaws(start(config)).death_field(stages["clone"].x, stages["clone"].v)
        surprises = ~stages["terminal"].alive - field.value
        return means(np.c_[surprises, surprises * field.value], 0)

    assert_law(p_value, config, config.replace(mass=1), config.replace(position_noise=0.3))
