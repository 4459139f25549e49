"""All that only reads what earlier releases wrote. It is imported when such data is met."""

from __future__ import annotations

from pathlib import Path

from .._commits import Header
from .._files import Json
from .._reader import Reader
from ._ensembles_1 import FirstEnsemble, locked, remove_ensemble, root_arrays
from ._ensembles_2 import SecondEnsemble
from ._runs import OldRun, first_header

__all__ = ["FirstEnsemble", "locked", "open_reader", "remove_ensemble", "root_arrays"]


def open_reader(path: Path, root: Json, trusted: Json) -> Reader:
    """The reader of a store with these two copies of its header."""
    if trusted["attributes"]["format_version"] == 1:
        return OldRun(first_header(path, root, trusted))
    header = Header.parse(path, trusted)
    return OldRun(header) if header.kind == "run" else SecondEnsemble(header)
