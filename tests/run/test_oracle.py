"""Every field of a step equals the oracle's, over random parameters, shapes and variants."""

import numpy as np
import pytest

import euclidean_gas as eg
from support import oracle
from support.oracle import (
    RIPPLE,
    VARIANTS,
    check_steps,
    make_swarm,
    random_state,
    ripple,
    ripple_gradient,
)

POSITIVE = [
    "h",
    "companion_width",
    "donor_width",
    "position_radius",
    "velocity_radius",
    "separation_floor",
    "reward_std_floor",
    "diversity_std_floor",
    "reward_amplitude",
    "diversity_amplitude",
    "reward_offset",
    "diversity_offset",
    "clone_saturation",
    "clone_epsilon",
    "mass",
    "velocity_cap",
    "reward_exponent",
]
NONNEGATIVE = [
    "velocity_weight",
    "velocity_penalty",
    "diversity_exponent",
    "jitter",
    "friction",
    "velocity_noise",
    "position_noise",
]
MAY_BE_INFINITE = [*VARIANTS["uniform"], *VARIANTS["unsquashed"], *VARIANTS["uncapped"]]


def random_parameters(rng, d):
    fields = {name: np.exp(rng.uniform(-3, 1)) for name in POSITIVE + NONNEGATIVE}
    fields |= {name: 0.0 for name in NONNEGATIVE if rng.random() < 0.15}
    fields["h"] /= 5
    fields["restitution"] = np.clip(rng.uniform(-0.2, 1.2), 0, 1)
    return fields | {"low": rng.uniform(-3, -2, d), "high": rng.uniform(2, 3, d)}


def random_variant(rng, d):
    fields = random_parameters(rng, d)
    fields |= {name: np.inf for name in MAY_BE_INFINITE if rng.random() < 0.3}
    fields["low"][rng.random(d) < 0.2] = -np.inf
    fields["high"][rng.random(d) < 0.2] = np.inf
    fields["pairing"] = str(rng.choice(["independent", "greedy"]))
    fields["absorption"] = str(rng.choice(["terminal", "substep"]))
    fields["collision"] = str(rng.choice(["component", "copy", "donor_group"]))
    if fields["collision"] == "copy" and rng.random() < 0.6:
        fields["donor_history"] = int(rng.integers(1, 4))
    elif rng.random() < 0.5:
        fields["locality"] = np.exp(rng.uniform(-3, 1))
    if rng.random() < 0.5:
        fields |= {"viscosity": rng.uniform(0, 3), "viscosity_width": np.exp(rng.uniform(-2, 2))}
    return fields


def random_shape(rng):
    n = rng.choice([1, 2, 3, 4, 7, 16, 33, 100, 259])
    return int(n), int(rng.choice([1, 2, 3, 4, 5, 8, 9, 17]))


def swirl(x, v):
    return np.roll(x, 1, axis=1) - 0.3 * np.tanh(v)


@pytest.mark.parametrize("case", range(60))
def test_random_parameters(case):
    rng = np.random.default_rng([1, case])
    n, d = random_shape(rng)
    state = random_state(n, d, case, dead=rng.choice([0, 0.3, 0.9]))
    swarm = make_swarm(n, d, objective=RIPPLE, state=state, seed=case, **random_parameters(rng, d))
    assert check_steps(swarm, ripple, ripple_gradient, steps=3)


@pytest.mark.parametrize("case", range(150))
def test_random_combinations_of_variants(case):
    rng = np.random.default_rng([2, case])
    n, d = random_shape(rng)
    config = eg.GasConfig.euclidean(d=d, **random_variant(rng, d))
    state = random_state(n, d, case, dead=rng.choice([0, 0.3, 0.9]))
    objective = eg.objectives.DoubleWell() if case % 2 else RIPPLE
    extra_force = swirl if case % 3 == 0 else None
    swarm = eg.Swarm(config, objective, **state, seed=case, extra_force=extra_force)
    assert check_steps(swarm, objective, objective.gradient, 4, extra_force)


@pytest.mark.parametrize("variant", VARIANTS)
def test_swarms_of_several_blocks_on_threads(variant):
    n = 1100 if variant in ("local", "viscous") else 2500
    swarm = make_swarm(n, 12, threads=2, **VARIANTS[variant])
    assert len(check_steps(swarm, lambda x: 0.5 * np.sum(x**2, axis=1), lambda x: x, 2)) == 2


@pytest.mark.parametrize("d", [1, 2, 3, 6, 7, 16, 31, 64, 255, 256])
@pytest.mark.parametrize("collision", ["component", "donor_group"])
def test_dimensions(d, collision):
    swarm = make_swarm(9, d, objective=RIPPLE, collision=collision)
    assert len(check_steps(swarm, ripple, ripple_gradient)[0].edges) > 0


@pytest.mark.parametrize(("n", "d"), [(5000, 1), (5000, 2), (3000, 5), (40, 40), (300, 256)])
def test_a_lone_survivor_revives_everyone_in_one_component(n, d):
    swarm = make_swarm(n, d, objective=RIPPLE, state=random_state(n, d, dead=1))
    (step,) = check_steps(swarm, ripple, ripple_gradient)
    assert not step.component.any()
    assert not step.donor.any()


def test_the_force_comes_from_the_potential_and_the_reward_from_the_objective():
    config = eg.GasConfig.euclidean(d=3, mass=2.5)
    objective, potential = eg.Objective(ripple), eg.objectives.Quadratic(center=1, curvature=3)
    swarm = eg.Swarm(config, objective, potential=potential, **random_state(30, 3), seed=0)
    assert check_steps(swarm, ripple, lambda x: 3 * (x - 1), steps=2)


@pytest.mark.parametrize("field", [*POSITIVE, *NONNEGATIVE, "restitution"])
def test_the_oracle_notices_a_wrong_parameter(field):
    swarm = make_swarm(objective=RIPPLE, velocity_penalty=0.2, clone_epsilon=0.1)
    config, state = swarm.config, (swarm.x, swarm.v, swarm.alive)
    step = swarm.step()
    wrong = config.replace(**{field: getattr(config, field) * 1.001})
    expected, _ = oracle.expected_fields(wrong, ripple, ripple_gradient, state, step.innovations)
    found = oracle.fields_of(step)
    agrees = all(np.allclose(found[name], expected[name], 1e-10, 1e-10) for name in expected)
    # The widths shape only the law of the draws, which test_companions.py covers.
    assert agrees == field.endswith("_width")


@pytest.mark.parametrize("exponent", [150, 400, 5000])
def test_gates_are_right_where_fitness_overflows_or_underflows(exponent):
    step = make_swarm(300, reward_exponent=exponent, clone_saturation=1e3).step()
    alive = step.stages["input"].alive
    scores = np.array([step.reward_score, step.diversity_score])
    log_fitness = [exponent, 1] @ np.log(2 / (1 + np.exp(-scores)) + 0.1)
    base = np.logaddexp(log_fitness, np.log(1e-6))
    gain = np.exp(np.minimum(log_fitness[step.donor] - base, 99)) - np.exp(log_fitness - base)
    expected = np.where(alive, np.clip(gain / 1e3, 0, 1), 1)
    np.testing.assert_allclose(step.accept_probability, expected, rtol=1e-9, atol=1e-300)
