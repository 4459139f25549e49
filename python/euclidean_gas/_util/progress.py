"""The progress bar of long jobs."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from time import monotonic
from typing import TYPE_CHECKING, Any, Never, Self, TypeAlias

if TYPE_CHECKING:
    from tqdm import tqdm

Show: TypeAlias = bool | Callable[[int], object] | None

_SECONDS_BEFORE_SHOWING = 0.5
_NOTEBOOK_COLUMNS = 90


class Progress:
    """A tqdm bar. With `show=None` it appears for a long job in a terminal or a notebook.

    A function as `show` takes the bar's place, and is told the units done.
    """

    def __init__(self, total: int, show: Show, unit: str = "step") -> None:
        self._wanted = (_in_notebook() or _in_terminal()) if show is None else bool(show)
        self._due = monotonic() + (_SECONDS_BEFORE_SHOWING if show is None else 0.0)
        self._options: dict[str, Any] = {"total": total, "unit": unit, "leave": bool(show)}
        self._listener = show if callable(show) else None
        self._bar: tqdm[Never] | None = None

    def reach(self, done: int) -> None:
        """Reports that `done` units are finished."""
        if self._listener is not None:
            self._listener(done)
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._wanted and monotonic() >= self._due:
            # Importing tqdm takes longer than most runs.
            from tqdm import tqdm

            if _in_notebook():
                # An output cannot be taken back, so it is left with the final count.
                self._options |= {"file": _NotebookLine(), "ncols": _NOTEBOOK_COLUMNS}
                self._options |= {"leave": True, "position": 0}
            self._bar = tqdm(initial=done, **self._options)

    def __enter__(self) -> Self:
        self.reach(0)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()


class _NotebookLine:
    """A file whose last line is one output of a cell. A stream would add one for each update."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._output = import_module("IPython.display").DisplayHandle()
        self._show = self._output.display

    def write(self, text: str) -> None:
        if line := text.strip():
            self._show({"text/plain": line}, raw=True)
            self._show = self._output.update

    def flush(self) -> None:
        """Each line is sent as it is written."""


def _in_notebook() -> bool:
    """Whether a Jupyter kernel runs this code. One that does has imported IPython."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _in_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
