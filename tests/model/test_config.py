"""GasConfig: defaults, allowed values and value semantics."""

import copy
import pickle

import numpy as np
import pytest

import euclidean_gas as eg

CANONICAL = {
    "h": 0.04,
    "companion_width": 2,
    "donor_width": 2,
    "position_radius": 2,
    "velocity_radius": 2,
    "velocity_weight": 1,
    "velocity_penalty": 0,
    "separation_floor": 1e-3,
    "reward_std_floor": 0.1,
    "diversity_std_floor": 0.1,
    "reward_amplitude": 2,
    "diversity_amplitude": 2,
    "reward_offset": 0.1,
    "diversity_offset": 0.1,
    "reward_exponent": 1,
    "diversity_exponent": 1,
    "clone_saturation": 1,
    "clone_epsilon": 1e-6,
    "jitter": 0.1,
    "restitution": 0.5,
    "mass": 1,
    "friction": 1,
    "velocity_noise": 1,
    "position_noise": 0.1,
    "velocity_cap": 2,
    "locality": np.inf,
    "viscosity": 0,
    "viscosity_width": 1,
}
CHOICES = {"pairing": "independent", "collision": "component", "absorption": "terminal"}
MAY_BE_ZERO = [
    "velocity_noise",
    "position_noise",
    "jitter",
    "friction",
    "velocity_penalty",
    "velocity_weight",
    "viscosity",
    "reward_exponent",
    "diversity_exponent",
    "restitution",
]
MAY_BE_INFINITE = [
    "companion_width",
    "donor_width",
    "position_radius",
    "velocity_radius",
    "velocity_cap",
    "locality",
    "clone_saturation",
]


def config(**fields):
    return eg.GasConfig.euclidean(**{"d": 2} | fields)


def test_the_defaults_are_canonical():
    expected = CANONICAL | CHOICES | {"d": 2, "donor_history": 0}
    assert {name: getattr(config(), name) for name in expected} == expected
    assert np.all(np.equal(config().low, -2) & np.equal(config().high, 2))


@pytest.mark.parametrize("name", CANONICAL)
def test_a_number_is_kept_in_its_own_field(name):
    changed = config(**{name: 0.3125})
    assert {field: getattr(changed, field) for field in CANONICAL} == CANONICAL | {name: 0.3125}
    assert changed == config().replace(**{name: np.float32(0.3125)})
    assert changed != config()
    assert f"{name}=0.3125" in repr(changed)


@pytest.mark.parametrize("name", CANONICAL)
def test_the_range_of_a_number(name):
    allowed = {-1.5: False, np.nan: False, -np.inf: False, 1e-300: True}
    allowed |= {0.0: name in MAY_BE_ZERO, 1e300: name != "restitution"}
    if name != "viscosity_width":
        allowed[np.inf] = name in MAY_BE_INFINITE
    for value, is_allowed in allowed.items():
        if is_allowed:
            assert getattr(config(**{name: value}), name) == value
        else:
            with pytest.raises(ValueError, match=rf"(?i){name}\b.*{value:g}"):
                config(**{name: value})


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"d": 0}, ["d", "0"]),
        ({"d": 257}, ["257", "256"]),
        ({"d": -1}, ["d", "-1"]),
        ({"d": 2.5}, ["d", "2.5"]),
        ({"d": 10**30}, ["d"]),
        ({"h": "0.1"}, ["h"]),
        ({"h": None}, ["h"]),
        ({"h": 1j}, ["h"]),
        ({"friction": [1, 2]}, ["friction"]),
        ({"frictoin": 1}, ["frictoin", "friction"]),
        ({"restitution": 1.01}, ["restitution", "1.01"]),
        (
            {"reward_exponent": 0, "diversity_exponent": 0},
            ["reward_exponent", "diversity_exponent"],
        ),
        ({"low": 2}, ["low", "high"]),
        ({"low": [0, 3]}, ["low", "high", "3"]),
        ({"low": np.inf, "high": np.inf}, ["low", "high"]),
        ({"high": np.nan}, ["high"]),
        ({"low": [0, 0, 0]}, ["low", "3"]),
        ({"high": []}, ["high"]),
        ({"high": [[1, 1], [1, 1]]}, ["high"]),
        ({"pairing": "mutual"}, ["pairing", "mutual", "greedy"]),
        ({"collision": 1}, ["collision"]),
        ({"absorption": "never"}, ["absorption", "never", "substep"]),
        ({"collision": "copy", "donor_history": -1}, ["donor_history", "-1"]),
        ({"collision": "copy", "donor_history": 1.5}, ["donor_history", "1.5"]),
        ({"donor_history": 1}, ["donor_history", "collision"]),
        ({"donor_history": 1, "collision": "donor_group"}, ["donor_history", "collision"]),
        ({"donor_history": 1, "collision": "copy", "locality": 1}, ["donor_history", "locality"]),
    ],
    ids=str,
)
def test_a_refusal_names_its_cause(fields, words):
    for make in (config, config().replace):
        with pytest.raises((ValueError, TypeError)) as error:
            make(**fields)
        for word in words:
            assert error.match(rf"(?<!\w){word}(?!\w)")


