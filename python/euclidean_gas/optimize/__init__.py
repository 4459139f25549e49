"""The gas as a global optimizer, in SciPy's conventions. ``docs/minimize.md`` is its manual."""

from __future__ import annotations

from ._minimize import minimize, scipy_method
from ._optimizer import Optimizer

__all__ = ["Optimizer", "minimize", "scipy_method"]
