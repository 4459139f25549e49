"""Count the runs in which `eg.minimize` solves nine constrained problems.

    python benches/minimize_constrained.py [--seeds 5]

A run succeeds if its result is feasible and within 0.1% of the known minimum. It has the default
budget. The last column counts the evaluations until its best point first was.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import euclidean_gas as eg
from timing import table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.constrained import PROBLEMS, Problem

TOLERANCE = 1e-3


def evaluations_to_solve(problem: Problem, seed: int) -> int | None:
    solved_at = []

    def watch(intermediate_result) -> None:
        if not solved_at and problem.is_solved_by(intermediate_result.x, TOLERANCE):
            solved_at.append(intermediate_result.nfev)

    result = eg.minimize(
        problem.value,
        problem.bounds,
        constraints=problem.constraint,
        integrality=problem.integrality,
        callback=watch,
        rng=seed,
    )
    return solved_at[0] if result.success and problem.is_solved_by(result.x, TOLERANCE) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    row = table("problem", "solved", "median evaluations")
    for name, problem in PROBLEMS.items():
        counts = [count for seed in seeds if (count := evaluations_to_solve(problem, seed))]
        row(name, f"{len(counts)} of {len(seeds)}", f"{np.median(counts):,.0f}" if counts else "")


if __name__ == "__main__":
    main()
