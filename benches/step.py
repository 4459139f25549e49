"""The whole canonical step: its noise ratio, and its peers."""

import numpy as np

import peers
from timing import duration, enough_steps, noise, race, stepping, table, warm_swarm

SHAPES = [
    *[(64, 2), (1_000, 2), (16_000, 2), (20_000, 2), (15_000, 3), (9_999, 7)],
    *[(8_000, 16), (8_001, 33), (8_000, 64), (1_000, 128), (999, 201), (1_000, 256)],
]


def noise_ratios() -> None:
    row = table("N", "d", "Walker-step, 1 thread", "Ratio, 1 thread", "Ratio, 2 threads")
    for n, d in SHAPES:
        steps = enough_steps(n, d)
        runs = [stepping(warm_swarm(n, d, threads=threads), steps) for threads in (1, 2)]
        yardstick, one, two = race(noise(n, d, steps), *runs, rounds=15)
        ratios = (f"{seconds / yardstick:.2f}" for seconds in (one, two))
        row(f"{n:,}", d, duration(one / steps / n), *ratios)


def check_the_dense_law() -> None:
    """The dense step must be the same gas, or the comparison means nothing."""
    swarm = warm_swarm(500, 2)
    dense = peers.numpy_gas(swarm)
    energy = np.mean([0.5 * (dense()[1] ** 2).sum(axis=1).mean() for _ in range(200)])
    expected = swarm.run(2000).summary["output_kinetic_energy"].mean()
    assert abs(energy / expected - 1) < 0.03, (energy, expected)


def against_peers() -> None:
    check_the_dense_law()
    row = table("N", "d", "Walker-step, all cores", "Dense NumPy", "Dense JAX", "CBXpy")
    for n, d in [(64, 2), (1_024, 2), (4_096, 2), (1_024, 16)]:
        swarm, steps = warm_swarm(n, d, threads=None), enough_steps(n, d)
        others = [peer(swarm) for peer in (peers.numpy_gas, peers.jax_gas, peers.consensus)]
        own, *times = race(stepping(swarm, steps), *others, rounds=4)
        ratios = (seconds * steps / own for seconds in times)
        row(f"{n:,}", d, duration(own / steps / n), *(f"{r:,.{int(r < 10)}f}×" for r in ratios))


def main() -> None:
    noise_ratios()
    against_peers()


if __name__ == "__main__":
    main()
