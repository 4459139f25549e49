"""Compare `eg.minimize` with pycma and its noise handler, on seven functions under five noises.

    python benches/minimize_noisy.py CACHE [--budget 20000] [--seeds 11 12 13 14 15] [--ablation]

A cell is the median, over the seeds, of the noiseless error at the point that an optimizer returns.
pycma runs with up to 1 and up to 30 evaluations of a point, and the better median counts. Seeds 1
to 10 are for tuning. Every run is stored under CACHE. Delete CACHE/minimize* after a change to the
optimizer.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import euclidean_gas as eg
from minimize_common import cached, without
from timing import table

Floats = NDArray[np.float64]
LOW, HIGH = -5.0, 5.0
#: Smaller errors are a tie.
SOLVED = 1e-12
TIMES = np.linspace(0, 5, 30)


def ellipsoid(z: Floats) -> Floats:
    return z**2 @ np.logspace(0, 3, z.shape[1])


def rosenbrock(z: Floats) -> Floats:
    x = 1 + z / 2
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def rastrigin(z: Floats) -> Floats:
    return (z**2 + 20 * np.sin(np.pi * z) ** 2).sum(axis=1)


def ackley(z: Floats) -> Floats:
    funnel = -20 * np.expm1(-0.6 * np.sqrt((z**2).mean(axis=1)))
    return funnel + np.e - np.exp(np.cos(6 * np.pi * z).mean(axis=1))


def decay(z: Floats) -> Floats:
    """The misfit of a decay over a background, whose height and rate are fitted as logarithms."""
    height, rate, background = z.T[:, :, None] / 3
    model = 3 * np.exp(height - np.exp(rate) * TIMES) + background
    return ((model - 3 * np.exp(-TIMES)) ** 2).sum(axis=1)


#: Each has its number of variables, and a minimum of 0 at 0.
FUNCTIONS: dict[str, tuple[int, Callable[[Floats], Floats]]] = {
    "sphere": (10, lambda z: (z**2).sum(axis=1)),
    "ellipsoid": (8, ellipsoid),
    "cone": (6, lambda z: abs(z).sum(axis=1)),
    "rosenbrock": (5, rosenbrock),
    "rastrigin": (4, rastrigin),
    "ackley": (6, ackley),
    "decay": (3, decay),
}
NOISES: dict[str, Callable[[Floats, np.random.Generator], Floats]] = {
    "normal": lambda f, rng: f + rng.standard_normal(f.shape),
    "faint": lambda f, rng: f + 1e-3 * rng.standard_normal(f.shape),
    "Cauchy": lambda f, rng: f + 0.1 * rng.standard_cauchy(f.shape),
    "log-normal factor": lambda f, rng: f * np.exp(0.7 * rng.standard_normal(f.shape)),
    "10% of f + 1": lambda f, rng: (f + 1) * (1 + 0.1 * rng.standard_normal(f.shape)),
}


class Problem:
    """A function of rows of points, shifted and rotated by the seed."""

    def __init__(self, function: str, noise: str, seed: int) -> None:
        (self.d, self.function), self.noise = FUNCTIONS[function], NOISES[noise]
        self.rng = np.random.default_rng([seed, self.d])
        self.centre = self.rng.uniform(-3, 3, self.d)
        self.rotation = np.linalg.qr(self.rng.standard_normal((self.d, self.d))).Q

    def error(self, points: Floats) -> Floats:
        return self.function((points - self.centre) @ self.rotation)

    def __call__(self, points: Floats) -> Floats:
        return self.noise(self.error(points), self.rng)


def minimize(problem: Problem, budget: int, seed: int) -> Floats:
    return eg.minimize(problem, [(LOW, HIGH)] * problem.d, batched=True, maxfev=budget, rng=seed).x


def pycma(repeats: int, problem: Problem, budget: int, seed: int) -> Floats:
    import cma

    _, strategy = cma.fmin2(
        lambda x: float(problem(x[None])[0]),
        np.random.default_rng(seed).uniform(-4, 4, problem.d),
        2.0,
        {"bounds": [LOW, HIGH], "maxfevals": budget, "seed": seed, "verbose": -9},
        noise_handler=cma.NoiseHandler(problem.d, maxevals=[1, 1, repeats]),
    )
    return strategy.result.xfavorite


OPTIMIZERS = {
    "minimize": minimize,
    "minimize-growing": without("growing", minimize),
    "pycma-1": partial(pycma, 1),
    "pycma-30": partial(pycma, 30),
}


def error(cache: Path, name: str, pair: tuple[str, str], budget: int, seed: int) -> float:
    def run() -> float:
        problem = Problem(*pair, seed)
        with warnings.catch_warnings(action="ignore"):
            x = OPTIMIZERS[name](problem, budget, seed)
        return float(problem.error(x[None])[0])

    key = f"{pair[0]}-{pair[1]}-s{seed}-n{budget}"
    return max(SOLVED, cached(cache / name / f"{key}.json", run))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cache", type=Path, help="directory that keeps each run's result")
    parser.add_argument("--budget", type=int, default=20_000)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(11, 16))
    parser.add_argument("--ablation", action="store_true", help="compare with no growing run")
    options = parser.parse_args()
    others = ["minimize-growing"] if options.ablation else ["pycma-1", "pycma-30"]
    row = table("function", "noise", "minimize", " or ".join(others))
    ratios = []
    for pair in product(FUNCTIONS, NOISES):
        ours, *theirs = (
            np.median([error(options.cache, name, pair, options.budget, s) for s in options.seeds])
            for name in ["minimize", *others]
        )
        row(*pair, f"{ours:.2g}", f"{min(theirs):.2g}")
        ratios.append(ours / min(theirs))
    better, worse = sum(ratio < 1 for ratio in ratios), sum(ratio > 1 for ratio in ratios)
    print(f"\nminimize is better in {better} of {len(ratios)} pairs, and worse in {worse}.")
    print(f"The median ratio of its error to the other's is {np.median(ratios):.2g}.")


if __name__ == "__main__":
    main()
