"""The one rule for whether a user's function is the same, in a store or in another process."""

from __future__ import annotations

from .record import Fingerprint

__all__ = ["Fingerprint"]
