"""Numbers, labels and tables as text, for the command, the figures and the report."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._model.averages import ShortRunWarning, TimeAverage
from .._model.functions import ROLES
from .._model.schema import FIGURES
from .._model.trace import Trace

if TYPE_CHECKING:
    from ..ensembles import Average, Ensemble, Replica

#: What is said below a table of time averages.
NO_ERROR = "A mean without ± has no known error: it never changed, or there are too few data."
#: The entries of an array that are shown.
MOST_ENTRIES = 4
#: A number with ten decimals or more, as a setting's value or in a list.
_LONG_NUMBER = re.compile(r"(?<![^=\[ ])-?\d+\.\d{10,}(e[-+]\d+)?(?=[,\]]|$)")


def counted(count: int, noun: str) -> str:
    """As in "1 step" and "2,000 steps"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def endings(runs: Ensemble) -> str:
    """As in "30 completed, 2 extinct"."""
    return ", ".join(f"{count:,} {status}" for status, count in runs.counts.items() if count)


def functions(source: Trace | Ensemble) -> dict[str, str]:
    """Each role that has a function, with those that it has in a sweep."""
    points = [source] if isinstance(source, Trace) else source.points
    roles = {}
    for role in ROLES:
        described = (point.functions.get(role) for point in points)
        texts = dict.fromkeys(about["text"] if about else "none" for about in described)
        if list(texts) != ["none"]:
            roles[role.replace("_", " ")] = " | ".join(texts)
    return roles


def failures(runs: Ensemble, most: int | None = None) -> list[Replica]:
    """The first replicas that failed."""
    return [runs.replicas[k] for k in np.flatnonzero(runs.status == "failed")[:most].tolist()]


def number(value: float) -> str:
    """A count in full, and any other number to four digits."""
    if float(value).is_integer() and abs(value) < 1e12:
        return f"{int(value):,}"
    return "-" if math.isnan(value) else f"{value:.4g}"


def numbers(values: ArrayLike) -> str:
    """A number, or the first entries of an array."""
    first = ", ".join(map(number, np.ravel(values)[:MOST_ENTRIES]))
    return f"{first}, ..." if np.size(values) > MOST_ENTRIES else first


def with_error(value: float, stderr: float) -> str:
    """A mean to the second digit of its standard error."""
    if not 0 < stderr < math.inf:
        return number(value)
    decimals = 1 - math.floor(math.log10(stderr))
    if not -3 <= decimals <= 6:
        return f"{value:.4g} ± {stderr:.2g}"
    decimals = max(decimals, 0)
    return f"{value:z,.{decimals}f} ± {stderr:,.{decimals}f}"


def shortened(label: str, digits: int = 6) -> str:
    """The label of a sweep's value, with its long numbers rounded."""
    return _LONG_NUMBER.sub(lambda found: f"{float(found[0]):.{digits}g}", label)


def point_label(labels: Mapping[str, object]) -> str:
    """A point of a sweep. An axis is not named if its label names the settings."""
    parts = [
        str(label) if re.match(r"[\w.]+=", str(label)) else f"{axis}={label}"
        for axis, label in labels.items()
    ]
    return shortened(", ".join(parts))


def entry_name(name: str, index: tuple[int, ...]) -> str:
    return f"{name}{list(index)}" if index else name


def has_entry(shape: tuple[int, ...], index: tuple[int, ...]) -> bool:
    return len(index) == len(shape) and bool(np.less(index, shape).all())


def largest(shapes: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    """Of the shapes that a quantity has at the points of a sweep over N or d."""
    return max(shapes, key=lambda shape: (len(shape), shape))


def time_averages(source: Trace | Ensemble, burn_in: int) -> dict[str, TimeAverage | Average]:
    """That of each observable and each figure of the summary that has values after the burn-in."""
    averages: dict[str, TimeAverage | Average] = {}
    with warnings.catch_warnings(action="ignore", category=ShortRunWarning):
        for name in [*source.observed, *FIGURES]:
            # The run may have ended within the burn-in.
            with suppress(ValueError):
                averages[name] = source.time_average(name, burn_in)
    return averages


def time_average_rows(sources: Sequence[Trace | Ensemble], burn_in: int) -> list[list[str]]:
    """A row for each figure or entry of an array: its name, then a cell for each source."""
    columns = [time_averages(source, burn_in) for source in sources]
    rows = []
    for name in max(columns, key=len):
        averages = [column.get(name) for column in columns]
        shape = largest([np.shape(average.value) for average in averages if average])
        for index in islice(np.ndindex(shape), MOST_ENTRIES):
            rows.append([entry_name(name, index), *(_cell(each, index) for each in averages)])
        if math.prod(shape) > MOST_ENTRIES:
            rows.append([f"{name}[...]", *("..." for _ in averages)])
    return rows


def _cell(average: TimeAverage | Average | None, index: tuple[int, ...]) -> str:
    if average is None or not has_entry(np.shape(average.value), index):
        return "-"
    return with_error(np.asarray(average.value)[index], np.asarray(average.stderr)[index])
