"""The walkers that the report's sliders move through."""

from __future__ import annotations

from copy import copy

import numpy as np

from .._core import STAGES
from .._figures.curves import Group, Runs
from .._figures.ground import border, functions_to_draw, level_labels, terrain
from .._figures.space import (
    Domain,
    View,
    centre,
    config_at,
    donor_positions,
    span,
    state_at,
    widest_config,
)
from .._figures.thinning import evenly, sample_rows
from .._model.functions import Valid
from .._model.objective import Objective
from .._model.state import State
from .._model.step_trace import StepTrace
from .._model.trace import Trace
from .._util.arrays import Floats, Ints
from ._packing import Json, Pool

MOST_WALKERS = 1000
MOST_FRAMES = 250
MOST_DIMS = 6
LANDSCAPE_NODES = 160
#: The replicas to try, for one that kept any walkers.
MOST_TRIED = 100
#: The bytes of walkers in a page, and the bytes to read in order to pick them.
PAGE_BYTES = 12e6
READ_BYTES = 2e9

_COLUMNS = (
    *("companion", "reward", "separation", "fitness", "donor", "donor_frame"),
    *("gate", "accept_probability", "accepted", "component"),
)


def viewer(
    shown: list[Group], objective: Objective | None, valid: Valid | None
) -> tuple[Json, list[str]]:
    """The frames of a run, or of one replica for each sweep point, and the notes on them."""
    if shown[0][1].record == "summary":
        advice = 'Run with record="states" to see them, or record="full" for every stage.'
        return {"runs": []}, [f"The walkers were not recorded. {advice}"]
    traces = [found for label, source in shown if (found := _first_trace(label, source))]
    pool = Pool()
    runs = [
        _Run(trace, pool, 1 / len(traces)).describe(label, objective, valid)
        for label, trace in traces
    ]
    if not runs:
        notes = ["No walkers were kept."]
    elif isinstance(shown[0][1], Trace):
        notes = []
    else:
        notes = ["One replica is shown" + (" for each sweep point." if len(shown) > 1 else ".")]
    return {"runs": runs, "arrays": list(pool.numbers)}, notes


def _first_trace(label: str, source: Runs) -> tuple[str, Trace] | None:
    """A run, or the first replica that kept any walkers, with its label."""
    if isinstance(source, Trace):
        return (f"seed={source.seed}", source) if len(source.steps) else None
    finished_first = np.argsort(np.isin(source.status, ["failed", "unfinished"]), stable=True)
    for k in finished_first[:MOST_TRIED].tolist():
        trace = source.replicas[k].trace
        if trace is not None and len(trace.steps):
            return f"{label}, seed={trace.seed}".removeprefix(", "), trace
    return None


def _stage_of(step: StepTrace, name: str) -> State:
    return State(*(step.field(f"{name}.{part}") for part in ("x", "v", "alive")))


