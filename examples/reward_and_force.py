"""Separate reward and force, across replicas.

Cloning draws the swarm to the minimum of the objective, and the force pulls it to the minimum of
the potential. Here one lies to the right and the other above, and each is switched on and off.
"""

import sys

import matplotlib.pyplot as plt

import euclidean_gas as eg


def main(path):
    config, flat = eg.GasConfig.euclidean(d=2), eg.objectives.Flat()
    reward = eg.objectives.Quadratic(center=[1, 0])
    force = eg.objectives.Quadratic(center=[0, 1], curvature=8)
    cases = {
        "neither": (flat, flat),
        "reward only": (reward, flat),
        "force only": (flat, force),
        "both": (reward, force),
    }

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9), layout="constrained")
    ends = {}
    for name, (objective, potential) in cases.items():
        runs = eg.ensemble(config, objective, potential=potential, n=128, steps=150, seeds=32)
        ends[name] = runs.summary["output_position_mean"][:, -1]
        left.plot(*ends[name].T, "o", markersize=4, alpha=0.7, label=name)
        eg.plot.summary(runs, "output_position_mean", ax=right)
    for name, point, shift in [("best reward", (1, 0), -20), ("lowest potential", (0, 1), 12)]:
        left.plot(*point, "k+", markersize=14)
        left.annotate(name, point, (0, shift), textcoords="offset points", ha="center")
    left.margins(0.2)
    left.set(xlabel="$x_0$", ylabel="$x_1$", title="Each replica's last mean position")
    right.set_title("The way toward the best reward")
    figure.legend(loc="outside right center")
    figure.savefig(path)
    return ends


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "reward_and_force.png")
