"""A slow NumPy reference for one step, written from the specification and not from the engine.

`expected_fields` takes a step's input and draws and recomputes the rest, with dense matrices and a
general graph search. The inputs and comparisons that the tests share are at the end.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.special import expit

import euclidean_gas as eg

STAGES = ("input", "clone", "B1", "A1", "O", "A2", "B2", "diffusion", "cap", "terminal")
CHOICES = ("companion", "donor", "donor_frame")
DRAWS = (*CHOICES, "gate", "jitter", "rotations", "thermostat", "diffusion")
MEASURES = ("reward", "separation", "reward_score", "diversity_score", "fitness")
GRAPH = (*CHOICES, "accept_probability", "accepted", "edges", "component")


class Frame(NamedTuple):
    """What an input frame offers to a recipient."""

    x: np.ndarray
    v: np.ndarray
    alive: np.ndarray
    reward: np.ndarray
    separation: np.ndarray


def norm(z):
    return np.hypot.reduce(np.abs(z), axis=-1)


def squash(z, radius):
    return z if np.isinf(radius) else z * (radius / (radius + norm(z)))[..., None]


def wrap(config, x):
    """Positions with their periodic axes brought into [low, high)."""
    low, high = config.bounds
    x, axes = x.copy(), config.periodic_axes
    x[:, axes] = low[axes] + (x[:, axes] - low[axes]) % (high - low)[axes]
    return x


def unrolled(config, x):
    """Positions as they are compared: each periodic axis becomes a circle of its own length."""
    (low, high), axes = config.bounds, config.periodic_axes
    radius = (high - low)[axes] / (2 * np.pi)
    angle = (x[:, axes] - low[axes]) / radius
    return np.hstack([x[:, ~axes], radius * np.cos(angle), radius * np.sin(angle)])


def features(config, x, v):
    """Coordinates in which the algorithmic distance is Euclidean."""
    velocity = np.sqrt(config.velocity_weight) * squash(v, config.velocity_radius)
    return np.hstack([squash(unrolled(config, x), config.position_radius), velocity])


def gaussian_law(squared, width, eligible):
    """Each row's Gaussian weights over its eligible columns, normalized."""
    nearest = np.where(eligible, squared, np.inf).min(axis=-1, keepdims=True)
    with np.errstate(over="ignore"):
        weights = np.where(eligible, np.exp(-0.5 * ((squared - nearest) / width / width)), 0.0)
    return weights / weights.sum(axis=-1, keepdims=True)


def standardizer(values, weights, floor):
    """The map to z-scores, under the mean and variance that each row of `weights` gives."""
    origin = values[0]
    unit = max(np.abs(values - origin).max(), floor)
    scaled = (values - origin) / unit
    mean = weights @ scaled
    variance = (weights * (scaled - mean[:, None]) ** 2).sum(axis=1)
    return lambda y: ((y - origin) / unit - mean) / np.hypot(np.sqrt(variance), floor / unit)


def fitness_of(config, reward_score, diversity_score):
    reward = config.reward_amplitude * expit(reward_score) + config.reward_offset
    diversity = config.diversity_amplitude * expit(diversity_score) + config.diversity_offset
    return reward**config.reward_exponent * diversity**config.diversity_exponent


def measure(config, value, x, v, alive, companion, fitness=None):
    """The measured fields, and the fitness that a past (reward, separation) has in this frame."""
    y = features(config, x, v)
    reward = -value(x[alive]) - np.sum((np.sqrt(config.velocity_penalty) * v[alive]) ** 2, axis=1)
    separation = np.hypot(norm(y[alive] - y[companion[alive]]), config.separation_floor)
    if np.isinf(config.locality):
        weights = np.full((1, alive.sum()), 1 / alive.sum())
    else:
        weights = gaussian_law(cdist(y[alive], y[alive], "sqeuclidean"), config.locality, True)
    reward_score = standardizer(reward, weights, config.reward_std_floor)
    diversity_score = standardizer(separation, weights, config.diversity_std_floor)
    scores = reward_score(reward), diversity_score(separation)
    fitness = fitness or partial(fitness_of, config)
    measured = np.zeros((len(MEASURES), len(x)))
    measured[:, alive] = reward, separation, *scores, fitness(*scores)

    def refit(reward, separation):
        return fitness(reward_score(reward), diversity_score(separation))

    return dict(zip(MEASURES, measured, strict=True)), refit


def components(n, edges):
    """Label the nontrivial components in the order of their lowest recipient, the rest -1."""
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(n, n))
    labels = connected_components(graph, directed=False)[1]
    numbers = {label: c for c, label in enumerate(dict.fromkeys(labels[edges[:, 0]]))}
    return np.array([numbers.get(label, -1) for label in labels])


