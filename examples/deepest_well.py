"""A swarm finds the deepest of many wells.

The walkers start in a corner of Rastrigin's function. Clones that land in a deeper well are cloned
in turn, so the swarm crosses barriers that its walkers cannot climb.
"""

import sys

import numpy as np

import euclidean_gas as eg


def main(path):
    # With less weight on diversity than the canonical gas, the swarm ends in one well.
    config = eg.GasConfig.euclidean(d=2, h=0.02, low=-3.5, high=3.5, diversity_exponent=0.3)
    steps = 150
    schedule = {"jitter": np.geomspace(0.6, 0.08, steps)}

    def corner(rng, n):
        return rng.normal(-3, 0.1, (n, 2))

    swarm = eg.Swarm(config, eg.objectives.Rastrigin(), n=300, x=corner, seed=7)
    uncloned = swarm.replace(config=config.replace(clone_saturation=np.inf))
    trace = swarm.run(steps, record="states", every=2, schedule=schedule)
    uncloned.run(steps, schedule=schedule)
    eg.plot.animate(trace, path, size=(480, 400))
    return {"with cloning": swarm.x, "without cloning": uncloned.x}


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "deepest_well.gif")
