"""Score `eg.minimize` and its peers on the 24 noiseless BBOB functions.

    python benches/minimize_bbob.py CACHE [--dimensions 10 2] [--optimizers gas pycma]

The score is the share of 51 targets, from 1e2 to 1e-8 above the optimum, that a run reaches within
10,000 evaluations a dimension, and within a tenth of that. Each peer is restarted until the budget
is spent. Every run is seeded and stored under CACHE, so the script can be stopped and resumed.
Delete CACHE/gas* after a change to the optimizer.
"""

import argparse
import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count, product
from pathlib import Path

import ioh
import numpy as np
import scipy.optimize
from numpy.typing import NDArray

import euclidean_gas as eg
from timing import table

TARGETS = np.logspace(2, -8, 51).tolist()
FUNCTIONS = range(1, 25)
GROUPS = {"1-5": (0, 5), "6-9": (5, 9), "10-14": (9, 14), "15-19": (14, 19), "20-24": (19, 24)}
EVALUATIONS_PER_DIMENSION = 10_000
LOW, HIGH = -5.0, 5.0


class Finished(Exception):
    """The budget is spent or the last target is hit."""


class Problem:
    """A BBOB function that notes the evaluation at which each target is first hit."""

    def __init__(self, function: int, instance: int, d: int, budget: int) -> None:
        self.function = ioh.get_problem(function, instance, d, ioh.ProblemClass.BBOB)
        self.optimum = self.function.optimum.y
        self.d, self.budget, self.bounds = d, budget, [(LOW, HIGH)] * d
        self.evaluations = 0
        self.hits: list[int] = []

    def __call__(self, x: NDArray[np.float64]) -> float:
        value = self.function(x.tolist())
        self.evaluations += 1
        while value - self.optimum <= TARGETS[len(self.hits)]:
            self.hits.append(self.evaluations)
            if len(self.hits) == len(TARGETS):
                raise Finished
        if self.evaluations == self.budget:
            raise Finished
        return value


def gas(problem: Problem, rng: np.random.Generator, polish: bool = True) -> None:
    maxfev = None if problem.budget == EVALUATIONS_PER_DIMENSION * problem.d else problem.budget
    eg.minimize(problem, problem.bounds, maxfev=maxfev, rng=rng, polish=polish)


def pycma(problem: Problem, rng: np.random.Generator) -> None:
    import cma

    for restart in count():
        options = {
            "bounds": [LOW, HIGH],
            "popsize": int(4 + 3 * np.log(problem.d)) * 2**restart,
            "seed": int(rng.integers(1, 2**31)),
            "verbose": -9,
        }
        strategy = cma.CMAEvolutionStrategy(rng.uniform(-4, 4, problem.d), 2.0, options)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [problem(x) for x in points])


def dual_annealing(problem: Problem, rng: np.random.Generator) -> None:
    while True:
        scipy.optimize.dual_annealing(problem, problem.bounds, rng=rng)


def differential_evolution(problem: Problem, rng: np.random.Generator) -> None:
    while True:
        scipy.optimize.differential_evolution(problem, problem.bounds, rng=rng)


def lbfgsb(problem: Problem, rng: np.random.Generator) -> None:
    while True:
        start = rng.uniform(LOW, HIGH, problem.d)
        scipy.optimize.minimize(problem, start, method="L-BFGS-B", bounds=problem.bounds)


def cbxpy(problem: Problem, rng: np.random.Generator) -> None:
    from cbx.dynamics import CBO

    def clip(dynamic: CBO) -> None:
        np.clip(dynamic.x, LOW, HIGH, out=dynamic.x)

    while True:
        CBO(
            problem,
            x=rng.uniform(LOW, HIGH, (1, 50, problem.d)),
            noise="anisotropic",
            post_process=clip,
            check_f_dims=False,
            seed=int(rng.integers(2**31)),
            verbosity=0,
        ).optimize()


OPTIMIZERS: dict[str, Callable[[Problem, np.random.Generator], None]] = {
    "gas": gas,
    "gas-unpolished": partial(gas, polish=False),
    "pycma": pycma,
    "differential_evolution": differential_evolution,
    "dual_annealing": dual_annealing,
    "L-BFGS-B": lbfgsb,
    "CBXpy": cbxpy,
}


def targets_hit(cache: Path, name: str, d: int, function: int, instance: int, budget: int) -> int:
    """Count the targets that one seeded run hits within `budget`."""
    # The gas plans for its budget. The peers do not know it, so one long run serves for both.
    length = budget if name.startswith("gas") else EVALUATIONS_PER_DIMENSION * d
    path = cache / name / f"d{d}-f{function}-i{instance}-n{length}.json"
    if not path.exists():
        problem = Problem(function, instance, d, length)
        with suppress(Finished), warnings.catch_warnings(action="ignore"):
            OPTIMIZERS[name](problem, np.random.default_rng([d, function, instance]))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(problem.hits))
        path.with_suffix(".part").replace(path)
    return sum(hit <= budget for hit in json.loads(path.read_text()))


def summary(cache: Path, name: str, d: int, instances: list[int]) -> list[str]:
    """Both scores with their standard errors, and the full score by group."""
    cells, scores = [], []
    for budget in (EVALUATIONS_PER_DIMENSION * d, EVALUATIONS_PER_DIMENSION * d // 10):
        hit = [[targets_hit(cache, name, d, f, i, budget) for f in FUNCTIONS] for i in instances]
        score = np.array(hit) / len(TARGETS)
        error = np.sqrt(score.var(axis=0, ddof=1).sum() / len(instances)) / len(FUNCTIONS)
        cells.append(f"{score.mean():.3f} ± {error:.3f}")
        scores.append(score)
    cells += [f"{scores[0][:, start:stop].mean():.2f}" for start, stop in GROUPS.values()]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cache", type=Path, help="directory that keeps each run's result")
    parser.add_argument("--dimensions", type=int, nargs="+", default=[10, 2, 5, 20])
    parser.add_argument("--optimizers", nargs="+", choices=OPTIMIZERS, default=list(OPTIMIZERS))
    parser.add_argument("--instances", type=int, nargs="+", help="1 to 10 are for tuning")
    options = parser.parse_args()
    row = table("d", "optimizer", "full budget", "a tenth", *GROUPS)
    for d, name in product(options.dimensions, options.optimizers):
        held_out = list(range(11, 21 if d == 10 else 14))
        row(d, name, *summary(options.cache, name, d, options.instances or held_out))


if __name__ == "__main__":
    main()
