"""The probability laws of a swarm's next step, walker by walker."""

from .death import Death
from .distribution import Distribution
from .estimate import Estimate
from .mixtures import ClonedPosition, ClonedVelocity, NextPosition
from .walker_laws import WalkerLaws

__all__ = [
    "ClonedPosition",
    "ClonedVelocity",
    "Death",
    "Distribution",
    "Estimate",
    "NextPosition",
    "WalkerLaws",
]
