"""The walkers that the report's sliders move through."""

from __future__ import annotations

from copy import copy
from typing import Any

import numpy as np

from .._core import STAGES
from .._figures import Runs, centre, contour_levels, donor_positions, sample_rows, span, terrain
from .._model.functions import rebuild
from .._model.objective import Objective
from .._model.step_trace import StepTrace
from .._model.trace import Trace
from .._util.arrays import Floats, Ints
from ._packing import Pool, evenly

MOST_WALKERS = 1000
MOST_FRAMES = 250
MOST_DIMS = 6
#: The bytes of walkers in a page, and the bytes to read in order to pick them.
PAGE_BYTES = 12e6
READ_BYTES = 2e9

_COLUMNS = (
    *("companion", "reward", "separation", "fitness", "donor", "donor_frame"),
    *("gate", "accept_probability", "accepted", "component"),
)


def viewer(
    shown: list[tuple[str, Runs]], objective: Objective | None
) -> tuple[dict[str, Any], list[str]]:
    """The frames of a run, or of one replica for each sweep point, and the notes on them."""
    if shown[0][1].record == "summary":
        advice = 'Run with record="states" to see them, or record="full" for every stage.'
        return {"runs": []}, [f"The walkers were not recorded. {advice}"]
    traces = [found for label, source in shown if (found := _first_trace(label, source))]
    pool = Pool()
    runs = [
        _Run(trace, pool, 1 / len(traces)).describe(label, objective) for label, trace in traces
    ]
    if not runs:
        notes = ["No walkers were kept."]
    elif isinstance(shown[0][1], Trace):
        notes = []
    else:
        notes = ["One replica is shown" + (" for each sweep point." if len(shown) > 1 else ".")]
    return {"runs": runs, "arrays": list(pool.numbers)}, notes


def _first_trace(label: str, source: Runs) -> tuple[str, Trace] | None:
    traces = [source] if isinstance(source, Trace) else (replica.trace for replica in source)
    for trace in traces:
        if trace is not None and len(trace.steps):
            return f"{label}{', ' if label else ''}seed={trace.seed}", trace
    return None


class _Run:
    """One trace, cut down to its `share` of the page."""

    def __init__(self, trace: Trace, pool: Pool, share: float) -> None:
        self.trace, self.pool, self.share = trace, pool, share
        self.n, self.d = trace.n, trace.config.d
        self.rows = sample_rows(self.n, MOST_WALKERS)
        self.dims = min(self.d, MOST_DIMS)
        #: The least and the greatest of each coordinate, for each state so far.
        self.extremes: dict[str, list[Floats]] = {"x": [], "v": []}

    def describe(self, label: str, objective: Objective | None) -> dict[str, Any]:
        trace = self.trace
        objective = objective or rebuild(trace.functions["objective"])
        steps = {step.step: step for step in trace} if trace.record == "full" else {}
        numbers = np.asarray(trace.steps)
        kept = evenly(len(numbers), self._most_frames(full=bool(steps)))
        frames = [
            self._step(steps[number]) if number in steps else self._state(k, number)
            for k, number in zip(kept.tolist(), numbers[kept].tolist(), strict=True)
        ]
        low, high = (walls[: self.dims] for walls in trace.config.bounds)
        x, v = (np.array(self.extremes[part]).T for part in "xv")
        ranges = [*map(span, x, low, high), *map(span, v)]
        return {
            "label": label,
            "rows": self.pool.add(self.rows),
            "dims": self.dims,
            "walls": self.pool.add(np.array([low, high])),
            "ranges": self.pool.add(np.array(ranges)),
            "frames": frames,
            "landscape": objective and self._landscape(objective, ranges),
            "note": self._note(len(kept), len(numbers)),
        }

    def _most_frames(self, *, full: bool) -> int:
        def size(n: int, d: int, planes: int) -> int:
            return n * (8 * d * planes + 60 if full else 16 * d + 1)

        # All 20 arrays of a step's stages are read. 11 differ, and 2 are added for the links.
        fit = PAGE_BYTES / size(len(self.rows), self.dims, 13)
        affordable = READ_BYTES / size(self.n, self.d, 20)
        return max(2, min(MOST_FRAMES, int(self.share * min(fit, affordable))))

    def _stage(self, name: str, read: Any) -> dict[str, Any]:
        alive = read("alive")[self.rows]
        stage = {"name": name, "alive": self.pool.add(alive)}
        for part, extremes in self.extremes.items():
            values = read(part)[self.rows, : self.dims]
            stage[part] = self.pool.add(values)
            # A start may mark rows dead at any distance, and they must not set the view.
            seen = values[alive] if name in ("start", "input") and alive.any() else values
            extremes += [seen.min(axis=0), seen.max(axis=0)]
        return stage

    def _state(self, k: int, number: int) -> dict[str, Any]:
        stage = self._stage(
            "state" if k else "start", lambda part: np.asarray(getattr(self.trace, part)[k])
        )
        return {"step": number, "stages": [stage]}

    def _step(self, step: StepTrace) -> dict[str, Any]:
        # A StepTrace keeps what it has read, so each array is read through a copy that is dropped.
        stages = [
            self._stage(name, lambda part, name=name: copy(step).field(f"{name}.{part}"))
            for name in STAGES
        ]
        step = copy(step)
        columns = {name: step.field(name)[self.rows] for name in _COLUMNS}
        companion: Ints = columns["companion"]
        columns["companion_x"] = step.field("input.x")[companion, : self.dims]
        columns["companion_x"][companion < 0] = np.nan
        columns["donor_x"] = donor_positions(step, self.rows)[:, : self.dims]
        packed = {name: self.pool.add(column) for name, column in columns.items()}
        return {"step": step.step, "stages": stages, "columns": packed}

    def _landscape(
        self, objective: Objective, ranges: list[tuple[float, float]]
    ) -> dict[str, int] | None:
        trace = self.trace
        through = centre(np.asarray(trace.x[-1])[np.asarray(trace.alive[-1])], trace.config)
        limits = dict(enumerate(ranges[: min(self.d, 2)]))
        lines, values = terrain(objective, trace.config, limits, through, 160)
        if len(levels := contour_levels(values)) < 2:
            return None
        values = np.interp(values, levels, np.arange(len(levels)))
        if self.d == 1:
            lines, values = [*lines, np.array(ranges[1])], np.array([values, values])
        return dict(zip("xyz", map(self.pool.add, [*lines, values]), strict=True))

    def _note(self, frames: int, kept: int) -> str:
        cuts = [
            (len(self.rows), self.n, "{:,} of {:,} walkers, picked at random"),
            (frames, kept, "{:,} of {:,} recorded steps, evenly spaced"),
            (self.dims, self.d, "the first {} of {} axes"),
        ]
        made = [text.format(part, whole) for part, whole, text in cuts if part < whole]
        return f"Thinned: this shows {'; '.join(made)}." if made else ""