class _Run:
    """One trace, cut down to its `share` of the page."""

    def __init__(self, trace: Trace, pool: Pool, share: float) -> None:
        self.trace, self.pool, self.share = trace, pool, share
        self.n, self.d = trace.n, trace.config.d
        self.rows = sample_rows(self.n, MOST_WALKERS)
        self.dims = min(self.d, MOST_DIMS)
        #: The least and the greatest of each coordinate, for each state so far.
        self.x_extremes: list[Floats] = []
        self.v_extremes: list[Floats] = []

    def describe(self, label: str, objective: Objective | None, valid: Valid | None) -> Json:
        trace = self.trace
        objective, valid = functions_to_draw(trace, objective, valid)
        domain = Domain(widest_config(trace), valid)
        steps = {step.step: step for step in trace} if trace.record == "full" else {}
        numbers = np.asarray(trace.steps)
        kept = evenly(len(numbers), self._most_frames(full=bool(steps)))
        frames = []
        for k, number in zip(kept.tolist(), numbers[kept].tolist(), strict=True):
            if number in steps:
                frame = self._step(steps[number])
            else:
                frame = {"stages": [self._stage("state" if k else "start", state_at(trace, k))]}
            walls = np.array(config_at(trace, number).bounds)[:, : self.dims]
            frames.append(frame | {"step": number, "walls": self.pool.add(walls)})
        ranges = list(domain.view(np.array(self.x_extremes), list(range(self.dims))).values())
        ranges += [span(values) for values in np.transpose(self.v_extremes)]
        return {
            "label": label,
            "rows": self.pool.add(self.rows),
            "dims": self.dims,
            "periodic": trace.config.periodic_axes[: self.dims].tolist(),
            "ranges": self.pool.add(np.array(ranges)),
            "frames": frames,
            **self._ground(objective, domain, dict(enumerate(ranges))),
            "region_unknown": valid is None and trace.functions.get("valid") is not None,
            "note": self._note(len(kept), len(numbers)),
        }

    def _most_frames(self, *, full: bool) -> int:
        def size(n: int, d: int, arrays: int) -> int:
            """The bytes of a frame. A full one has so many (n, d) arrays, and its `_COLUMNS`."""
            return n * (8 * d * arrays + 60) if full else n * (16 * d + 1)

        # All 20 arrays of a step's stages are read. 11 differ, and 2 are added for the links.
        fit = PAGE_BYTES / size(len(self.rows), self.dims, 13)
        affordable = READ_BYTES / size(self.n, self.d, 20)
        return max(2, min(MOST_FRAMES, int(self.share * min(fit, affordable))))

    def _stage(self, name: str, state: State) -> Json:
        alive = state.alive[self.rows]
        x, v = state.x[self.rows, : self.dims], state.v[self.rows, : self.dims]
        # A start may mark rows dead at any distance, and they must not set the view.
        seen = alive if name in ("start", "input") and alive.any() else slice(None)
        self.x_extremes += [x[seen].min(axis=0), x[seen].max(axis=0)]
        self.v_extremes += [v[seen].min(axis=0), v[seen].max(axis=0)]
        add = self.pool.add
        return {"name": name, "alive": add(alive), "x": add(x), "v": add(v)}

    def _step(self, step: StepTrace) -> Json:
        # A StepTrace keeps what it has read, so each stage is read through a copy that is dropped.
        stages = [self._stage(name, _stage_of(copy(step), name)) for name in STAGES]
        step = copy(step)
        columns = {name: step.field(name)[self.rows] for name in _COLUMNS}
        companion: Ints = columns["companion"]
        columns["companion_x"] = step.field("input.x")[companion, : self.dims]
        columns["companion_x"][companion < 0] = np.nan
        columns["donor_x"] = donor_positions(step, self.rows)[:, : self.dims]
        packed = {name: self.pool.add(column) for name, column in columns.items()}
        return {"stages": stages, "columns": packed}

    def _ground(self, objective: Objective | None, domain: Domain, view: View) -> Json:
        """The landscape and the region. At d = 1 they reach over all of the first velocity."""
        bottom, top = view[1]
        through = centre(state_at(self.trace, -1), domain.config)
        shown = {k: view[k] for k in range(min(self.d, 2))}
        ground: Json = {}
        for name, lines in border(domain, shown, through)._asdict().items():
            if self.d == 1:
                lines = [line * [1, top - bottom] + [0, bottom] for line in lines]
            ground[f"region_{name}"] = [self.pool.add(line) for line in lines]
        if objective is None:
            return ground
        land = terrain(objective, domain, shown, through, LANDSCAPE_NODES)
        if len(levels := land.levels) < 2:
            return ground
        lines = land.lines
        shades = np.interp(land.values, levels, np.arange(len(levels)))
        if self.d == 1:
            lines = [*lines, np.array([bottom, top])]
            shades = np.array([shades, shades])
        x, y, z = map(self.pool.add, [*lines, shades])
        return ground | {"landscape": {"x": x, "y": y, "z": z, "levels": level_labels(levels)}}

    def _note(self, frames: int, kept: int) -> str:
        cuts = [
            (len(self.rows), self.n, "{:,} of {:,} walkers, picked at random"),
            (frames, kept, "{:,} of {:,} recorded steps, evenly spaced"),
            (self.dims, self.d, "the first {} of {} axes"),
        ]
        made = [text.format(part, whole) for part, whole, text in cuts if part < whole]
        return f"Thinned: this shows {'; '.join(made)}." if made else ""
