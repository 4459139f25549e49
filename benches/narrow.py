"""Narrow kernels on one thread: draws at their worst width, and sums that skip pairs."""

from typing import Any

import numpy as np

import euclidean_gas as eg
from timing import duration, race, stepping, table, warm_swarm

WIDTHS = [2, 1, 0.7, 0.5, 0.4, 0.3, 0.25, 0.2, 0.17, 0.15, 0.13, 0.1, 0.07, 0.05, 0.03, 0.01, 0.001]
STARTS = ["usual", "64 clusters"]


def started(n: int, d: int, start: str, **fields: Any) -> eg.Swarm:
    """A swarm three steps after its start."""
    config, bowl = eg.GasConfig.euclidean(d, **fields), eg.objectives.Quadratic()
    if start == "usual":
        swarm = eg.Swarm(config, bowl, n=n, seed=1, threads=1)
    else:
        rng = np.random.default_rng(0)
        centers = rng.uniform(-1.6, 1.6, (64, d))[rng.integers(64, size=n)]
        swarm = eg.Swarm(config, bowl, x=rng.normal(centers, 0.03), seed=1, threads=1)
    swarm.run(3)
    return swarm


def worst_width(n: int, d: int, start: str, baseline: eg.Swarm, steps: int) -> str:
    """The most steps of `baseline` that a step takes, and the width of both kernels there."""
    ratios = {}
    for width in WIDTHS:
        swarm = started(n, d, start, companion_width=width, donor_width=width)
        # A few single steps, since the swarm must stay near its start.
        own, usual = race(stepping(swarm), stepping(baseline, steps), rounds=3, seconds=0)
        ratios[width] = own * steps / usual
    width = max(ratios, key=ratios.__getitem__)
    return f"{ratios[width]:.3g}, at {width}"


def draws() -> None:
    row = table("N", "d", "In steps of", *(f"Worst, {start} start" for start in STARTS))
    for d in (1, 2, 3):
        canonical = warm_swarm(20_000, d)
        row("20,000", d, "canonical", *(worst_width(20_000, d, s, canonical, 20) for s in STARTS))
    for n, d in [(3_000, 4), (3_000, 7), (3_000, 16), (3_000, 64), (8_000, 10)]:
        local = warm_swarm(n, d, locality=1)
        row(f"{n:,}", d, "`locality=1`", *(worst_width(n, d, s, local, 1) for s in STARTS))


def sums() -> None:
    row = table(
        "Setting, d = 2", "Walker-step, N = 10,000", "Against all pairs", "Time at N = 100,000"
    )
    for name, fields in [("locality", {}), ("viscosity_width", {"viscosity": 1})]:
        all_pairs = started(10_000, 2, "usual", **fields, **{name: 1})
        for width in (0.03, 0.01, 0.001):
            swarms = [started(n, 2, "usual", **fields, **{name: width}) for n in (10_000, 100_000)]
            wide, small, large = race(*map(stepping, [all_pairs, *swarms]), rounds=2, seconds=0)
            ratios = f"{small / wide:.2f}", f"{large / small:.1f}×"
            row(f"`{name}={width}`", duration(small / 10_000), *ratios)


def main() -> None:
    draws()
    sums()


if __name__ == "__main__":
    main()
