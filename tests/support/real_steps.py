"""What the tests of the laws measure on real steps."""

import numpy as np


def position_variance(config, x):
    """The variance over the walkers of (..., N, d) positions. A periodic axis is a circle."""
    low, high = config.bounds
    total = 0
    for axis, periodic in enumerate(config.periodic_axes):
        line = x[..., axis]
        if periodic:
            radius = (high[axis] - low[axis]) / (2 * np.pi)
            line = radius * np.exp(1j * line / radius)
        total = total + line.var(axis=-1)
    return total
