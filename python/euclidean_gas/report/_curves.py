"""The report's charts of the summary."""

from __future__ import annotations

from typing import Any

from .._figures import BAND, TITLES, Runs, curve, curve_names
from .._model.trace import Trace
from ._packing import evenly, pack

MOST_POINTS = 2000


def curves(shown: list[tuple[str, Runs]], total: int) -> tuple[list[dict[str, Any]], list[str]]:
    """The charts of some of a sweep's `total` points, and what a reader must know of them."""
    first = shown[0][1]
    steps = len(first.summary["step"])
    if not steps:
        return [], ["No step was taken."]
    kept = evenly(steps, MOST_POINTS)

    def line(label: str, source: Runs, name: str, dim: int) -> dict[str, Any]:
        if name not in curve_names(source):
            return {"label": label}
        parts = curve(source, name, dim)._asdict().items()
        return {"label": label} | {key: pack(part[kept]) for key, part in parts if part is not None}

    charts, dims = [], min(2, *(source.config.d for _, source in shown))
    for name in curve_names(max((source for _, source in shown), key=lambda s: len(s.summary))):
        vector = name == "output_position_mean"
        for dim in range(dims if vector else 1):
            title = f"{TITLES[name]} x{dim}" if vector else TITLES[name]
            lines = [line(label, source, name, dim) for label, source in shown]
            charts.append({"name": name, "title": title, "band": BAND, "lines": lines})

    notes = []
    if not isinstance(first, Trace):
        notes.append(
            f"Lines are means over the replicas, with bands of ±{BAND} standard errors. After its "
            "extinction a replica adds 0 to the counts and is left out of the other means. "
            "Hover to see how many are in a mean."
        )
    if len(kept) < steps:
        notes.append(f"Thinned: the curves show {len(kept):,} of {steps:,} steps, evenly spaced.")
    if len(shown) < total:
        notes.append(f"Thinned: the curves show the first {len(shown)} of {total:,} sweep points.")
    return charts, notes
