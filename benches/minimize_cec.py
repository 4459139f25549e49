"""Rank `eg.minimize` among the strongest peers on the CEC suites of the `minionpy` package.

    python benches/minimize_cec.py CACHE hybrid [--runs 5] [--optimizers minimize ARRDE]

A cell is the median error of the runs, or their median value where no minimum is known. CEC 2014
served for tuning, and the other suites did not. Every run is seeded and stored under CACHE.
Delete CACHE/minimize* after a change to the optimizer.
"""

import argparse
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import minionpy
import numpy as np
from scipy.stats import rankdata

import euclidean_gas as eg
from minimize_common import KINDS, Finished, cached, run_minion, run_pycma, without
from timing import table

#: Smaller errors count as 0, as in the competitions.
SOLVED = 1e-8
#: Medians that agree in this many digits share a rank.
DIGITS = 7


@dataclass(frozen=True)
class Suite:
    year: int
    functions: Sequence[int]
    #: None where each problem has its own.
    d: int | None
    budget: int


SUITES = {
    "hybrid": Suite(2014, range(17, 23), 30, 300_000),
    "2014": Suite(2014, range(1, 31), 10, 100_000),
    "2022": Suite(2022, range(1, 13), 10, 100_000),
    "2011": Suite(2011, range(1, 23), None, 50_000),
}


class Problem:
    """A function of many points, which keeps its least error within the budget."""

    def __init__(self, suite: Suite, function: int) -> None:
        self.function = getattr(minionpy, f"CEC{suite.year}Functions")(function, suite.d)
        self.bounds = self.function.get_bounds()
        self.minimum = self.function.get_f_opt()
        self.budget, self.left, self.error = suite.budget, suite.budget, np.inf

    def __call__(self, points: Any) -> list[float]:
        values = self.function(points.tolist() if isinstance(points, np.ndarray) else points)
        lowest = np.fmin.reduce(values[: self.left], initial=np.inf)
        self.error = min(self.error, float(lowest) - (self.minimum or 0))
        self.left -= len(values)
        if self.minimum is not None and self.error < SOLVED:
            self.error = 0.0
            raise Finished
        if self.left <= 0:
            raise Finished
        return values


def minimize(problem: Problem, seed: int) -> None:
    eg.minimize(problem, problem.bounds, batched=True, maxfev=problem.budget, rng=seed)


def minion(algorithm: str, problem: Problem, seed: int) -> None:
    run_minion(algorithm, problem, problem.bounds, problem.budget, seed)


def pycma(problem: Problem, seed: int) -> None:
    run_pycma(problem, problem.bounds, np.random.default_rng(seed))


OPTIMIZERS: dict[str, Callable[[Problem, int], None]] = {
    "minimize": minimize,
    "L-SRTDE": partial(minion, "LSRTDE"),
    "ARRDE": partial(minion, "ARRDE"),
    "jSO": partial(minion, "jSO"),
    "pycma": pycma,
}
ABLATIONS = {f"minimize-{kind}": without(kind, minimize) for kind in KINDS}


def error(cache: Path, name: str, suite: Suite, function: int, seed: int) -> float:
    """The error that one seeded run ends with."""

    def run() -> float:
        problem = Problem(suite, function)
        with suppress(Finished), warnings.catch_warnings(action="ignore"):
            (OPTIMIZERS | ABLATIONS)[name](problem, seed)
        return problem.error

    key = f"cec{suite.year}-d{suite.d}-f{function}-s{seed}-n{suite.budget}"
    return cached(cache / name / f"{key}.json", run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cache", type=Path, help="directory that keeps each run's result")
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--optimizers", nargs="+", choices=OPTIMIZERS | ABLATIONS, default=list(OPTIMIZERS)
    )
    options = parser.parse_args()
    suite, seeds = SUITES[options.suite], range(1, options.runs + 1)
    row = table("function", *options.optimizers)
    medians = []
    for function in suite.functions:
        errors = [
            [error(options.cache, name, suite, function, seed) for seed in seeds]
            for name in options.optimizers
        ]
        medians.append([float(f"{median:.{DIGITS}g}") for median in np.median(errors, axis=1)])
        row(function, *medians[-1])
    row("median", *(f"{median:.3g}" for median in np.median(medians, axis=0)))
    row("mean rank", *(f"{rank:.2f}" for rank in rankdata(medians, axis=1).mean(axis=0)))


if __name__ == "__main__":
    main()
