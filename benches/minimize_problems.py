"""Compare `eg.minimize` with its peers on Lennard-Jones clusters and on a fit.

    python benches/minimize_problems.py [--seeds 10] [--problems "13 atoms" ...] [--optimizers ...]

A run succeeds when it comes within 1e-6 of the known minimum, relatively. Peers are restarted until
the budget is spent. Those that can use a gradient get it, and only calls of the function count.
"""

import argparse
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import scipy.optimize
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

import euclidean_gas as eg
from minimize_common import Finished, run_pycma, without
from timing import table

Floats = NDArray[np.float64]


def lennard_jones(x: Floats) -> float:
    sixth = pdist(x.reshape(-1, 3), "sqeuclidean") ** -3
    return float(4 * sixth @ (sixth - 1))


def lennard_jones_gradient(x: Floats) -> Floats:
    atoms = x.reshape(-1, 3)
    squared = pdist(atoms, "sqeuclidean")
    pull = squareform((24 - 48 * squared**-3) * squared**-4)
    return (pull.sum(axis=1)[:, None] * atoms - pull @ atoms).ravel()


# A current that rings down over a slower decay, in amperes, seconds and hertz.
TIMES = np.linspace(0, 1e-5, 200)
TRUTH = np.array([3e-9, 2e-6, 1.3e6, 0.7, 8e-10, 1.5e-5])
RANGES = [(0, 1e-7), (1e-8, 1e-4), (0, 1e7), (-np.pi, np.pi), (0, 1e-7), (1e-8, 1e-3)]


def current(parameters: Floats) -> Floats:
    amplitude, decay, frequency, phase, background, slow_decay = parameters
    ringing = amplitude * np.exp(-TIMES / decay) * np.cos(2 * np.pi * frequency * TIMES + phase)
    return ringing + background * np.exp(-TIMES / slow_decay)


MEASURED = current(TRUTH) + 5e-11 * np.random.default_rng(0).standard_normal(len(TIMES))


def misfit(parameters: Floats) -> float:
    residuals = current(parameters) - MEASURED
    return float(residuals @ residuals)


def least_misfit() -> float:
    """The minimum, by Levenberg and Marquardt from the true parameters in their own units."""
    fit = scipy.optimize.least_squares(
        lambda u: 1e9 * (current(u * TRUTH) - MEASURED), np.ones(6), method="lm", ftol=1e-14
    )
    return misfit(fit.x * TRUTH)


@dataclass
class Problem:
    function: Callable[[Floats], float]
    gradient: Callable[[Floats], Floats] | None
    bounds: list[tuple[float, float]]
    minimum: float
    budget: int


def cluster(atoms: int, minimum: float, budget: int) -> Problem:
    return Problem(lennard_jones, lennard_jones_gradient, [(-2, 2)] * (3 * atoms), minimum, budget)


PROBLEMS = {
    "13 atoms": cluster(13, -44.326801, 20_000),
    "19 atoms": cluster(19, -72.659782, 20_000),
    "26 atoms": cluster(26, -108.315616, 50_000),
    "34 atoms": cluster(34, -150.044528, 50_000),
    "38 atoms": cluster(38, -173.928427, 100_000),
    "ring-down fit": Problem(misfit, None, RANGES, least_misfit(), 60_000),
}


class Run:
    """A problem's function, which counts its calls and ends the run."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.calls, self.best, self.solved = problem, 0, np.inf, False

    def __call__(self, x: Floats) -> float:
        value = self.problem.function(x)
        self.calls, self.best = self.calls + 1, min(self.best, value)
        self.solved = self.best - self.problem.minimum < 1e-6 * abs(self.problem.minimum)
        if self.solved or self.calls == self.problem.budget:
            raise Finished
        return value


def minimize(run: Run, problem: Problem, rng: np.random.Generator) -> None:
    eg.minimize(run, problem.bounds, jac=problem.gradient, maxfev=problem.budget, rng=rng)


def pycma(run: Run, problem: Problem, rng: np.random.Generator) -> None:
    run_pycma(lambda points: [run(x) for x in points], problem.bounds, rng)


def differential_evolution(run: Run, problem: Problem, rng: np.random.Generator) -> None:
    while True:
        scipy.optimize.differential_evolution(run, problem.bounds, rng=rng)


def dual_annealing(run: Run, problem: Problem, rng: np.random.Generator) -> None:
    local = {"method": "L-BFGS-B", "jac": problem.gradient, "bounds": problem.bounds}
    while True:
        scipy.optimize.dual_annealing(
            run, problem.bounds, rng=rng, minimizer_kwargs=local if problem.gradient else None
        )


def lbfgsb(run: Run, problem: Problem, rng: np.random.Generator) -> None:
    while True:
        start = rng.uniform(*np.transpose(problem.bounds))
        scipy.optimize.minimize(run, start, jac=problem.gradient, bounds=problem.bounds)


def basinhopping(run: Run, problem: Problem, rng: np.random.Generator) -> None:
    """It ignores the bounds, after its start."""
    start = rng.uniform(*np.transpose(problem.bounds))
    local = {"method": "L-BFGS-B", "jac": problem.gradient}
    scipy.optimize.basinhopping(run, start, niter=problem.budget, minimizer_kwargs=local, rng=rng)


def main() -> None:
    peers = basinhopping, pycma, differential_evolution, dual_annealing, lbfgsb
    optimizers = {f.__name__: f for f in (minimize, *peers)}
    defaults = list(optimizers)
    optimizers["minimize-hop"] = without("hop", minimize)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--optimizers", nargs="+", choices=optimizers, default=defaults)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    options = parser.parse_args()
    row = table("problem", "optimizer", "solved", "median calls if solved", "median best value")
    for title in options.problems:
        problem = PROBLEMS[title]
        for name in options.optimizers:
            runs = [Run(problem) for _ in range(options.seeds)]
            for seed, run in enumerate(runs):
                with suppress(Finished), warnings.catch_warnings(action="ignore"):
                    optimizers[name](run, problem, np.random.default_rng(seed))
            calls = [run.calls for run in runs if run.solved]
            median = f"{np.median(calls):,.0f}" if calls else ""
            best = np.median([run.best for run in runs])
            row(title, name, len(calls), median, f"{best:.6g}")


if __name__ == "__main__":
    main()