def collide(config, v, donor_v, edges, rotations):
    """Velocities after cloning, and the component labels."""
    after, component = v.copy(), np.full(len(v), -1)
    if config.collision == "copy":
        assert len(rotations) == 0
        after[edges[:, 0]] = donor_v[edges[:, 0]]
    elif config.collision == "donor_group":
        assert (np.linalg.det(rotations) > 0).all()
        for (recipient, donor), rotation in zip(edges, rotations, strict=True):
            mean = v[[donor, *edges[edges[:, 1] == donor, 0]]].mean(axis=0)
            after[recipient] = mean + config.restitution * rotation @ (v[recipient] - mean)
    else:
        component = components(len(v), edges)
        assert len(rotations) == component.max() + 1
        for c, rotation in enumerate(rotations):
            rows = component == c
            mean = v[rows].mean(axis=0)
            after[rows] = mean + config.restitution * (v[rows] - mean) @ rotation.T
    return after, component


def acceleration(config, gradient, extra_force, x, v):
    total = -gradient(x) / config.mass
    if config.viscosity > 0:
        y = unrolled(config, x)
        weights = np.exp(-0.5 * cdist(y, y, "sqeuclidean") / config.viscosity_width**2)
        total += config.viscosity / len(x) * np.einsum("ij,ijk->ik", weights, v - v[:, None])
    return total if extra_force is None else total + extra_force(x, v)


def kinetics(config, gradient, extra_force, x, v, draws, valid=None):
    """The stages from `clone` on, the forces and the stage of each death."""
    h, gamma = config.h, config.friction
    q = config.velocity_noise * np.sqrt(-np.expm1(-2 * gamma * h) / (2 * gamma) if gamma else h)
    x, v, alive = x.copy(), v.copy(), np.ones(len(x), dtype=bool)
    fields = {"forces": np.zeros((2, *x.shape)), "death_stage": np.full(len(x), -1)}
    for name in STAGES[1:]:
        if name in ("B1", "B2") and alive.any():
            force = acceleration(config, gradient, extra_force, x[alive], v[alive])
            fields["forces"][int(name == "B2"), alive] = force
            v[alive] += h / 2 * force
        elif name in ("A1", "A2"):
            x[alive] += h / 2 * v[alive]
        elif name == "O":
            v[alive] = np.exp(-gamma * h) * v[alive] + q * draws.thermostat[alive]
        elif name == "diffusion":
            x[alive] += config.position_noise * np.sqrt(h) * draws.diffusion[alive]
        elif name == "cap":
            v[alive] = squash(v[alive], config.velocity_cap)
        x = wrap(config, x)
        if name == "terminal" or config.absorption == "substep":
            dying = alive & ~(inside(config, x) & (True if valid is None else valid(x)))
            fields["death_stage"][dying] = STAGES.index(name)
            alive = alive & ~dying
        fields |= {f"{name}.x": x.copy(), f"{name}.v": v.copy(), f"{name}.alive": alive}
    return fields


def inside(config, x):
    return np.all((x >= config.low) & (x <= config.high), axis=-1)


def assert_possible(config, draws, frames):
    """Assert that the draws lie in the support of their laws."""
    alive = frames[0].alive
    rows, company = np.flatnonzero(alive), alive.sum() > 1
    assert (draws.companion[~alive] == -1).all()
    assert np.isin(draws.companion[rows], rows).all()
    alone = np.sum(draws.companion[rows] == rows)
    if config.pairing == "greedy":
        assert (draws.companion[draws.companion[rows]] == rows).all()
        assert alone == len(rows) % 2
    else:
        assert alone == (not company)
    assert ((draws.donor_frame >= 0) & (draws.donor_frame < len(frames)) & (draws.donor >= 0)).all()
    assert not draws.donor_frame[~alive].any()
    assert np.array([frame.alive for frame in frames])[draws.donor_frame, draws.donor].all()
    own = (draws.donor == np.arange(len(alive))) & (draws.donor_frame == 0)
    assert own.sum() == (not company and len(frames) == 1)
    assert ((draws.gate >= 0) & (draws.gate <= 1)).all()
    for rotation in draws.rotations:
        assert np.abs(rotation @ rotation.T - np.eye(config.d)).max() < 1e-12


