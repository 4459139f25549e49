"""The law of a number that the companion map settles."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .._util.arrays import Floats, read_only, real_array
from ._estimate import Estimate, SampleMean, frequency

#: Maps that give the same number can round it differently.
_ROUNDING = 1e-12


class Distribution:
    """A law with finitely many values. If it was sampled, these are the ones that were drawn.

    Attributes
    ----------
    atoms
        The values, in increasing order. Those that agree to twelve digits count as one.
    weights, weights_stderr
        Their probabilities.
    mean, mean_stderr
        The expectation.
    exact
        Whether the companion maps were enumerated.
    """

    def __init__(
        self, values: Floats, weights: Floats, bounds: tuple[float, float], exact: bool
    ) -> None:
        self.exact = exact
        self._samples = len(values)
        order = np.argsort(values, kind="stable")
        order = order[weights[order] > 0]
        values = values[order]
        weights = weights[order] / weights.sum()
        starts = np.flatnonzero(np.r_[True, values[1:] > values[:-1] * (1 + _ROUNDING)])
        self.atoms: Floats = read_only(values[starts])
        shares = frequency(np.add.reduceat(weights, starts), self._samples, exact)
        self.weights: Floats = shares.value
        self.weights_stderr: Floats = shares.stderr
        self.mean = float(weights @ values)
        one_more = max(self.mean - bounds[0], bounds[1] - self.mean) / self._samples
        mean = SampleMean(np.asarray(self.mean), (values - self.mean) / self._samples)
        self.mean_stderr = float(mean.estimate(one_more, exact).stderr)

    def cdf(self, value: ArrayLike) -> Estimate:
        """The probability of `value` or less."""
        value = real_array("value", value)
        cumulative = np.r_[0.0, self.weights.cumsum()]
        below = cumulative[np.searchsorted(self.atoms, value, "right")]
        return frequency(np.where(np.isnan(value), np.nan, below), self._samples, self.exact)

    def __repr__(self) -> str:
        mean = Estimate(self.mean, self.mean_stderr, self.exact)
        return f"<Distribution of {len(self.atoms)} atoms with mean {mean!r}>"
