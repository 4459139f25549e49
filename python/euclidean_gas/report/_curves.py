"""The report's charts: the observables, the schedule and the summary."""

from __future__ import annotations

import math
from itertools import islice

import numpy as np

from .._figures.curves import BAND, Curve, Curves, Group, Quantity, quantities
from .._figures.thinning import extremes
from .._figures.words import MOST_ENTRIES, entry_name
from .._model.trace import Trace
from ._packing import Json, pack

#: A chart is about 300 pixels wide, so each stretch is as wide as the line that is drawn.
STRETCHES = 200
MOST_OBSERVABLES = 12
#: The coordinates of a position that get a chart each.
MOST_AXES = 2


def curves(shown: list[Group], total: int) -> tuple[list[Json], list[str]]:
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

    charts: list[Json] = []
    for quantity in quantities(first):
        is_observed = quantity.kind == "observed"
        if is_observed and quantity.name in left_out:
            continue
        own = Curves(shown, quantity)
        for index in islice(np.ndindex(own.shape), MOST_ENTRIES if is_observed else MOST_AXES):
            lines = [_line(label, curve) for label, curve in own.entry(index)]
            charts.append({"title": _title(quantity, index), "kind": quantity.kind, "lines": lines})
        if is_observed and math.prod(own.shape) > MOST_ENTRIES:
            count = f"{MOST_ENTRIES} of {math.prod(own.shape):,}"
            notes.append(f"Thinned: the curves show the first {count} entries of {quantity.name}.")
    return charts, notes


def _title(quantity: Quantity, index: tuple[int, ...]) -> str:
    if index and quantity.kind != "observed":
        return f"{quantity.title} x{index[0]}"
    return entry_name(quantity.title, index)


def _line(label: str, curve: Curve | None) -> Json:
    if curve is None:
        return {"label": label}
    curve = _thinned(curve).broken_at_seams()
    arrays = {"step": curve.step, "value": curve.value}
    if curve.stderr is not None and curve.replicas is not None:
        low, high = curve.band()
        arrays |= {"stderr": curve.stderr, "replicas": curve.replicas, "low": low, "high": high}
    return {"label": label, **{name: pack(array) for name, array in arrays.items()}}


def _thinned(curve: Curve) -> Curve:
    kept = extremes(curve.value, STRETCHES)
    if curve.stderr is not None:
        # The band keeps its full reach too.
        for edge in curve.band():
            kept = np.union1d(kept, extremes(edge, 1))
    return curve.part(kept)