def expected_fields(
    config, value, gradient, state, draws, past=(), extra_force=None, valid=None, fitness=None
):
    """Every computed field of a step, and its input as a `Frame`. `past` has the latest first."""
    x, v, alive = state
    fields, refit = measure(config, value, x, v, alive, draws.companion, fitness)
    frames = [Frame(x, v, alive, fields["reward"], fields["separation"]), *past]
    assert_possible(config, draws, frames)
    donor = Frame(*(np.array(f)[draws.donor_frame, draws.donor] for f in zip(*frames, strict=True)))

    own, theirs = fields["fitness"], fields["fitness"][draws.donor]
    if past:
        theirs = np.where(draws.donor_frame > 0, refit(donor.reward, donor.separation), theirs)
    gain = (theirs - own) / (config.clone_saturation * (own + config.clone_epsilon))
    probability = np.where(alive, np.clip(gain, 0, 1), 1.0)
    accepted = ~alive | (draws.gate < probability)
    assert not draws.jitter[~accepted].any()
    edges = np.column_stack([np.flatnonzero(accepted), draws.donor[accepted]])

    cloned_x = np.where(accepted[:, None], donor.x + config.jitter * draws.jitter, x)
    cloned_v, component = collide(config, v, donor.v, edges, np.asarray(draws.rotations))
    fields |= {name: getattr(draws, name) for name in CHOICES}
    fields |= {"accept_probability": probability, "accepted": accepted, "edges": edges}
    fields |= {"component": component, "rotations": np.asarray(draws.rotations)}
    fields |= {"input.x": x, "input.v": v, "input.alive": alive}
    return fields | kinetics(
        config, gradient, extra_force, cloned_x, cloned_v, draws, valid
    ), frames[0]


def check_steps(swarm, value, gradient, steps=1, extra_force=None, **roles):
    """Step a swarm that has no history yet, hold each step to the oracle and return the steps."""
    config, past, taken = swarm.config, [], []
    while len(taken) < steps and not swarm.extinct:
        state = swarm.x, swarm.v, swarm.alive
        step = swarm.step()
        expected, frame = expected_fields(
            config, value, gradient, state, step.innovations, past, extra_force, **roles
        )
        assert_close(fields_of(step), expected)
        assert_same(state_of(swarm), state_of(step.stages["terminal"]))
        past = [frame, *past][: config.donor_history]
        taken.append(step)
    return taken


def state_of(holder):
    """The state of a swarm or stage, or the kept states of a trace."""
    return {name: np.array(getattr(holder, name)) for name in ("x", "v", "alive")}


def fields_of(step):
    """All the arrays of a StepTrace, by name."""
    names = (*MEASURES, *GRAPH, "rotations", "forces", "death_stage")
    fields = {name: np.asarray(getattr(step, name)) for name in names}
    fields |= {f"innovations.{name}": np.asarray(getattr(step.innovations, name)) for name in DRAWS}
    for stage in STAGES:
        fields |= {f"{stage}.{name}": a for name, a in state_of(step.stages[stage]).items()}
    return fields


def assert_close(found, expected, tolerance=1e-10):
    """Assert that `found` has each of the named arrays, to rounding."""
    for name, array in expected.items():
        assert np.shape(found[name]) == np.shape(array), name
        if not np.allclose(found[name], array, rtol=tolerance, atol=tolerance):
            np.testing.assert_allclose(found[name], array, tolerance, tolerance, err_msg=name)


def assert_same(found, expected):
    """Assert that two sets of named arrays have the same bits."""
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert found[name].shape == array.shape, name
        identical = found[name].tobytes() == array.tobytes()
        assert identical, f"{name} differs"


def ripple(x):
    """An objective with no symmetry, so that a mixed-up axis or sign shows."""
    return np.sum(0.5 * x**2 + np.sin(2 * x + np.arange(x.shape[-1])), axis=-1)


def ripple_gradient(x):
    return x + 2 * np.cos(2 * x + np.arange(x.shape[-1]))


RIPPLE = eg.Objective(ripple, ripple_gradient, batched=True)

VARIANTS = {
    "canonical": {},
    "narrow": {"companion_width": 0.02, "donor_width": 0.05},
    "uniform": {"companion_width": np.inf, "donor_width": np.inf},
    "unsquashed": {"position_radius": np.inf, "velocity_radius": np.inf},
    "uncapped": {"velocity_cap": np.inf},
    "unbounded": {"low": -np.inf, "high": np.inf},
    "substep": {"absorption": "substep"},
    "copy": {"collision": "copy"},
    "donor_group": {"collision": "donor_group"},
    "greedy": {"pairing": "greedy"},
    "local": {"locality": 0.7},
    "history": {"collision": "copy", "donor_history": 2},
    "viscous": {"viscosity": 1.5},
    "periodic": {"periodic": True},
    "fleming_viot": {"clone_saturation": np.inf},
}


def random_state(n, d, seed=0, dead=0.2):
    """Keywords for a Swarm that fills the canonical box. A share is dead, but never row 0."""
    rng = np.random.default_rng(seed)
    alive = (rng.random(n) >= dead) | (np.arange(n) == 0)
    x = rng.uniform(-2, 2, (n, d)) * np.where(alive, 1, 1.5)[:, None]
    return {"x": x, "v": rng.normal(size=(n, d)), "alive": alive}


def make_swarm(n=40, d=2, *, objective=None, state=None, seed=1, threads=None, **fields):
    """A swarm on `random_state`, by default with the native quadratic."""
    config = eg.GasConfig.euclidean(d=d, **fields)
    objective = eg.objectives.Quadratic() if objective is None else objective
    state = random_state(n, d) if state is None else state
    return eg.Swarm(config, objective, **state, seed=seed, threads=threads)
