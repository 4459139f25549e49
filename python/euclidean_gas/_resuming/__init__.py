"""Goes on from a store, once the settings and the functions are known to be its own."""

from __future__ import annotations

from ._flow import Job, resume
from ._retaking import brief
from ._runs import RunJob, check, last_snapshot, new_recorder, restore
from ._sameness import (
    Checker,
    Difference,
    RunningFingerprint,
    complete,
    other_fields,
    other_streams,
    own_functions,
    own_observables,
)

__all__ = [
    "Checker",
    "Difference",
    "Job",
    "RunJob",
    "RunningFingerprint",
    "brief",
    "check",
    "complete",
    "last_snapshot",
    "new_recorder",
    "other_fields",
    "other_streams",
    "own_functions",
    "own_observables",
    "restore",
    "resume",
]
