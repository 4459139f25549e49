"""Survival in a small box.

One alive walker revives all the others, so a swarm dies out only if all leave the box in the same
step. Each further walker makes that about two to three times rarer.
"""

import sys

import matplotlib.pyplot as plt

import euclidean_gas as eg


def main(path):
    config = eg.GasConfig.euclidean(d=2, low=-0.3, high=0.3, position_noise=0.7)
    bowl = eg.objectives.Quadratic()
    runs = eg.ensemble(config, bowl, steps=200, seeds=200, sweep={"n": [1, 2, 3, 4, 6]})

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9), layout="constrained")
    swarm = eg.Swarm(config, bowl, n=6, seed=7)
    swarm.run(5)
    eg.plot.death_field(eg.WalkerLaws(swarm, seed=7), ax=left)
    eg.plot.summary(runs, "survival", ax=right)
    right.set_title("200 replicas for each number of walkers")
    right.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path)
    return runs


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "survival.png")
