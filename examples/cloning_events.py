"""Predicted against realized cloning events.

Before each step, the laws give every walker's probability of cloning. Of the walkers that were
given a probability p, a share p then clones.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import euclidean_gas as eg


def main(path):
    swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.DoubleWell(), n=48, seed=7)
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9), layout="constrained")
    predicted, realized = [], []
    for k in range(300):
        laws = eg.WalkerLaws(swarm, samples=200, seed=k)
        predicted.append(laws.clone_probability.value)
        realized.append(swarm.step().accepted)
        if k == 0:
            eg.plot.cloning_field(laws, ax=left)
            cloned = laws.state.x[realized[0]]
            left.plot(*cloned.T, "o", color="tab:red", fillstyle="none", markersize=13)
            left.set_title("The first step: those that cloned are ringed")

    predicted, realized = np.ravel(predicted), np.ravel(realized)
    bins = np.array_split(np.argsort(predicted), 12)
    expected = np.array([predicted[rows].mean() for rows in bins])
    observed = np.array([realized[rows].mean() for rows in bins])
    stderr = np.sqrt(expected * (1 - expected) / len(bins[0]))
    right.axline((0, 0), slope=1, color="grey", linewidth=1)
    right.errorbar(expected, observed, 2 * stderr, fmt="o", markersize=4)
    right.set(xlabel="predicted probability", ylabel="share that cloned")
    right.set_title(f"{len(predicted):,} predictions, in {len(bins)} bins")
    figure.savefig(path)
    return expected, observed, stderr


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "cloning_events.png")
