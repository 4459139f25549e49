"""Release 0.1.0 kept an ensemble as one trace for each replica."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._model.schema import FIGURES, WALKERS
from ..._model.trace import Trace
from ..._run.batch import Batch


def outline_archive(
    about: Mapping[str, Any], points: list[dict[str, Any]], starts: Mapping[str, NDArray[Any]]
) -> dict[str, NDArray[Any]]:
    """Today's description of such an ensemble. Each `config` is given as a dictionary."""
    same = ("config", "sweep", "seeds", "steps", "record", "every", "version", "metadata")
    outline = {name: about[name] for name in same}
    outline |= {"points": points, "stream_version": 1, "observables": [], "laws": {}}
    arrays = {f"start_{name}": array for name, array in starts.items()}
    return arrays | {"outline": np.frombuffer(json.dumps(outline).encode(), np.uint8)}


def replica_batch(replica: int, size: tuple[int, int], status: int, run: Trace | None) -> Batch:
    """One stretch with all that a replica did. Its states stay where they are."""
    batch = Batch.without_steps(size, np.array([replica]), np.zeros(1, np.int64), status)
    if run is None:
        return batch
    batch.best_step[0] = 0
    if run.best is not None:
        batch.best_x[0], batch.best_value[0], batch.best_step[0] = run.best
    summary = {name: run.summary[name] for name in FIGURES}
    batch = replace(batch, last=np.array([len(run)]), summary=summary)
    if run.record == "summary":
        return batch
    traces = list(run.recorded.step_traces.values())
    return replace(
        batch,
        kept_steps=run.steps,
        state_count=np.array([len(run.steps)]),
        walkers={name: run.recorded.states[name] for name in WALKERS},
        traces=traces,
        trace_count=np.array([len(traces)]),
    )