def test_the_dimension_is_required():
    with pytest.raises(TypeError, match=r"\bd\b"):
        eg.GasConfig.euclidean(h=0.1)


@pytest.mark.parametrize(
    "low",
    [[-1, 0], (-1.0, 0.0), np.array([-1, 0]), np.float32([-1, 0]), np.array([0, 5, -1.0])[::-2]],
)
def test_walls_come_in_any_sequence(low):
    assert config(low=low) == config(d=np.int64(2), low=[-1.0, 0.0])
    np.testing.assert_array_equal(config(low=low).low, [-1, 0])


def test_a_configuration_is_immutable():
    low = np.array([-1.0, 0.0])
    original = config(low=low)
    low[0] = -9
    with pytest.raises(AttributeError):
        original.h = 1
    assert original.replace(h=1).h == 1
    assert original == config(low=[-1, 0])


def test_replace_changes_the_dimension_of_a_cubic_box():
    assert config(high=3).replace(d=5) == config(d=5, high=3)
    with pytest.raises(ValueError, match="high"):
        config(high=[3, 4]).replace(d=5)


def test_a_configuration_pickles_copies_and_hashes():
    original = config(h=0.1 + 0.2, low=[-np.inf, 0], collision="copy", donor_history=3)
    for twin in (
        pickle.loads(pickle.dumps(original)),
        copy.copy(original),
        copy.deepcopy(original),
    ):
        assert twin == original
        assert hash(twin) == hash(original)
        assert twin.h == 0.1 + 0.2


def test_fleming_viot_has_the_exit_rate_of_independent_walkers():
    def rate(config):
        swarm = eg.Swarm(config, eg.objectives.DoubleWell(), x=np.full(2000, -1.0), seed=1)
        return swarm.run(8000).summary["revived"][2000:].mean() / (2000 * config.h)

    # 400,000 independent killed walkers, stepped in NumPy, leave at the rate 0.01933.
    bath = {"temperature": 0.5, "friction": 0.1}
    config = eg.GasConfig.fleming_viot(d=1, h=0.02, **bath, low=-np.inf, high=0.7)
    assert rate(config) == pytest.approx(0.01933, rel=0.05)
    assert rate(config.replace(collision="component")) > 1.3 * 0.01933


def test_fleming_viot_revives_exact_copies_at_its_temperature():
    config = eg.GasConfig.fleming_viot(2, temperature=3, friction=5, mass=4, low=-99, high=99)
    swarm = eg.Swarm(config, eg.objectives.Flat(), n=5000, seed=1)
    assert swarm.run(50).summary["output_kinetic_energy"][-1] == pytest.approx(3, rel=0.05)
    step = swarm.replace(alive=np.arange(5000) > 99).step()
    assert step.accepted.sum() == 100
    for part in "xv":
        assert (step.field(f"clone.{part}") == step.field(f"input.{part}")[step.parent]).all()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"temperature": -1}, "temperature must be finite and at least 0"),
        ({"temperature": [1, 2]}, "temperature must be"),
        ({"temperature": "warm"}, "temperature must hold real numbers"),
        ({"velocity_noise": 1}, "give temperature instead"),
        ({"friction": -1}, "friction must be"),
        ({"frition": 1}, "did you mean 'friction'"),
    ],
)
def test_fleming_viot_names_a_bad_argument(fields, message):
    with pytest.raises((TypeError, ValueError), match=message):
        eg.GasConfig.fleming_viot(1, **fields)
