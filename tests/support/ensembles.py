"""What the tests of ensembles share."""

import numpy as np
import xarray as xr

import euclidean_gas as eg
from support.experiments import BOWL, CONFIG
from support.storing import assert_same_run

#: A few walkers die out in about ten steps.
DEADLY = eg.GasConfig.euclidean(d=2, low=-0.3, high=0.3, position_noise=0.7)
OPTIONS = {"n": 6, "steps": 8, "seeds": 2, "sweep": {"h": [0.02, 0.04]}, "record": "states"}


def run(store, objective=BOWL, config=CONFIG, **changes):
    return eg.ensemble(config, objective, store=store, **OPTIONS | changes)


def spread(state):
    return state.x[state.alive].std(axis=0)


def assert_same_ensemble(found, expected):
    for name in ("sweep", "seeds", "config", "steps", "counts"):
        assert getattr(found, name) == getattr(expected, name), name
    for stored, replica in zip(found, expected, strict=True):
        assert (stored.name, stored.status, stored.n) == (replica.name, replica.status, replica.n)
        assert_same_run(stored.trace, replica.trace)
    xr.testing.assert_equal(found.to_xarray(), expected.to_xarray())


def assert_beginning(path, expected):
    """A store that was cut short holds the first steps of each replica, also for xarray."""
    found = eg.load(path)
    for data in (found.to_xarray(), xr.open_zarr(path, chunks=None).load()):
        whole = expected.to_xarray().sel(seed=data.seed)
        ended = xr.DataArray(data.status.values == "completed", dims=data.status.dims)
        for name, values in data.items():
            if values.dtype == float and "seed" in values.dims:
                shared = tuple(map(slice, values.shape))
                part, full = values.values, whole[name].values[shared]
                known = ~np.isnan(part) | ended.broadcast_like(values).values
                np.testing.assert_array_equal(part[known], full[known], name)
    return found
