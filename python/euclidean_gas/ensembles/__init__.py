"""Replicas over seeds and sweeps over settings. ``docs/ensembles.md`` is the guide."""

from __future__ import annotations

from ._api import EnsembleError, ReplicaWarning, ensemble, load_ensemble, resume_ensemble
from ._replica import Replica
from ._results import Average, Ensemble

__all__ = [
    "Average",
    "Ensemble",
    "EnsembleError",
    "Replica",
    "ReplicaWarning",
    "ensemble",
    "load_ensemble",
    "resume_ensemble",
]
