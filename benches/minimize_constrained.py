"""Count the runs in which `eg.minimize` solves nine constrained problems and on/off models.

    python benches/minimize_constrained.py [--seeds 5] [--ablation]

A run succeeds if its result is feasible and within 0.1% of the known minimum, or within 1e-6 of
what `milp` finds. It has the default budget. The last column counts the evaluations until its best
point first was.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

import euclidean_gas as eg
from minimize_common import without
from timing import table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.constrained import PROBLEMS, Problem

TOLERANCE = 1e-3


def evaluations_to_solve(problem: Problem, seed: int) -> int | None:
    optimizer = eg.Optimizer(
        problem.bounds, constraints=problem.constraint, integrality=problem.integrality, rng=seed
    )
    solved_at = None
    while not optimizer.done:
        optimizer.tell([problem.value(x) for x in optimizer.ask()])
        if solved_at is None and problem.is_solved_by(optimizer.result.x, TOLERANCE):
            solved_at = optimizer.result.nfev
    result = optimizer.result
    return solved_at if result.success and problem.is_solved_by(result.x, TOLERANCE) else None


def evaluations_to_match_milp(switches: int, seed: int) -> int | None:
    """Generators that are off, or between a lowest and a highest output, meet a demand."""
    rng = np.random.default_rng([switches, seed])
    highest = rng.uniform(50, 200, switches)
    lowest = rng.uniform(0.2, 0.7, switches) * highest
    demand = rng.uniform(0.3, 0.7) * highest.sum()
    cost = np.concatenate([rng.uniform(2, 6, switches), rng.uniform(100, 500, switches)])
    is_switch = np.arange(2 * switches) >= switches
    model = {
        "bounds": Bounds(0, np.concatenate([highest, np.ones(switches)])),
        "integrality": is_switch,
        "constraints": [
            LinearConstraint(np.hstack([np.eye(switches), -np.diag(highest)]), ub=0),
            LinearConstraint(np.hstack([np.eye(switches), -np.diag(lowest)]), lb=0),
            LinearConstraint(np.where(is_switch, 0, 1), demand, demand),
        ],
    }
    least = milp(cost, **model, options={"mip_rel_gap": 0}).fun

    def matches(intermediate_result: OptimizeResult) -> bool:
        return intermediate_result.maxcv < 1e-9 and intermediate_result.fun < least * (1 + 1e-6)

    result = eg.minimize(lambda x: x @ cost, **model, batched=True, callback=matches, rng=seed)
    return result.nfev if matches(result) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--ablation", action="store_true", help="leave out the hops")
    options = parser.parse_args()
    runs = {name: partial(evaluations_to_solve, problem) for name, problem in PROBLEMS.items()}
    runs |= {f"{n} switches": partial(evaluations_to_match_milp, n) for n in (8, 12)}
    if options.ablation:
        runs = {name: without("hop", run) for name, run in runs.items() if "switches" in name}
    row = table("problem", "solved", "median evaluations")
    for name, run in runs.items():
        counts = [count for seed in range(options.seeds) if (count := run(seed))]
        row(
            name, f"{len(counts)} of {options.seeds}", f"{np.median(counts):,.0f}" if counts else ""
        )


if __name__ == "__main__":
    main()
