"""A recorded run in the form that the `Writer` takes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._model.schema import FIGURES, WALKERS
from .._model.trace import Trace
from .._run.batch import Batch
from ._stored_steps import ByPosition


def batch_of(run: Trace, replica: int, status: int) -> Batch:
    """One stretch with all of a run. What it has on disk stays there."""
    recorded, first = run.recorded, np.array([run.planned.start])
    batch = Batch.without_steps((run.n, run.config.d), np.array([replica]), first, status)
    batch.best_step[0] = 0
    if run.best is not None:
        batch.best_x[0], batch.best_value[0], batch.best_step[0] = run.best
    kept_steps = np.asarray(recorded.states.get("steps", batch.kept_steps))
    steps = recorded.step_traces
    traces = steps.in_order if isinstance(steps, ByPosition) else list(steps.values())
    return replace(
        batch,
        last=first + len(run),
        state_count=np.array([len(kept_steps)]),
        trace_count=np.array([len(traces)]),
        summary={name: recorded.summary[name] for name in FIGURES},
        kept_steps=kept_steps,
        observed=recorded.observed,
        walkers={name: recorded.states[name] for name in WALKERS if name in recorded.states},
        traces=traces,
    )
