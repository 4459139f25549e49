"""Release 0.1.0 kept an ensemble as one trace for each replica."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._model.schema import FIGURES
from ..._model.trace import Trace
from ..._run.batch import Batch
from .._as_batch import batch_of
from .._files import Archive, as_bytes


def outline_archive(
    about: Mapping[str, Any], points: list[dict[str, Any]], starts: Archive
) -> Archive:
    """Today's description of such an ensemble. Each `config` is given as a dictionary."""
    same = ("config", "sweep", "seeds", "steps", "record", "every", "version", "metadata")
    outline = {name: about[name] for name in same}
    outline |= {
        "points": points,
        "stream_version": about.get("stream_version", 1),
        "observables": [],
        "laws": {},
    }
    arrays = {f"start_{name}": array for name, array in starts.items()}
    return arrays | {"outline": as_bytes(outline)}


def replica_batch(replica: int, size: tuple[int, int], status: int, run: Trace | None) -> Batch:
    """One stretch with all that a replica did. Its states stay where they are."""
    if run is None:
        return Batch.without_steps(size, np.array([replica]), np.zeros(1, np.int64), status)
    return replace(batch_of(run, replica, status), summary={k: run.summary[k] for k in FIGURES})
