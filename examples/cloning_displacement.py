"""The cloning displacement against its mixture.

One walker either stays or lands in a Gaussian around a donor. The same step is taken under many
seeds, and the walker's displacements are held against that law.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import euclidean_gas as eg


def main(path):
    config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    x = np.array([[-0.9, -0.5], [-0.4, 0.6], [0.0, -0.1], [0.35, 0.4], [0.8, -0.5], [1.1, 0.7]])
    laws = eg.WalkerLaws(eg.Swarm(config, bowl, x=x))
    law = laws.cloned_position(0)
    steps = (eg.Swarm(config, bowl, x=x, seed=seed).step() for seed in range(20_000))
    landed = np.array([step.stages["clone"].x[0] for step in steps])
    moved = (landed != x[0]).any(axis=1)

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9), layout="constrained")
    eg.plot.cloning_mixture(laws, 0, ax=left)
    left.plot(*landed[moved][:300].T, ".", color="tab:orange", markersize=2)
    eg.plot.cloning_mixture(laws, 0, dims=0, ax=right)
    counts, edges = np.histogram(landed[moved, 0], 60)
    density = counts / np.diff(edges) / len(landed)
    right.stairs(density, edges, color="tab:orange")
    right.set_title(f"It stayed in {1 - moved.mean():.1%} of {len(landed):,} steps")
    figure.savefig(path)
    return law, landed


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "cloning_displacement.png")
