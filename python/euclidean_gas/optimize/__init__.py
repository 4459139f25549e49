"""A global optimizer, in SciPy's conventions. ``docs/minimize.md`` is its manual."""

from __future__ import annotations

from ._minimize import minimize
from ._optimizer import Optimizer
from ._scipy_method import scipy_method

__all__ = ["Optimizer", "minimize", "scipy_method"]
