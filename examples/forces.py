"""Where the two forces of a step are evaluated.

The first kick uses the force at the position after cloning, and the second the force after both
drifts. Diffusion then moves the walker again, so no force is taken where it ends.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import euclidean_gas as eg


def main(path):
    # A long step spreads the stages apart.
    config = eg.GasConfig.euclidean(d=2, h=0.4, position_noise=0.25)
    wells = eg.objectives.DoubleWell()
    step = eg.Swarm(config, wells, n=200, seed=7).step()

    # How far each recorded force is from -∇U at the positions of each stage.
    places = ["input", "clone", "A1", "A2", "diffusion"]
    candidates = np.array([-wells.gradient(step.stages[name].x) for name in places])
    gaps = np.linalg.norm(step.forces[:, None] - candidates, axis=-1).mean(axis=-1)

    # The walker to draw: of those that cloned, the one with the longest first drift.
    walker = np.argmax(np.linalg.norm(step.stages["B1"].v, axis=1) * step.accepted)

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9), layout="constrained")
    eg.plot.landscape(wells, config, colorbar=False, ax=left)
    eg.plot.walker_path(step, walker, ax=left)
    for gap, shift, label in zip(gaps, (-0.2, 0.2), ("first kick", "second kick"), strict=True):
        bars = right.bar(np.arange(5) + shift, gap, 0.4, label=label)
        right.bar_label(bars, fmt="%.2g", fontsize="small")
    right.set_xticks(range(5), places)
    right.set(xlabel="stage", ylabel="mean of |force + ∇U|", title="Which position gives the force")
    right.margins(y=0.25)
    right.legend(ncols=2)
    figure.savefig(path)
    return [dict(zip(places, gap, strict=True)) for gap in gaps]


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "forces.png")
