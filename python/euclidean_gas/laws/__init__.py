"""The probability laws of a swarm's next step, walker by walker."""

from __future__ import annotations

from ._death import Death
from ._distribution import Distribution
from ._estimate import Estimate
from ._mixtures import ClonedPosition, ClonedVelocity, NextPosition
from ._walker_laws import WalkerLaws

__all__ = [
    "ClonedPosition",
    "ClonedVelocity",
    "Death",
    "Distribution",
    "Estimate",
    "NextPosition",
    "WalkerLaws",
]
