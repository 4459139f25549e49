"""The transport distance against its solver alone, and the cost of the balances."""

from functools import partial

import numpy as np
import ot

import euclidean_gas as eg
from timing import duration, race, table, warm_swarm


def solver_alone(first: eg.Swarm, second: eg.Swarm) -> float:
    points = (np.hstack([swarm.x, swarm.v]) for swarm in (first, second))
    return ot.emd2([], [], ot.dist(*points), numItermax=10**9)


def transport() -> None:
    row = table("Walkers", "d", "Time", "Over POT's own")
    for n, m, d in [(100, 100, 2), (2000, 2000, 2), (2000, 1900, 2), (2000, 2000, 64)]:
        first, second = warm_swarm(n, d), warm_swarm(m, d)
        second.run(20)
        distance = partial(eg.estimates.transport_distance, first.config, first, second)
        ours, theirs = race(distance, partial(solver_alone, first, second), rounds=2)
        row(f"{n:,} and {m:,}", d, duration(ours), f"{ours / theirs:.2f}")


def balances() -> None:
    row = table("N", "d", "Time a step")
    for n, d in [(16, 2), (1000, 2), (1000, 64), (10_000, 2)]:
        swarm = warm_swarm(n, d)
        job = partial(eg.estimates.balances, swarm.config, swarm.objective, [swarm.step()])
        row(f"{n:,}", d, duration(*race(job, rounds=2)))


if __name__ == "__main__":
    transport()
    balances()
