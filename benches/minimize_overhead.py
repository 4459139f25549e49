"""Time what `eg.minimize` and its peers spend on each evaluation, outside the function itself.

    python benches/minimize_overhead.py

Each optimizer runs as in the BBOB benchmark, one point a call, on a rotated Rastrigin function.
The timed runs repeat a first one from the same seed, and look its values up, so the function costs
only a Python call. That call is not subtracted. The clock is the process's CPU time.
"""

import warnings
from contextlib import suppress
from time import process_time

import numpy as np
from numpy.typing import NDArray

from minimize_bbob import OPTIMIZERS, Problem
from minimize_common import Finished
from timing import table

NAMES = ["minimize", "pycma", "differential_evolution", "dual_annealing"]
EVALUATIONS = 20_000
REPEATS = 3


class Replayed(Problem):
    """A problem that gives the values of an earlier run again, at next to no cost."""

    def __init__(self, d: int, values: list[float]) -> None:
        super().__init__(15, 11, d, EVALUATIONS)
        self.values = values

    def __call__(self, x: NDArray[np.float64]) -> float:
        if self.evaluations == EVALUATIONS:
            raise Finished
        if self.evaluations == len(self.values):
            self.values.append(self.function(x.tolist()))
        self.evaluations += 1
        return self.values[self.evaluations - 1]


def microseconds(name: str, d: int, values: list[float]) -> float:
    problem, start = Replayed(d, values), process_time()
    with suppress(Finished), warnings.catch_warnings(action="ignore"):
        OPTIMIZERS[name](problem, np.random.default_rng(0))
    return (process_time() - start) / problem.evaluations * 1e6


def main() -> None:
    row = table("d", *(f"{name}, µs" for name in NAMES), "minimize over the quickest peer")
    for d in (2, 5, 10, 20, 100):
        values: dict[str, list[float]] = {name: [] for name in NAMES}
        rounds = [[microseconds(n, d, values[n]) for n in NAMES] for _ in range(1 + REPEATS)]
        ours, *peers = times = np.min(rounds[1:], axis=0)
        row(d, *(f"{time:.2f}" for time in times), f"{ours / min(peers):.2f}")


if __name__ == "__main__":
    main()
