"""Picks a part of what is too much to draw."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from .._util.arrays import Floats, Ints


def evenly(count: int, most: int) -> Ints:
    """At most `most` indices below `count`: the first, every k-th after it, and the last."""
    if count == 0:
        return np.arange(0)
    stride = max(1, math.ceil((count - 1) / (most - 1)))
    return np.append(np.arange(0, count - 1, stride), count - 1)


def extremes(values: Floats, stretches: int) -> Ints:
    """The indices of both ends, and of the least and greatest finite value in each stretch.

    A stretch with no finite value keeps its first index, so that a gap in a line stays one.
    """
    count = len(values)
    if count <= 2 * stretches:
        return np.arange(count)
    is_finite = np.isfinite(values)
    for_least = np.where(is_finite, values, np.inf)
    for_greatest = np.where(is_finite, values, -np.inf)
    kept = [0, count - 1]
    for start, end in pairwise(count * k // stretches for k in range(stretches + 1)):
        kept.append(start + int(for_least[start:end].argmin()))
        kept.append(start + int(for_greatest[start:end].argmax()))
    return np.unique(kept)


def sample_rows(n: int, most: int) -> Ints:
    """At most `most` of `n` rows. Even spacing could fall in step with a start on a grid."""
    return np.sort(np.random.default_rng(0).choice(n, min(n, most), replace=False))
