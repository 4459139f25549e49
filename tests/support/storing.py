"""What the tests of storage share."""

import numpy as np

import euclidean_gas as eg
from euclidean_gas._model.step_trace import FIELDS

BOWL = eg.objectives.Quadratic(center=0.3)
LEVELS = ["summary", "states", "full"]
ABOUT = ["config", "seed", "version", "status", "record", "every", "n", "planned", "functions"]


def make_swarm(n=20, d=2, objective=BOWL, seed=7, potential=None, extra_force=None, **fields):
    config = eg.GasConfig.euclidean(d=d, **fields)
    return eg.Swarm(config, objective, n=n, seed=seed, potential=potential, extra_force=extra_force)


def bowl(scale=1.0, pull=1.0):
    return eg.Objective(lambda x: scale * (x**2).sum(axis=1), lambda x: 2 * pull * x, batched=True)


def stop_at(step):
    return lambda swarm: swarm.steps_taken == step


def assert_same_bits(found, expected, name=""):
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype), name
    assert found.tobytes() == expected.tobytes(), name


def assert_same_run(found, expected):
    for name in [*ABOUT, "metadata"]:
        assert getattr(found, name) == getattr(expected, name), name
    np.testing.assert_equal(found.best, expected.best)
    assert list(found.summary) == list(expected.summary)
    for name, values in expected.summary.items():
        assert_same_bits(found.summary[name], values, name)
    for part in ("observed", "schedule"):
        assert list(getattr(found, part)) == list(getattr(expected, part))
        for name, values in getattr(expected, part).items():
            assert_same_bits(getattr(found, part)[name], values, name)
    if expected.observed:
        assert_same_bits(found.steps, expected.steps)
    for name in ("steps", "x", "v", "alive") if expected.record != "summary" else ():
        assert_same_bits(getattr(found, name), getattr(expected, name), name)
    for step, other in zip(found, expected, strict=True) if expected.record == "full" else ():
        assert step.step == other.step
        for name in FIELDS:
            assert_same_bits(step.field(name), other.field(name), name)


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}
