"""The search that tries to break the estimates' inequalities, and the inputs it draws from.

A case draws its input and returns ``{label: (measured, bound, rounding)}``. Hypothesis climbs
towards the largest measured / bound. ``ESTIMATES_EXAMPLES=5000`` makes a longer search.
"""

import math
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings, target
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from euclidean_gas import GasConfig, State

EXAMPLES = int(os.environ.get("ESTIMATES_EXAMPLES", "150"))


class BrokenBoundError(AssertionError):
    pass


def search(case, *, examples=EXAMPLES, **options):
    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.target],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def run(data):
        for label, (measured, bound, rounding) in case(data.draw, **options).items():
            limit = bound * (1 + 1e-9) + rounding + 1e-140
            if not np.all(measured <= limit):
                raise BrokenBoundError(f"{label}: {measured} exceeds {bound}")
            target(float(np.max(measured / limit)), label=label)

    run()


def assert_search_breaks(case, **options):
    """The control: the same search must expose a wrong constant."""
    with pytest.raises(BrokenBoundError):
        search(case, examples=3000, **options)


def scales(decades=3):
    return st.integers(-4 * decades, 4 * decades).map(lambda k: 10 ** (k / 4))


SCALE = scales()
SCALE_OR_ZERO = SCALE | st.just(0.0)
SCALE_OR_INF = SCALE | st.just(math.inf)
UNIT = st.sampled_from([1.0, -1.0, 0.0]) | st.integers(-1000, 1000).map(lambda k: k / 1000)
NUDGE = st.sampled_from([1e-4, 0.03, 2.0, 0.0])


def units(draw, *shape):
    """Entries in [-1, 1]. The ends and repeated entries come up often."""
    return draw(arrays(np.float64, shape, elements=UNIT, fill=UNIT))


def into_ball(z):
    return z / np.maximum(1, np.linalg.norm(z, axis=-1, keepdims=True))


def nearby(draw, *shape):
    """Two arrays in [-1, 1] that are equal, very close or far apart."""
    first = units(draw, *shape)
    return first, np.clip(first + draw(NUDGE) * units(draw, *shape), -1, 1)


def alive_pair(draw, n):
    """Two alive sets, either of which may be full, a lone row or empty."""
    first = draw(st.just(np.ones(n, bool)) | arrays(bool, n))
    flips = draw(st.just(np.zeros(n, bool)) | arrays(bool, n))
    return (first ^ flips, first) if draw(st.booleans()) else (first, first ^ flips)


def crowd(draw, sizes):
    """A few kinds of row, and each row's kind. A crowd with a few outliers is the worst case."""
    kinds = draw(st.sampled_from([2, 3, 1, 5]))
    return kinds, np.r_[:kinds, np.zeros(draw(st.sampled_from(sizes)), int)]


def metric_config(draw, radius=SCALE_OR_INF, **fields):
    return GasConfig.euclidean(
        d=draw(st.integers(1, 3)),
        position_radius=draw(radius),
        velocity_radius=draw(radius),
        velocity_weight=draw(SCALE_OR_ZERO),
        **fields,
    )


def state(x, v=None, alive=None):
    x = np.asarray(x, float)
    v = np.zeros_like(x) if v is None else v
    alive = np.ones(len(x), bool) if alive is None else np.asarray(alive, bool)
    return State(x, v, alive)
