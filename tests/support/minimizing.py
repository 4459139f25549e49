"""Small functions for the optimizer's tests."""

import numpy as np
from numpy.testing import assert_equal
from scipy.spatial.distance import pdist, squareform


def rosen(x):
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def rastrigin(x):
    return (x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=-1)


def valley(x, steepness=100.0):
    """Takes a point, or points as columns, and gives the same bits for both."""
    a, b = x[1] - x[0] * x[0], 1 - x[0]
    return steepness * a * a + b * b


def valley_gradient(x, steepness=100.0):
    a = x[1] - x[0] * x[0]
    return np.array([-4 * steepness * a * x[0] - 2 * (1 - x[0]), 2 * steepness * a])


def paired(x):
    return valley(x), valley_gradient(x)


def lennard_jones(x):
    """The energy of a cluster of atoms, three coordinates each."""
    sixth = pdist(x.reshape(-1, 3), "sqeuclidean") ** -3
    return float(4 * sixth @ (sixth - 1))


def lennard_jones_gradient(x):
    atoms = x.reshape(-1, 3)
    squared = pdist(atoms, "sqeuclidean")
    pull = squareform((24 - 48 * squared**-3) * squared**-4)
    return (pull.sum(axis=1)[:, None] * atoms - pull @ atoms).ravel()


def answer(optimizer):
    """Tells an `Optimizer` the valley at the points that it asks for."""
    columns = optimizer.ask().T
    gradients = valley_gradient(columns).T if optimizer.needs_gradient else None
    optimizer.tell(valley(columns), gradients=gradients)


def assert_same(result, expected):
    assert_equal(dict(result), dict(expected))


class Recorded:
    def __init__(self, function):
        self.function, self.points, self.values = function, [], []

    def __call__(self, x):
        self.points.append(x.copy())
        self.values.append(self.function(x))
        return self.values[-1]
