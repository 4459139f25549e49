"""Timing on a noisy machine: the contenders take turns, and each keeps its best time."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import euclidean_gas as eg

Job = Callable[[], object]


def race(*jobs: Job, rounds: int = 7, seconds: float = 0.03) -> list[float]:
    """The seconds that one call of each job takes. Quick jobs are repeated to fill `seconds`."""
    best = [np.inf] * len(jobs)
    for _ in range(rounds):
        for k, job in enumerate(jobs):
            start, calls = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - start) < seconds or not calls:
                job()
                calls += 1
            best[k] = min(best[k], elapsed / calls)
    return best


def noise(n: int, d: int, steps: int = 1) -> Job:
    """The yardstick: NumPy drawing the 2·N·d kinetic normals of some steps."""
    rng, out = np.random.default_rng(0), np.empty(2 * n * d)

    def draw() -> None:
        for _ in range(steps):
            rng.standard_normal(out=out)

    return draw


def peak_memory(code: str) -> int:
    """The most bytes that a fresh process holds while it runs some code, on Linux."""
    # Unlike getrusage, this figure does not start from the parent's peak.
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    program = f"import euclidean_gas as eg\n{code}\n{report}"
    return 1024 * int(subprocess.check_output([sys.executable, "-c", program]))


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def table(*headings: str) -> Callable[..., None]:
    """Starts a Markdown table, and returns the function that prints a row."""

    def row(*cells: object) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    print()
    row(*headings)
    print("|---" * len(headings) + "|")
    return row


def warm_swarm(n: int, d: int, objective: Any = None, threads: int = 1, **fields: Any) -> eg.Swarm:
    """A swarm that has left its start at rest behind."""
    config = eg.GasConfig.euclidean(d, **fields)
    plain = eg.Swarm(eg.GasConfig.euclidean(d), eg.objectives.Quadratic(), n=n, seed=1)
    plain.run(40 if n * d < 10**7 else 8)
    start = {"x": plain.x, "v": plain.v, "alive": plain.alive}
    return eg.Swarm(config, objective or plain.objective, **start, seed=2, threads=threads)


def stepping(swarm: eg.Swarm, steps: int = 1, **options: Any) -> Job:
    return lambda: swarm.run(steps, progress=False, **options)


def enough_steps(n: int, d: int) -> int:
    """So many steps that a call's own cost does not count."""
    return max(4, 1_000_000 // (n * (d + 4)))
