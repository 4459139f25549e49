"""What the tests of companions and donors share."""

import numpy as np

import euclidean_gas as eg

RAW = {"position_radius": np.inf, "velocity_radius": np.inf, "low": -np.inf, "high": np.inf}


def first_steps(state, repeats, **fields):
    """The configuration, and the companions and donors (repeats, N) of independent first steps."""
    config, flat = eg.GasConfig.euclidean(d=state["x"].shape[1], **fields), eg.objectives.Flat()
    steps = (eg.Swarm(config, flat, **state, seed=seed).step() for seed in range(repeats))
    return config, *np.array([(step.companion, step.donor) for step in steps]).swapaxes(0, 1)
