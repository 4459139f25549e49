"""A seed keeps its bits from one release to the next.

The digests were taken with release 0.1.0. If one changes, stored runs no longer resume.
"""

import hashlib
import json

import numpy as np
import pytest

import euclidean_gas as eg
from support import FIXTURES

PINNED = json.loads((FIXTURES / "digests.json").read_text())
SETTINGS = {
    "canonical": {},
    "deadly": {"low": -0.3, "high": 0.3, "position_noise": 0.5},
    "parameters": {"reward_exponent": 1.5, "velocity_penalty": 0.2, "restitution": 1, "mass": 2},
    "uniform": {"companion_width": np.inf, "donor_width": np.inf},
    "unsquashed": {"position_radius": np.inf, "velocity_radius": np.inf, "low": -0.5, "high": 0.5},
    "uncapped": {"velocity_cap": np.inf},
    "unbounded": {"low": -np.inf, "high": np.inf},
    "substep": {"absorption": "substep", "low": -0.5, "high": 0.5},
    "copy": {"collision": "copy"},
    "donor_group": {"collision": "donor_group"},
    "greedy": {"pairing": "greedy"},
    "local": {"locality": 0.7},
    "history": {"collision": "copy", "donor_history": 2},
    "viscous": {"viscosity": 1.5},
}
OBJECTIVES = ["Flat", "DoubleWell", "Rastrigin", "Ackley", "Rosenbrock", "StyblinskiTang"]
#: Walkers, dimension and steps.
SHAPES = [
    (1, 2, 20),
    (2, 1, 200),
    (5, 2, 200),
    (64, 3, 50),
    (131, 21, 8),
    (2500, 2, 6),
    (9, 256, 3),
]
CASES = [(name, "Quadratic", *shape) for name in SETTINGS for shape in SHAPES]
CASES += [("canonical", name, *shape) for name in OBJECTIVES for shape in SHAPES[2:6]]
CASES += [("canonical", "Quadratic", 40_000, 2, 5), ("canonical", "Quadratic", 3000, 64, 5)]


def digest(setting, objective, n, d, steps):
    config = eg.GasConfig.euclidean(d=d, **SETTINGS[setting])
    swarm = eg.Swarm(config, getattr(eg.objectives, objective)(), n=n, seed=2**70 + n)
    summary = swarm.run(steps).summary
    # The sign of a NaN is the processor's choice.
    columns = [np.where(np.isnan(summary[name]), -1, summary[name]) for name in sorted(summary)]
    arrays = [swarm.x, swarm.v, swarm.alive, swarm.best.x, *columns]
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def name_of(case):
    return "-".join(map(str, case))


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_a_seeded_run_has_its_pinned_bits(case):
    assert digest(*case) == PINNED[name_of(case)]
