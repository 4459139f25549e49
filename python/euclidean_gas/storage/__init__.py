"""Runs on disk, as Zarr groups that xarray opens. ``docs/formats.md`` gives the format.

>>> import euclidean_gas as eg
>>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
>>> _ = swarm.run(20, record="states", every=10, store="bowl.zarr")
>>> eg.load("bowl.zarr").x.shape
(3, 50, 2)
"""

from __future__ import annotations

from ._errors import BusyError, MismatchError, MissingFunctionError, StoreError, StoreExistsError
from ._resuming import check, restore

__all__ = [
    "BusyError",
    "MismatchError",
    "MissingFunctionError",
    "StoreError",
    "StoreExistsError",
    "check",
    "restore",
]
