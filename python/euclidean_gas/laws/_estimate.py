"""Figures with their standard errors, and the batch means that give those errors."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._util.arrays import Floats, read_only
from .._util.pickling import pickled_as


@pickled_as("Estimate")
@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A number or an array, with its standard error. It can be indexed, and used as an array.

    Attributes
    ----------
    value, stderr
        Of the same shape. A Monte Carlo figure's `stderr` is its sampling error, together with
        the change that one more sample could make, so an unseen event is not ruled out.
    exact
        Whether the figure was enumerated or has a closed form. Its `stderr` is then 0.
    integrated
        For a probability of death, the draws that were integrated in closed form and not
        sampled: ``"jitter and motion"``, ``"motion"``, or ``""`` if deaths were counted.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.Estimate([0.25, 0.5], [0.004, 0.005], exact=False)[0]
    <Estimate 0.25 ± 0.004 (Monte Carlo)>
    """

    value: Any
    stderr: Any
    exact: bool
    integrated: str = ""

    def __post_init__(self) -> None:
        value = np.array(self.value, np.float64)
        stderr = np.zeros_like(value)
        if not self.exact:
            stderr[...] = self.stderr
        object.__setattr__(self, "value", read_only(value)[()])
        object.__setattr__(self, "stderr", read_only(stderr)[()])

    @property
    def method(self) -> str:
        """``"exact"`` or ``"Monte Carlo"``."""
        return "exact" if self.exact else "Monte Carlo"

    def __getitem__(self, index: Any) -> Estimate:
        return replace(self, value=self.value[index], stderr=self.stderr[index])

    def reshape(self, shape: tuple[int, ...]) -> Estimate:
        """The same figures in another shape."""
        return replace(self, value=self.value.reshape(shape), stderr=self.stderr.reshape(shape))

    def __float__(self) -> float:
        return float(self.value)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.value, dtype, copy=copy)

    def __repr__(self) -> str:
        def show(values: Floats, digits: int) -> str:
            rounded = f"{{:.{digits}g}}".format
            return np.array2string(np.asarray(values), threshold=12, formatter={"all": rounded})

        error = "" if self.exact else f" ± {show(self.stderr, 2)}"
        how = self.method + (f", {self.integrated} integrated" if self.integrated else "")
        return f"<Estimate {show(self.value, 6)}{error} ({how})>"


def known(value: ArrayLike) -> Estimate:
    """An exact figure."""
    return Estimate(value, 0.0, True)


@dataclass(frozen=True)
class SampleMean:
    """An average over samples, with each batch's share of its error along the first axis.

    To first order, a function of averages has that function's derivative times their `errors`.
    """

    value: Floats
    errors: Floats

    @classmethod
    def of(cls, sums: Floats, weights: Floats) -> Self:
        """The ratio of the batches' sums to their weights. Without any weight it is NaN."""
        batches = len(sums)
        weights = weights.reshape(weights.shape + (1,) * (sums.ndim - weights.ndim))
        total = weights.sum(axis=0)
        with np.errstate(invalid="ignore"):
            value = sums.sum(axis=0) / total
            errors = weights * -value
            errors += sums
            errors /= total * np.sqrt(max(batches - 1, 1) / batches)
        return cls(value, errors)

    def estimate(self, one_more: ArrayLike, exact: bool = False) -> Estimate:
        """With `one_more`, the change that one more sample could make."""
        # The squares of far tails would underflow.
        spread = np.hypot.reduce(self.errors, axis=0, initial=0.0)
        # With this floor, two errors cover an event of probability 4/n, which n samples all miss
        # only 2% of the time.
        floor = 2 * np.asarray(one_more)
        return Estimate(self.value, np.maximum(np.hypot(spread, one_more), floor), exact)

    def within(
        self, low: Floats | float, high: Floats | float, samples: Floats | int, exact: bool = False
    ) -> Estimate:
        """For so many `samples` from `low` to `high`. It is exact if those are all equal."""
        is_known = low == high
        value = np.where(is_known, low, np.clip(self.value, low, high))
        one_more = np.maximum(value - low, high - value) / np.maximum(samples, 2)
        errors = np.where(is_known, 0.0, self.errors)
        return SampleMean(value, errors).estimate(one_more, exact or not np.any(low < high))


def frequency(shares: Floats, samples: int, exact: bool, high: Floats | float = 1) -> Estimate:
    """Shares of the samples, or of the enumerated probability, which are at most `high`."""
    shares = shares.clip(0, 1)
    errors = np.sqrt(shares * (1 - shares) / samples)
    return SampleMean(shares, errors[None]).within(0, high, samples, exact)
