"""Forgetting the start.

Two swarms begin far apart and with other shapes. Their transport distance falls to the level that
separates any two samples of their size.
"""

import sys
from dataclasses import astuple

import matplotlib.pyplot as plt
import numpy as np

import euclidean_gas as eg


def main(path):
    config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    rng = np.random.default_rng(7)
    first = eg.Swarm(config, bowl, x=rng.normal(-1.5, 0.05, (300, 2)), seed=1)
    second = eg.Swarm(config, bowl, x=rng.uniform(0.2, 1.9, (300, 2)), seed=2)
    starts = first.x, second.x

    distances = [astuple(eg.estimates.transport_distance(config, first, second))]
    for _ in range(50):
        first.run(2)
        second.run(2)
        distances.append(astuple(eg.estimates.transport_distance(config, first, second)))
    times = 2 * config.h * np.arange(51)
    parts = np.transpose(distances)

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9), layout="constrained")
    for start, swarm, colour in zip(starts, (first, second), ("C4", "C5"), strict=True):
        left.scatter(*start.T, s=6, color=colour, alpha=0.25)
        left.scatter(*swarm.x.T, s=6, color=colour)
    left.set(xlim=(-2, 2), ylim=(-2, 2), aspect="equal", xlabel="$x_0$", ylabel="$x_1$")
    left.set_title("At the start (pale) and at the end")
    for name, part in zip(("squared", "location", "structure"), parts, strict=True):
        right.semilogy(times, part, label=name)
    right.set(xlabel="time", title="The transport distance and its two parts")
    right.legend()
    figure.savefig(path)
    return parts


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "forgetting.png")
