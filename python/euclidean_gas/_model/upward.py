"""The one way in which a lower layer reaches storage, for the methods that users expect on it."""

from __future__ import annotations

from typing import Any


def storage() -> Any:
    """The module with `record`, `save` and `to_xarray`."""
    import euclidean_gas.storage._entry as entry

    return entry
