"""The noises, the law of the kinetic stages and the symmetry of the whole step."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm

import euclidean_gas as eg
from support import stats
from support.oracle import RIPPLE, make_swarm, random_state, ripple_gradient
from support.stats import assert_law


def copies_of(x, v, n):
    """A state of equal rows. Their fitness is equal too, so none clones."""
    return {"x": np.tile(x, (n, 1)), "v": np.tile(v, (n, 1))}


def position_law(config, x, v):
    h, gamma = config.h, config.friction
    q2 = config.velocity_noise**2 * (-np.expm1(-2 * gamma * h) / (2 * gamma) if gamma else h)
    mean = x + h * (1 + np.exp(-gamma * h)) / 2 * (v - h / 2 * ripple_gradient(x) / config.mass)
    return mean, np.sqrt(h**2 * q2 / 4 + h * config.position_noise**2)


@pytest.mark.parametrize("name", ["thermostat", "diffusion", "jitter"])
@pytest.mark.parametrize(("n", "d"), [(40_000, 1), (20_000, 3), (300, 256)])
def test_noises_are_standard_normal(name, n, d):
    step = make_swarm(n, d, state=random_state(n, d, dead=0.8)).step()
    noise = getattr(step.innovations, name)[step.accepted]
    assert_law(stats.normal, noise, noise * 1.05, noise + 0.05, noise.clip(-2.8, 2.8))


def test_the_noise_has_gaussian_far_tails():
    swarm, edges = make_swarm(2000, 256, low=-np.inf, high=np.inf), [0, 2, 3, 3.5, 3.7, 4, 4.4, 99]
    draws = [swarm.step().innovations for _ in range(2)]
    size = np.abs([(draw.thermostat, draw.diffusion) for draw in draws])
    counts = np.histogram(size, edges)[0]
    law = np.diff(norm.cdf(edges))
    assert_law(lambda law: stats.frequencies(counts, law), law, law * [1, 1, 1, 1, 1, 0.3, 0.3])


def test_gates_are_uniform():
    gate = make_swarm(40_000).step().innovations.gate
    assert_law(stats.uniform, gate, gate**1.06)


def test_draws_are_uncorrelated_across_roles_axes_rows_steps_and_seeds():
    def draws(swarm):
        step = swarm.step()
        noise = step.innovations
        columns = noise.gate, noise.thermostat, noise.diffusion, noise.jitter, step.donor
        return np.column_stack(columns)

    swarm, neighbour = (make_swarm(8192, seed=seed, donor_width=np.inf) for seed in (2, 3))
    first = draws(swarm)
    shifted = [np.roll(first, lag, axis=0) for lag in (1, 64, 256, 512, 1024, 2048)]
    # Whether a row has a jitter depends on its gate, but the jitter's sign does not.
    columns = np.hstack([first, *shifted, draws(swarm), draws(neighbour)])
    assert_law(stats.uncorrelated, columns, np.column_stack([first, first[:, 1] + first[:, 3]]))
    thermostat = first[:, 1:3]
    assert len(np.unique(thermostat)) == thermostat.size


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"h": 0.5, "friction": 3, "mass": 0.4},
        {"h": 0.5, "friction": 0, "position_noise": 0},
        {"h": 0.5, "friction": 1e-12, "position_noise": 0},
        {"h": 0.3, "friction": 1e4, "velocity_noise": 50},
        {"velocity_noise": 0},
    ],
    ids=str,
)
def test_the_final_position_is_gaussian(fields):
    x, v = np.array([0.3, -1.0]), np.array([1.5, 3.0])
    swarm = make_swarm(objective=RIPPLE, state=copies_of(x, v, 20_000), **fields)
    assert swarm.run(1).summary["cloned"][0] == 0
    mean, deviation = position_law(swarm.config, x, v)
    z = (swarm.x - mean) / deviation
    assert_law(stats.normal, z, z * 1.06, z + 0.06)
    assert_law(stats.uncorrelated, z, z @ [[1, 0.06], [0, 1]])


def test_rows_die_with_the_gaussian_probability_of_leaving_the_box():
    x, v = np.array([1.98, -1.99]), np.array([0.2, 0.1])
    swarm = make_swarm(objective=RIPPLE, state=copies_of(x, v, 20_000))
    swarm.run(1)
    law = norm(*position_law(swarm.config, x, v))
    survival = np.prod(law.cdf(2) - law.cdf(-2))
    assert_law(lambda p: binomtest(swarm.alive.sum(), 20_000, p).pvalue, survival, survival * 0.95)


@pytest.mark.parametrize(("h", "deterministic"), [(2.0, True), (1.9, False)])
def test_the_velocity_variance_vanishes_at_h_2_for_the_unit_quadratic(h, deterministic):
    swarm = make_swarm(state=copies_of([0.3, -0.2], [0.5, 0.1], 500), h=h)
    swarm.run(1)
    assert (swarm.v.std(axis=0).max() < 1e-14) == deterministic
    assert swarm.x.std(axis=0).min() > 0.5


def test_the_cap_shrinks_every_velocity_and_keeps_its_direction():
    state = random_state(200, 3, dead=0)
    state["v"] *= np.logspace(-3, 6, 200)[:, None]
    stages = make_swarm(d=3, state=state, velocity_cap=0.7).step().stages
    before, after = stages["diffusion"].v, stages["cap"].v
    speed = np.linalg.norm(before, axis=1, keepdims=True)
    np.testing.assert_allclose(after, 0.7 * before / (0.7 + speed), rtol=1e-14)
    assert np.linalg.norm(after, axis=1).max() < 0.7


def test_the_box_is_closed():
    x = np.array([[2.0, -2.0]])
    quiet = {"velocity_noise": 0, "position_noise": 0, "objective": eg.objectives.Flat()}
    for absorption in ("terminal", "substep"):
        on_the_wall = make_swarm(state={"x": x}, absorption=absorption, **quiet)
        leaving = make_swarm(state={"x": x, "v": [[1e-12, 0]]}, absorption=absorption, **quiet)
        assert on_the_wall.run(3).status == "completed"
        assert leaving.run(3).status == "extinct"


@pytest.mark.parametrize("collision", ["component", "donor_group"])
def test_relabelling_the_rows_relabels_the_law(collision):
    state = random_state(5, 2, dead=0) | {"alive": np.array([1, 0, 1, 1, 1], dtype=bool)}
    config = eg.GasConfig.euclidean(d=2, collision=collision, donor_width=1)
    order = np.array([3, 4, 0, 1, 2])

    def outputs(state, seeds):
        swarms = [eg.Swarm(config, eg.objectives.Quadratic(), **state, seed=s) for s in seeds]
        for swarm in swarms:
            swarm.run(1)
        return np.array([np.hstack([swarm.x, swarm.v]) for swarm in swarms])

    plain = outputs(state, range(1500))
    relabelled = outputs({name: array[order] for name, array in state.items()}, range(1500, 3000))
    assert_law(lambda rows: stats.same_law(plain[:, rows], relabelled), order, np.arange(5))
