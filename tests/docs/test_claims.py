"""What the README's first paragraph says of the swarm."""

import numpy as np
import pytest

import euclidean_gas as eg

CONFIG = eg.GasConfig.euclidean(d=2)


def share_on_the_right(config, low, high):
    """After 2,000 steps on the double well, for each of four seeds."""
    runs = eg.ensemble(
        config,
        eg.objectives.DoubleWell(),
        n=200,
        x=lambda rng, n: rng.uniform(low, high, (n, 2)),
        steps=2000,
        seeds=4,
        every=2000,
        observe={"right": eg.observables.Mean(lambda x, v: x[:, 0] > 0)},
    )
    return runs.observed["right"][:, -1]


def test_a_wider_jitter_makes_the_swarm_cross():
    assert (share_on_the_right(CONFIG, -1.1, -0.9) == 0).all()
    assert share_on_the_right(CONFIG.replace(jitter=0.3), -1.1, -0.9) == pytest.approx(0.5, abs=0.2)


def test_the_swarm_keeps_several_wells_occupied():
    assert share_on_the_right(CONFIG, -1, 1) == pytest.approx(0.5, abs=0.2)


def test_the_swarm_stays_in_a_region_that_kills_single_walkers():
    disc, flat = eg.regions.Ball(0, 0.5), eg.objectives.Flat()
    runs = eg.ensemble(CONFIG, flat, valid=disc, steps=2000, seeds=4, sweep={"n": [1, 200]})
    single, swarm = runs.lifetimes
    assert np.isfinite(single).all()
    assert np.isinf(swarm).all()
