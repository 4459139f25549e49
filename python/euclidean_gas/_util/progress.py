"""The progress bar of long jobs."""

from __future__ import annotations

import sys
from collections.abc import Callable
from time import monotonic
from typing import Any, Self, TypeAlias

Show: TypeAlias = bool | Callable[[int], object] | None

_SECONDS_BEFORE_SHOWING = 0.5


class Progress:
    """A tqdm bar. With `show=None` it appears for a long job in a terminal or a notebook.

    A function as `show` takes the bar's place, and is told the units done.
    """

    def __init__(self, total: int, show: Show, unit: str = "step") -> None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._wanted = watched if show is None else bool(show)
        self._due = monotonic() + (_SECONDS_BEFORE_SHOWING if show is None else 0.0)
        self._options = {"total": total, "unit": unit, "leave": bool(show)}
        self._listener = show if callable(show) else None
        self._bar: Any = None

    def reach(self, done: int) -> None:
        """Reports that `done` units are finished."""
        if self._listener is not None:
            self._listener(done)
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._wanted and monotonic() >= self._due:
            # Importing tqdm takes longer than most runs.
            from tqdm.auto import tqdm

            self._bar = tqdm(initial=done, **self._options)  # type: ignore[call-overload]

    def __enter__(self) -> Self:
        self.reach(0)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()
