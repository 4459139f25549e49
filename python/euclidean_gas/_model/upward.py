"""The one way in which a lower layer reaches storage, for the methods that users expect on it."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from typing import Any


def storage() -> Any:
    """The layer with `new_run_store`, `save` and `to_xarray`."""
    import euclidean_gas.storage as storage

    return storage


def resuming() -> Any:
    """The layer with `new_recorder`, which keeps what it will need to know the functions again."""
    import euclidean_gas._resuming as resuming

    return resuming


def old_pickles() -> Any:
    """The module that opens the pickles of earlier releases."""
    import euclidean_gas.storage.legacy.pickles as pickles

    return pickles


def find_old_modules() -> None:
    """Lets `pickle` import the files that earlier releases had, and that their pickles name."""
    sys.meta_path.append(_OldModules)


class _OldModules:
    """It comes last among the finders, so it is asked only for what does not exist."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("euclidean_gas."):
            return None
        spec: ModuleSpec | None = old_pickles().module_spec(name)
        return spec
