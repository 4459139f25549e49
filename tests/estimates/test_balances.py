"""The balances are standard normal for the engine's steps, and show a wrong parameter."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import euclidean_gas as eg
from euclidean_gas.estimates import balances, collision_covariance
from support import stats
from support.ensembles import DEADLY
from support.experiments import BOWL, CONFIG
from support.oracle import VARIANTS, make_swarm

KEYS = {"companion", "donor", "gate", "jitter", "collision", "thermostat", "position"}
pytestmark = pytest.mark.filterwarnings("error")


def largest(found):
    return max(abs(balance.z) for balance in found.values())


def test_z_is_standard_normal_over_seeds_with_deaths():
    traces = [eg.Swarm(DEADLY, BOWL, n=30, seed=k).run(6, record="full") for k in range(250)]
    assert np.mean([trace.summary["revived"].mean() for trace in traces]) > 5
    found = [balances(DEADLY, BOWL, trace) for trace in traces]
    for key in KEYS:
        z = np.array([each[key].z for each in found])
        stats.assert_law(stats.normal, z, z + 0.5, 1.6 * z)


@pytest.fixture(scope="module")
def fresh_steps():
    """Single steps from a wide start, in which every stage has much to do."""
    config = CONFIG.replace(velocity_penalty=0.5)
    return config, [make_swarm(150, seed=k, velocity_penalty=0.5).step() for k in range(120)]


@pytest.mark.parametrize(
    ("key", "field", "factor"),
    [
        ("companion", "companion_width", 4),
        ("donor", "donor_width", 4),
        ("gate", "clone_saturation", 0.9),
        ("gate", "velocity_penalty", 0),
        ("jitter", "jitter", 1.1),
        ("collision", "restitution", 1.1),
        ("thermostat", "velocity_noise", 1.1),
        ("position", "position_noise", 1.1),
    ],
)
def test_a_wrong_parameter_shows_in_its_own_key_alone(fresh_steps, key, field, factor):
    config, steps = fresh_steps
    found = balances(config.replace(**{field: factor * getattr(config, field)}), BOWL, iter(steps))
    assert {name for name, balance in found.items() if abs(balance.z) > 4} == {key}


MISSING = {
    "substep": {"position"},
    "copy": {"collision"},
    "donor_group": {"collision"},
    "greedy": {"companion"},
    "history": {"collision"},
    "viscous": {"position"},
    "fleming_viot": {"gate"},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_keeps_the_keys_that_hold(variant):
    swarm = make_swarm(
        100, d=3, position_noise=2, objective=eg.objectives.Quadratic(1), **VARIANTS[variant]
    )
    config, trace = swarm.config, swarm.run(30, record="full")
    found = balances(config, swarm.objective, trace)
    assert found.missing.keys() == MISSING.get(variant, set()) == KEYS - found.keys()
    assert largest(found) < 4
    assert largest(balances(config.replace(velocity_noise=1.1), swarm.objective, trace[:15])) > 4


@pytest.mark.parametrize("deviation", [0.06, 0.3, 5])
def test_moves_that_wrap_round_a_short_axis(deviation):
    noises = {"jitter": deviation, "position_noise": 5 * deviation}
    config = CONFIG.replace(low=0, high=1, periodic=True, **noises)
    trace = eg.Swarm(config, BOWL, n=150, seed=1).run(30, record="full")
    assert largest(balances(config, BOWL, trace)) < 4
    steps = [balances(config, BOWL, [step])["position"].z for step in trace]
    assert 0.6 < np.std(steps) < 1.5
    assert balances(config.replace(jitter=0.04), BOWL, trace)["jitter"].z > 4


def test_a_trace_brings_its_schedule_and_its_functions():
    schedule = {"jitter": np.geomspace(0.1, 0.01, 20), "high": np.linspace(2, 0.2, 20)}
    slope = eg.objectives.Quadratic(1, curvature=30)
    swarm = eg.Swarm(CONFIG, BOWL, potential=slope, n=200, seed=1)
    trace = swarm.run(20, record="full", every=2, schedule=schedule)
    assert balances(CONFIG, slope, trace).keys() == KEYS
    assert largest(balances(CONFIG, slope, trace)) < 4
    assert balances(CONFIG, slope, list(trace))["jitter"].z < -4
    assert balances(CONFIG, BOWL, trace)["position"].z > 4

    own = eg.Swarm(CONFIG, BOWL, n=9, fitness=np.hypot, extra_force=np.subtract, seed=1)
    found = balances(CONFIG, BOWL, own.run(9, record="full"))
    assert found.missing.keys() == {"gate", "position"}
    with pytest.raises(KeyError, match="'gate' is missing: the run had a fitness"):
        found["gate"]


def test_a_figure_that_cannot_vary_is_missing_unless_it_is_off():
    line = eg.GasConfig(1, jitter=0)
    trace = eg.Swarm(line, BOWL, n=50, seed=1).run(10, record="full")
    assert balances(line, BOWL, trace).missing.keys() == {"jitter", "collision"}
    wrong = balances(line.replace(restitution=0.55, clone_saturation=np.inf), BOWL, trace)
    assert (wrong["collision"].z, wrong["gate"].z) == (-np.inf, np.inf)
    assert balances(line.replace(velocity_noise=0), BOWL, trace)["thermostat"].z == np.inf


@pytest.mark.parametrize(("centre", "unit"), [(0, 1e-9), (0, 1e12), (1e6, 1)])
@pytest.mark.parametrize("periodic", [False, True])
def test_noise_that_is_ruled_out_shows_in_any_units(centre, unit, periodic):
    noises = {"jitter": "jitter", "thermostat": "velocity_noise", "position": "position_noise"}
    box = {"low": centre - unit, "high": centre + unit, "periodic": periodic}
    noisy = CONFIG.replace(**box, **dict.fromkeys(noises.values(), 0.1 * unit))
    quiet = noisy.replace(**dict.fromkeys(noises.values(), 0))
    bowl = eg.objectives.Quadratic(centre + unit / 2)
    x, v = np.random.default_rng(1).uniform(-unit, unit, (2, 50, 2))

    def found(config):
        swarm = eg.Swarm(config, bowl, x=centre + x, v=v, alive=np.arange(50) >= 5, seed=1)
        return balances(quiet, bowl, swarm.run(3, record="full"))

    assert found(quiet).missing.keys() >= noises.keys()
    assert [found(noisy)[key].z for key in noises] == [np.inf] * 3


def test_a_lone_walker_and_its_extinction():
    swarm = eg.Swarm(DEADLY, BOWL, n=1, seed=1)
    steps = [swarm.step() for _ in range(50)]
    assert swarm.extinct
    assert balances(DEADLY, BOWL, steps).keys() == {"thermostat", "position"}


def test_the_published_variance_of_the_collisions():
    def steps():
        for seed in range(128):
            x = np.random.default_rng(seed).uniform(-1, 1, (16, 2))
            yield from eg.Swarm(CONFIG, BOWL, x=x, seed=seed).run(64, record="full")

    found = balances(CONFIG, BOWL, steps())
    assert found["collision"].variance == pytest.approx(0.0153102, abs=4 * 0.00018)
    assert largest(found) < 4


def test_memory_is_linear():
    step = eg.Swarm(CONFIG.replace(locality=1), BOWL, n=3000, seed=1).step()
    tracemalloc.start()
    balances(CONFIG.replace(locality=1), BOWL, [step])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000**2


def test_the_collision_covariance_is_that_of_real_steps():
    v = np.array([[1.0, 0.5], [-1, 2], [0.5, -3], [2, 2]])
    start = {"x": np.zeros((4, 2)), "v": v, "alive": [True, False, False, True]}
    edges = eg.Innovations(donor=[3, 0, 0, 0], gate=np.full(4, 0.999))
    steps = [eg.Swarm(CONFIG, BOWL, **start, seed=k).step(edges) for k in range(1000)]
    u = np.array([step.field("clone.v") for step in steps]) - v[:3].mean(axis=0)
    products = u[:, 1, :, None] * u[:, 2, None, :]
    found = collision_covariance(CONFIG, steps[0], 1, 2)
    stats.assert_law(lambda expected: stats.means(products, expected), found, 1.2 * found)
    assert_allclose(collision_covariance(CONFIG, steps[0], 0, 3), np.zeros((2, 2)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: balances(CONFIG, BOWL, s.step()), TypeError, "iterable of eg.StepTrace"),
        (lambda s: balances(CONFIG, BOWL, [s]), TypeError, "must be an eg.StepTrace, got Swarm"),
        (lambda s: balances(CONFIG, BOWL, []), ValueError, "at least one step"),
        (lambda s: balances(CONFIG, BOWL, s.run(2)), eg.NotRecordedError, 'record="full"'),
        (lambda s: balances(eg.GasConfig(3), BOWL, [s.step()]), ValueError, "d = 3, got d = 2"),
        (lambda s: collision_covariance(CONFIG, s.step(), 0, 4), ValueError, "from 0 to 3"),
        (
            lambda s: collision_covariance(CONFIG.replace(collision="copy"), s.step(), 0, 1),
            ValueError,
            "needs collision='component'",
        ),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(eg.Swarm(CONFIG, BOWL, n=4, seed=1))
