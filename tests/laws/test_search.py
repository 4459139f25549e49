"""A seeded search over swarms, which holds every Monte Carlo law against real steps.

LAWS_CASES and LAWS_STEPS lengthen it. With -s it prints what it tried and the worst z-scores.
"""

import contextlib
import os
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm

import euclidean_gas as eg
from support.real_steps import position_variance
from support.stats import LEVEL

CASES = int(os.environ.get("LAWS_CASES", "30"))
STEPS = int(os.environ.get("LAWS_STEPS", "500"))
SPIKES = eg.Objective(
    lambda x: (x**2).sum(axis=1), lambda x: 2 * x - 300.0 * (np.abs(x % 0.1) < 1e-3), batched=True
)
OBJECTIVES = [
    SPIKES,
    eg.objectives.Quadratic(),
    eg.objectives.Quadratic(center=0.3, curvature=80),
    eg.objectives.Flat(),
    eg.objectives.DoubleWell(),
    eg.objectives.Rastrigin(),
    eg.objectives.Ackley(),
    eg.objectives.StyblinskiTang(),
]
VARIANTS = [
    {"pairing": "greedy"},
    {"locality": 0.7},
    {"collision": "copy"},
    {"collision": "donor_group"},
    {"collision": "copy", "donor_history": 1},
    {"absorption": "substep"},
    {"viscosity": 3},
    {"clone_saturation": np.inf},
    {"companion_width": 0.2, "donor_width": 0.2},
    {"jitter": 0},
    {"restitution": 1, "mass": 0.3},
]


def random_swarm(seed):
    rng = np.random.default_rng(seed)
    d, n = rng.choice([1, 2, 3, 8, 20]), rng.choice([1, 2, 4, 7, 16, 40, 200])
    wall = rng.choice([0.1, 0.5, 2])
    fields = {"d": d, "low": -wall, "high": wall, "h": rng.choice([0.01, 0.04, 0.2])}
    for k in rng.choice(len(VARIANTS), rng.integers(3), replace=False):
        fields |= VARIANTS[k]
    if fields.get("donor_history"):
        fields |= {"collision": "copy", "locality": np.inf}
    if rng.random() < 0.25:
        fields["periodic"] = (rng.random(d) < 0.6).tolist()
    # Walkers fill the box, or crowd into a corner.
    x = wall * rng.uniform(rng.choice([-1, 0.9]), 1, (n, d))
    radius = 1.02 * np.linalg.norm(x, axis=1).max()
    roles = rng.choice(
        [
            {"valid": eg.regions.Ball(0, radius)},
            {"valid": lambda y: y[:, 0] <= x[:, 0].max()},
            {"fitness": lambda reward, diversity: 0.1 + np.exp(reward - diversity)},
            {"extra_force": lambda x, v: x.mean(axis=0) - v},
            {},
        ],
        p=[0.12, 0.08, 0.12, 0.08, 0.6],
    )
    alive = (rng.random(n) < rng.choice([0, 0.5, 1, 1])) | (np.arange(n) == 0)
    v = rng.choice([0, 0.2, 1]) * rng.standard_normal((n, d))
    objective = OBJECTIVES[rng.integers(len(OBJECTIVES))]
    config = eg.GasConfig.euclidean(**fields)
    swarm = eg.Swarm(config, objective, x=x, v=v, alive=alive, seed=seed, threads=1, **roles)
    later = swarm.replace()
    later.run(config.donor_history)
    return swarm if later.extinct else later


def real_steps(swarm, i):
    def outcome(step):
        cloned, final = step.stages["clone"], step.stages["terminal"]
        return {
            "companion": step.companion[i],
            "donor": step.donor[i] + swarm.n * step.donor_frame[i],
            "fitness": step.fitness[i],
            "accepted": step.accepted,
            "variance": position_variance(swarm.config, cloned.x),
            "cloned_position": cloned.x[i].copy(),
            "cloned_velocity": cloned.v[i].copy(),
            "next_position": final.x[i].copy(),
            "dead": ~final.alive,
        }

    steps = [outcome(swarm.replace(seed=seed).step()) for seed in range(STEPS)]
    return SimpleNamespace(**{name: np.array([step[name] for step in steps]) for name in steps[0]})


