"""The ``euclidean-gas`` command. ``docs/command-line.md`` is the guide."""

from .entry import main

__all__ = ["main"]
