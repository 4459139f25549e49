"""The laws of a step's companions, donors and gates, worked out from its input in NumPy."""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from .._model.config import GasConfig
from .._util.arrays import Floats, Ints, Marks
from ._geometry import norm, squared_distances
from ._standardization import standardize


def distance_moments(points: Floats, alive: Marks, width: float) -> tuple[Floats, Floats]:
    """The mean and the variance of each row's squared distance to the other alive row it draws.

    Both are 0 for a lone survivor.
    """
    mean, variance = np.zeros((2, len(points)))
    place_among_alive = np.cumsum(alive) - 1
    drawing = np.flatnonzero(~alive) if alive.sum() == 1 else np.arange(len(points))
    for rows, squared in squared_distances(points, drawing, points[alive]):
        # Each alive row's entry for itself, which it cannot draw.
        is_alive = alive[rows]
        own = np.flatnonzero(is_alive), place_among_alive[rows[is_alive]]
        # Measured from the nearest candidate's distance, the weights cannot all underflow.
        squared[own] = np.inf
        nearest = squared.min(axis=1)
        squared -= nearest[:, None]
        squared[own] = 0
        weights = _weights(squared, width)
        weights[own] = 0
        excess, variance[rows] = _moments(squared, weights)
        mean[rows] = nearest + excess
    return mean, variance


def log_fitness(
    config: GasConfig, points: Floats, alive: Marks, reward: Floats, companion: Ints
) -> Floats:
    """The logarithm of each alive row's fitness, and 0 for a dead row."""
    rows = np.flatnonzero(alive)
    separation = np.hypot(norm(points[rows] - points[companion[rows]]), config.separation_floor)
    reward_score = _scores(config, points[rows], reward[rows], config.reward_std_floor)
    diversity_score = _scores(config, points[rows], separation, config.diversity_std_floor)
    of_reward = config.reward_amplitude * expit(reward_score) + config.reward_offset
    of_diversity = config.diversity_amplitude * expit(diversity_score) + config.diversity_offset
    logarithm = np.zeros(len(points))
    logarithm[rows] = config.reward_exponent * np.log(of_reward)
    logarithm[rows] += config.diversity_exponent * np.log(of_diversity)
    return logarithm


def accept_chances(config: GasConfig, own: Floats, donor: Floats) -> Floats:
    """The probabilities of cloning, from the `log_fitness` of alive rows and of their donors."""
    # Both the gain and what it is relative to are divided by the donor's fitness.
    lead = np.maximum(donor - own, 0)
    with np.errstate(over="ignore"):
        base = np.exp(-lead) + np.exp(np.log(config.clone_epsilon) - donor)
        gain = -np.expm1(-lead) / np.maximum(base, 1e-300)
        chances: Floats = np.minimum(gain / config.clone_saturation, 1)
    return chances


def _scores(config: GasConfig, points: Floats, values: Floats, floor: float) -> Floats:
    """Values of alive rows, standardized over all of them or over each one's neighbours."""
    if np.isinf(config.locality):
        return standardize(values, floor=floor)
    scores = np.empty(len(values))
    for rows, squared in squared_distances(points, np.arange(len(values)), points):
        weights = _weights(squared, config.locality)
        mean_above_own, variance = _moments(values - values[rows, None], weights)
        scores[rows] = -mean_above_own / np.hypot(np.sqrt(variance), floor)
    return scores


def _weights(squared: Floats, width: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(squared / (-2 * width) / width)


def _moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean and variance of each row. It overwrites `values`."""
    total = weights.sum(axis=1)
    mean = np.einsum("ij,ij->i", weights, values) / total
    values -= mean[:, None]
    return mean, np.einsum("ij,ij,ij->i", weights, values, values) / total
