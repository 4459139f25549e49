"""The Euclidean Gas: Langevin walkers that clone toward fitter companions and collide.

>>> import euclidean_gas as eg
>>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=1000, seed=7)
>>> swarm.run(200).status
'completed'
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from . import objectives, observables, regions
from ._core import STAGES, __version__
from ._model import upward as _upward
from ._model.averages import ShortRunWarning, TimeAverage
from ._model.config import GasConfig
from ._model.objective import Objective
from ._model.state import Best, Frame, Snapshot, State
from ._model.step_trace import Innovations, StepTrace
from ._model.trace import NotRecordedError, Trace
from ._run.swarm import Swarm
from ._util.pickling import unpickle

_upward.find_old_modules()

# These load on first use, so that importing the package stays quick.
_SUBPACKAGES = ("cli", "ensembles", "estimates", "laws", "optimize", "plot", "report", "storage")
_LAZY = {
    "_loading": ("load", "resume"),
    "_util.processes": ("WorkerError",),
    "ensembles": ("Average", "Ensemble", "EnsembleError", "Replica", "ReplicaWarning", "ensemble"),
    "laws": ("Estimate", "WalkerLaws"),
    "optimize": ("Optimizer", "minimize", "scipy_method"),
    "storage": ("BusyError", "MismatchError", "StoreError", "restore"),
}

if TYPE_CHECKING:
    from . import cli, ensembles, estimates, laws, optimize, plot, report, storage
    from ._loading import load, resume
    from ._util.processes import WorkerError
    from .ensembles import Average, Ensemble, EnsembleError, Replica, ReplicaWarning, ensemble
    from .laws import Estimate, WalkerLaws
    from .optimize import Optimizer, minimize, scipy_method
    from .storage import BusyError, MismatchError, StoreError, restore
else:

    def __getattr__(name: str) -> object:
        if name in _SUBPACKAGES:
            return import_module(f".{name}", __name__)
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "STAGES",
    "Average",
    "Best",
    "BusyError",
    "Ensemble",
    "EnsembleError",
    "Estimate",
    "Frame",
    "GasConfig",
    "Innovations",
    "MismatchError",
    "NotRecordedError",
    "Objective",
    "Optimizer",
    "Replica",
    "ReplicaWarning",
    "ShortRunWarning",
    "Snapshot",
    "State",
    "StepTrace",
    "StoreError",
    "Swarm",
    "TimeAverage",
    "Trace",
    "WalkerLaws",
    "WorkerError",
    "__version__",
    "cli",
    "ensemble",
    "ensembles",
    "estimates",
    "laws",
    "load",
    "minimize",
    "objectives",
    "observables",
    "optimize",
    "plot",
    "regions",
    "report",
    "restore",
    "resume",
    "scipy_method",
    "storage",
    "unpickle",
]
