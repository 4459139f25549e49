"""The time averages that the command and the report show, and how their numbers are written."""

from __future__ import annotations

import math
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._model.averages import ShortRunWarning, TimeAverage

if TYPE_CHECKING:
    from .._model.trace import Trace
    from ..ensembles import Average, Ensemble

#: What is said below a table in which some average has no error.
NO_ERROR = "A mean without ± has no known error: it never changed, or there are too few data."
_MOST_ENTRIES = 4


def time_averages(source: Trace | Ensemble, burn_in: int) -> dict[str, TimeAverage | Average]:
    """That of each observable and each figure of the summary that has values after the burn-in."""
    averages: dict[str, TimeAverage | Average] = {}
    with warnings.catch_warnings(action="ignore", category=ShortRunWarning):
        for name in [*source.observed, *(name for name in source.summary if name != "step")]:
            # The run may have ended within the burn-in.
            with suppress(ValueError):
                averages[name] = source.time_average(name, burn_in)
    return averages


def with_errors(value: ArrayLike, stderr: ArrayLike) -> str:
    """A mean with its error, or the first few entries of an array of them."""
    entries = map(_with_error, np.ravel(value)[:_MOST_ENTRIES], np.ravel(stderr))
    return ", ".join(entries) + (", ..." if np.size(value) > _MOST_ENTRIES else "")


def _with_error(value: float, stderr: float) -> str:
    """A mean to the second digit of its standard error."""
    if not 0 < stderr < math.inf:
        return number(value)
    decimals = 1 - math.floor(math.log10(stderr))
    if -3 <= decimals <= 6:
        return f"{value:,.{max(decimals, 0)}f} ± {stderr:,.{max(decimals, 0)}f}"
    return f"{value:.4g} ± {stderr:.2g}"


def number(value: float) -> str:
    """A count in full, and any other number to four digits."""
    if float(value).is_integer() and abs(value) < 1e12:
        return f"{int(value):,}"
    return "-" if math.isnan(value) else f"{value:.4g}"
