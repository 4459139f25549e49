"""The Euclidean Gas: Langevin walkers that clone toward fitter companions and collide.

>>> import euclidean_gas as eg
>>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=1000, seed=7)
>>> swarm.run(200).status
'completed'
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from . import objectives
from ._core import STAGES, __version__
from ._model.config import GasConfig
from ._model.objective import Objective
from ._model.state import Best, State
from ._model.step_trace import Innovations, StepTrace
from ._model.trace import NotRecordedError, Trace
from ._run.swarm import Swarm

# These load on first use, so that importing the package stays quick.
_LAZY = {
    "Ensemble": "ensembles",
    "Optimizer": "optimize",
    "WalkerLaws": "laws",
    "WorkerError": "_util.processes",
    "ensemble": "ensembles",
    "estimates": "estimates",
    "load": "storage",
    "minimize": "optimize",
    "plot": "plot",
    "restore": "storage",
    "resume": "storage",
    "scipy_method": "optimize",
    "storage": "storage",
}

if TYPE_CHECKING:
    from . import estimates, plot, storage
    from ._util.processes import WorkerError
    from .ensembles import Ensemble, ensemble
    from .laws import WalkerLaws
    from .optimize import Optimizer, minimize, scipy_method
    from .storage import load, restore, resume
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f".{_LAZY[name]}", __name__)
        return module if _LAZY[name] == name else getattr(module, name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "STAGES",
    "Best",
    "Ensemble",
    "GasConfig",
    "Innovations",
    "NotRecordedError",
    "Objective",
    "Optimizer",
    "State",
    "StepTrace",
    "Swarm",
    "Trace",
    "WalkerLaws",
    "WorkerError",
    "__version__",
    "ensemble",
    "estimates",
    "load",
    "minimize",
    "objectives",
    "plot",
    "restore",
    "resume",
    "scipy_method",
    "storage",
]