def z_of_events(events, estimate, among=None):
    among = np.ones_like(events) if among is None else among
    trials, count = among.sum(axis=0), (events & among).sum(axis=0)
    value, share = np.ravel(estimate.value), count / np.maximum(trials, 1)
    # A condition that no sampled map allowed has no figure, and must be rare.
    assert np.all(np.where(np.isnan(value), trials, 0) < 10)
    spread = np.maximum(value * (1 - value), share * (1 - share))
    z = (count - trials * value) / np.sqrt(trials * spread + (trials * estimate.stderr) ** 2 + 1)
    return z[(trials > 0) & ~np.isnan(value)]


def z_of_means(values, expected, stderr, scale):
    """`scale` is what a rare event, which the real steps may all have missed, does to a value."""
    variance = values.var(axis=0) / len(values) + (2 * scale / len(values)) ** 2 + stderr**2
    return np.ravel((values.mean(axis=0) - expected) / np.sqrt(variance + 1e-20))


@contextlib.contextmanager
def unless_refused():
    try:
        yield
    except ValueError as error:
        if "is not available with" not in str(error):
            raise


def z_scores(swarm, real, i, seed):
    laws, config = eg.WalkerLaws(swarm, samples=2 * STEPS, seed=seed, max_maps=2000), swarm.config
    fraction, variance = laws.cloned_fraction, laws.cloned_variance
    drew = real.donor[:, None] == np.arange(laws.donor_probabilities(i).value.size)
    cloned, dead = drew & real.accepted[:, [i]], real.dead[:, i]
    reach = 2 * config.high + config.jitter + np.abs(swarm.v).max()
    z = {
        "clone_probability": z_of_events(real.accepted, laws.clone_probability),
        "cloning_field": z_of_events(cloned, laws.cloning_field(i).reshape((-1,)), drew),
        "cloned_fraction": z_of_means(
            real.accepted.mean(axis=1), fraction.value, fraction.stderr, 1 / swarm.n
        ),
        "cloned_variance": z_of_means(
            real.variance, variance.value, variance.stderr, reach**2 / swarm.n
        ),
        "death_probability": z_of_events(real.dead, laws.death_probability),
        "extinction_probability": z_of_events(real.dead.all(axis=1), laws.extinction_probability),
    }
    if swarm.alive[i]:
        chosen, fitness = real.companion[:, None] == np.arange(swarm.n), laws.fitness(i)
        z["companion_probabilities"] = z_of_events(chosen, laws.companion_probabilities(i))
        z["fitness"] = z_of_means(
            real.fitness, fitness.mean, fitness.mean_stderr, fitness.atoms[-1]
        )
    for name in "cloned_position", "cloned_velocity", "next_position":
        with unless_refused():
            law, found = getattr(laws, name)(i), getattr(real, name)
            scale = reach + np.ptp(getattr(law, "centers", found), axis=0).max()
            products = (found - law.mean) * (found - law.mean)[:, :1]
            z[name] = np.r_[
                z_of_means(found, law.mean, law.mean_stderr, scale),
                z_of_means(products, law.covariance[0], law.covariance_stderr[0], scale**2),
            ]
    with unless_refused():
        death = laws.death(i)
        z["death"] = np.r_[
            z_of_events(dead, death.total),
            z_of_events(dead, death.given_persistence, ~real.accepted[:, i]),
            z_of_events(dead[:, None] & cloned, death.given_donor.reshape((-1,)), cloned),
        ]
    return z


@pytest.mark.timeout(120 + CASES * STEPS / 200)
def test_every_law_holds_on_random_swarms():
    worst, figures, worst_control = {}, 0, 0
    for seed in range(CASES):
        swarm = random_swarm(seed)
        i = seed % swarm.n
        real = real_steps(swarm, i)
        for name, z in z_scores(swarm, real, i, seed).items():
            assert np.isfinite(z).all(), (name, seed)
            worst[name] = max(worst.get(name, (0, 0)), (np.abs(z).max(initial=0), seed))
            figures += z.size
        wrong = swarm.replace(config=swarm.config.replace(jitter=2 * swarm.config.jitter))
        control = eg.WalkerLaws(wrong, samples=STEPS, seed=seed, max_maps=0).death_probability
        worst_control = max(worst_control, np.abs(z_of_events(real.dead, control)).max())
    print(f"\n{CASES} swarms, {STEPS} steps each, {figures} figures")
    for name, (z, seed) in worst.items():
        print(f"{name}: |z| = {z:.2f} at seed {seed}")
    limit = norm.isf(LEVEL / 2 / figures)
    assert max(worst.values())[0] < limit < worst_control
