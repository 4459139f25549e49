"""The ``euclidean-gas`` command. ``docs/command-line.md`` is the guide."""

from __future__ import annotations

from ._entry import main

__all__ = ["main"]
