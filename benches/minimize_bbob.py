"""Score `eg.minimize` and its peers on the 24 noiseless BBOB functions.

    python benches/minimize_bbob.py CACHE {budgets,batches,dimensions,ablation} [--optimizers ...]

The score is the share of 51 targets, from 1e2 to 1e-8 above the optimum, that a run reaches within
its budget. Each peer is restarted until that is spent. Every run is seeded and stored under CACHE,
so the script can be stopped and resumed. Delete CACHE/minimize* after a change to the optimizer.
"""

import argparse
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import ioh
import numpy as np
import scipy.optimize
from numpy.typing import NDArray

import euclidean_gas as eg
from minimize_common import KINDS, Finished, cached, run_minion, without
from timing import table

TARGETS = np.logspace(2, -8, 51).tolist()
FUNCTIONS = range(1, 25)
LOW, HIGH = -5.0, 5.0


class Problem:
    """A BBOB function that counts the targets that are hit."""

    def __init__(
        self, function: int, instance: int, d: int, budget: int, batch_size: int | None = None
    ) -> None:
        self.function = ioh.get_problem(function, instance, d, ioh.ProblemClass.BBOB)
        self.optimum = self.function.optimum.y
        self.d, self.budget, self.bounds = d, budget, [(LOW, HIGH)] * d
        self.batch_size, self.evaluations, self.hits = batch_size, 0, 0

    def __call__(self, x: NDArray[np.float64]) -> float:
        value = self.function(x.tolist())
        self.evaluations += 1
        while value - self.optimum <= TARGETS[self.hits]:
            self.hits += 1
            if self.hits == len(TARGETS):
                raise Finished
        if self.evaluations == self.budget:
            raise Finished
        return value


def minimize(problem: Problem, rng: np.random.Generator, **options: Any) -> None:
    if problem.batch_size:
        options["batch_size"] = problem.batch_size
    eg.minimize(problem, problem.bounds, maxfev=problem.budget, rng=rng, **options)


def pycma(problem: Problem, rng: np.random.Generator) -> None:
    import cma

    for restart in count():
        options = {
            "bounds": [LOW, HIGH],
            "popsize": problem.batch_size or int(4 + 3 * np.log(problem.d)) * 2**restart,
            "seed": int(rng.integers(1, 2**31)),
            "verbose": -9,
        }
        strategy = cma.CMAEvolutionStrategy(rng.uniform(-4, 4, problem.d), 2.0, options)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [problem(x) for x in points])


def jso(problem: Problem, rng: np.random.Generator) -> None:
    def values(points: list[list[float]]) -> list[float]:
        return [problem(np.array(x)) for x in points]

    run_minion("jSO", values, problem.bounds, problem.budget, int(rng.integers(1, 2**31)))


def dual_annealing(problem: Problem, rng: np.random.Generator) -> None:
    while True:
        scipy.optimize.dual_annealing(problem, problem.bounds, rng=rng)


def differential_evolution(problem: Problem, rng: np.random.Generator) -> None:
    while True:
        scipy.optimize.differential_evolution(problem, problem.bounds, rng=rng)


def restarts(method: str, problem: Problem, rng: np.random.Generator) -> None:
    while True:
        start = rng.uniform(LOW, HIGH, problem.d)
        scipy.optimize.minimize(problem, start, method=method, bounds=problem.bounds)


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
    "minimize": minimize,
    "minimize-polish": partial(minimize, polish=False),
    **{f"minimize-{kind}": without(kind, minimize) for kind in KINDS},
    "pycma": pycma,
    "jSO": jso,
    "differential_evolution": differential_evolution,
    "dual_annealing": dual_annealing,
    "SLSQP": partial(restarts, "SLSQP"),
    "L-BFGS-B": partial(restarts, "L-BFGS-B"),
    "CBXpy": cbxpy,
}


@dataclass(frozen=True)
class Column:
    d: int
    budget: int
    batch_size: int | None = None

    def __str__(self) -> str:
        if self.batch_size:
            return f"{self.budget // self.batch_size} rounds of {self.batch_size}"
        return f"d = {self.d}, {self.budget:,}"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    optimizers: list[str]


BUDGETS = [Column(10, budget) for budget in (200, 1000, 10_000, 100_000)]
BATCHES = [Column(10, 300 * size, size) for size in (16, 64)]
COMPARED = ["minimize", "pycma", "dual_annealing", "differential_evolution", "L-BFGS-B", "CBXpy"]
TABLES = {
    "budgets": Table(BUDGETS, [*COMPARED, "jSO", "SLSQP"]),
    "batches": Table(BATCHES, ["minimize", "pycma"]),
    "dimensions": Table(
        [Column(d, each * d) for d in (2, 5, 20) for each in (10_000, 1000)],
        COMPARED,
    ),
    "ablation": Table(BUDGETS[1:], [name for name in OPTIMIZERS if name.startswith("minimize")]),
}


def score(cache: Path, name: str, column: Column, function: int, instance: int) -> float:
    """The share of the targets that one seeded run hits."""

    def run() -> int:
        problem = Problem(function, instance, column.d, column.budget, column.batch_size)
        with suppress(Finished), warnings.catch_warnings(action="ignore"):
            OPTIMIZERS[name](problem, np.random.default_rng([column.d, function, instance]))
        return problem.hits

    key = f"d{column.d}-f{function}-i{instance}-n{column.budget}-b{column.batch_size}"
    return cached(cache / name / f"{key}.json", run) / len(TARGETS)


def cell(cache: Path, name: str, column: Column, instances: list[int] | None) -> str:
    """The mean score, and its standard error."""
    instances = instances or list(range(11, 21 if column.d == 10 else 14))
    scores = np.array([[score(cache, name, column, f, i) for f in FUNCTIONS] for i in instances])
    error = np.sqrt(scores.var(axis=0, ddof=1).sum() / len(instances)) / len(FUNCTIONS)
    return f"{scores.mean():.3f} ± {error:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cache", type=Path, help="directory that keeps each run's result")
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--optimizers", nargs="+", choices=OPTIMIZERS)
    parser.add_argument("--instances", type=int, nargs="+", help="1 to 10 are for tuning")
    options = parser.parse_args()
    chosen = TABLES[options.table]
    row = table("optimizer", *map(str, chosen.columns))
    for name in options.optimizers or chosen.optimizers:
        row(name, *(cell(options.cache, name, c, options.instances) for c in chosen.columns))


if __name__ == "__main__":
    main()
