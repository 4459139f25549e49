"""Imports the optional dependencies."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """The module of this name, which the package's extra `extra` installs.

    >>> from euclidean_gas._util.extras import require
    >>> require("not_installed", "store")
    Traceback (most recent call last):
    ImportError: this needs the extra "store", ... run: pip install ".[store]"
    """
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f'this needs the extra "{extra}", whose {error.name} is not installed. '
            f'In a clone of euclidean-gas, run: pip install ".[{extra}]"',
            name=error.name,
        ) from None
