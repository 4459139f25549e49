"""Convergence to the mean-field limit.

As the swarm grows, its summary stops being random. A million walkers stand in for the limit, and
the variance of a smaller swarm's mean objective falls as 1/N.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import euclidean_gas as eg


def main(path):
    config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(center=[0.5, 0])
    name, steps, sizes = "input_mean_objective", 15, np.array([16, 64, 256, 1024, 4096])
    limit = eg.Swarm(config, bowl, n=1_000_000, seed=1000).run(steps)
    runs = eg.ensemble(config, bowl, steps=steps, seeds=128, sweep={"n": sizes})
    errors = runs.summary[name][..., -1] - limit.summary[name][-1]
    variance, squared_error = errors.var(axis=1, ddof=1), (errors**2).mean(axis=1)
    slope = np.polyfit(np.log(sizes), np.log(variance), 1)[0]

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9), layout="constrained")
    for n, colour in {16: "tab:blue", 1024: "tab:orange"}.items():
        for seed in range(12):
            label = None if seed else f"N = {n:,}"
            trace = runs.trace(seed, n=n)
            eg.plot.summary(trace, name, label=label, color=colour, linewidth=0.7, ax=left)
    eg.plot.summary(limit, name, label="N = 1,000,000", color="black", linewidth=2, ax=left)
    left.set_title("Single runs")
    right.loglog(sizes, variance[-1] * sizes[-1] / sizes, color="grey", linewidth=1, label="1/N")
    right.loglog(sizes, variance, "o", label=f"variance, with slope {slope:.2f}")
    right.loglog(sizes, squared_error, "x", label="mean squared distance from the million")
    right.set(xlabel="N", title=f"The mean objective at step {steps}, over 128 seeds")
    right.legend(fontsize="small")
    figure.savefig(path)
    return sizes, variance, squared_error


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "mean_field.png")
