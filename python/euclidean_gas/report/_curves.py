"""The report's charts: the observables, the schedule and the summary."""

from __future__ import annotations

from itertools import islice
from typing import Any

import numpy as np

from .._figures.curves import BAND, Curve, Quantity, Runs, curve, entry, quantities
from .._figures.thinning import extremes
from .._model.trace import Trace
from ._packing import pack

#: A chart is about 300 pixels wide, so each stretch is as wide as the line that is drawn.
STRETCHES = 200
MOST_OBSERVABLES = 12
#: The entries that get a chart each: of an observable, and of a position.
MOST_ENTRIES = 4
MOST_AXES = 2


def curves(shown: list[tuple[str, Runs]], total: int) -> tuple[list[dict[str, Any]], list[str]]:
    """The charts of some of a sweep's `total` points, and what a reader must know of them."""
    first = shown[0][1]
    steps = len(first.summary["step"])
    if not steps:
        return [], ["No step was taken."]
    notes = []
    if not isinstance(first, Trace):
        notes.append(
            f"Lines are means over the replicas, with bands of ±{BAND} standard errors that stay "
            "within what the quantity can be. After its extinction a replica adds 0 to the counts "
            "and is left out of the other means. Hover to see how many are in a mean."
        )
    if steps > 2 * STRETCHES:
        notes.append(
            f"Thinned: of {steps:,} steps, a curve shows the lowest and the highest in each of "
            f"{STRETCHES} stretches."
        )
    if len(shown) < total:
        notes.append(f"Thinned: the curves show the first {len(shown)} of {total:,} sweep points.")
    if left_out := set(list(first.observed)[MOST_OBSERVABLES:]):
        count = f"{MOST_OBSERVABLES} of {len(first.observed):,}"
        notes.append(f"Thinned: the curves show the first {count} observables.")

    charts = []
    for quantity in quantities(first):
        is_observed = quantity.kind == "observed"
        if is_observed and quantity.name in left_out:
            continue
        # All points of a sweep follow one schedule.
        sources = [("", first)] if quantity.kind == "schedule" else shown
        wholes = [(label, source, curve(source, quantity)) for label, source in sources]
        shape = max((whole.shape for *_, whole in wholes), key=lambda shape: (len(shape), shape))
        for index in islice(np.ndindex(shape), MOST_ENTRIES if is_observed else MOST_AXES):
            lines = [
                {"label": label} | _line(source, quantity, whole, index)
                for label, source, whole in wholes
            ]
            charts.append({"title": _title(quantity, index), "kind": quantity.kind, "lines": lines})
        if is_observed and (size := int(np.prod(shape))) > MOST_ENTRIES:
            count = f"{MOST_ENTRIES} of {size:,}"
            notes.append(f"Thinned: the curves show the first {count} entries of {quantity.name}.")
    return charts, notes


def _title(quantity: Quantity, index: tuple[int, ...]) -> str:
    if not index:
        return quantity.title
    return quantity.title + (str(list(index)) if quantity.kind == "observed" else f" x{index[0]}")


def _line(source: Runs, quantity: Quantity, whole: Curve, index: tuple[int, ...]) -> dict[str, str]:
    """A curve's arrays. There are none if this point of a sweep has no such entry."""
    if len(index) != len(whole.shape) or not np.less(index, whole.shape).all():
        return {}
    own = _thinned(entry(source, quantity, whole, index)).broken_at_seams()
    arrays = {"step": own.step, "value": own.value}
    if own.stderr is not None and own.replicas is not None:
        low, high = own.band()
        arrays |= {"stderr": own.stderr, "replicas": own.replicas, "low": low, "high": high}
    return {name: pack(array) for name, array in arrays.items()}


def _thinned(line: Curve) -> Curve:
    kept = extremes(line.value, STRETCHES)
    if line.stderr is not None:
        # The band keeps its full reach too.
        for edge in line.band():
            kept = np.union1d(kept, extremes(edge, 1))
    return line.part(kept)
