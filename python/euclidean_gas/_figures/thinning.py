"""Picks a part of what is too much to draw."""

from __future__ import annotations

import numpy as np

from .._util.arrays import Ints


def evenly(count: int, most: int) -> Ints:
    """At most `most` indices below `count`: the first, every k-th after it, and the last."""
    if count == 0:
        return np.arange(0)
    stride = max(1, -((1 - count) // (most - 1)))
    return np.append(np.arange(0, count - 1, stride), count - 1)


def sample_rows(n: int, most: int) -> Ints:
    """At most `most` of `n` rows. Even spacing could fall in step with a start on a grid."""
    return np.sort(np.random.default_rng(0).choice(n, min(n, most), replace=False))
