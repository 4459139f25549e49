"""Runs on disk, as Zarr groups that xarray opens. ``docs/storage.md`` gives the format.

>>> import euclidean_gas as eg
>>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
>>> _ = swarm.run(20, record="states", every=10, store="bowl.zarr")
>>> eg.load("bowl.zarr").x.shape
(3, 50, 2)
"""

from __future__ import annotations

from .._model.descriptions import describe, rebuild
from ._errors import BusyError, MismatchError, StoreError
from ._reading import load
from ._resuming import check, restore, resume

__all__ = [
    "BusyError",
    "MismatchError",
    "StoreError",
    "check",
    "describe",
    "load",
    "rebuild",
    "restore",
    "resume",
]
