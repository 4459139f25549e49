"""Replicas over seeds and sweeps over settings. ``docs/ensembles.md`` is the guide."""

from __future__ import annotations

from ._api import EnsembleError, ReplicaWarning, ensemble
from ._averages import Average
from ._outline import Point
from ._replica import Replica
from ._results import Ensemble

__all__ = ["Average", "Ensemble", "EnsembleError", "Point", "Replica", "ReplicaWarning", "ensemble"]
