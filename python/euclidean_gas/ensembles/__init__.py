"""Replicas over seeds and sweeps over settings. ``docs/ensembles.md`` is the guide."""

from .api import EnsembleError, ReplicaWarning, ensemble, load_ensemble, resume_ensemble
from .replica import Replica
from .results import Average, Ensemble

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
