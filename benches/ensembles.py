"""Ensembles on all cores against a plain loop, what a store adds, and the command's start-up."""

import itertools
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from loky import cpu_count as cores

import euclidean_gas as eg
from timing import duration, race, table

CONFIG = eg.GasConfig.euclidean(d=2)
OBJECTIVES = {
    "built-in": eg.objectives.Quadratic(),
    "Python, batched": eg.Objective(lambda x: 0.5 * (x * x).sum(axis=1), lambda x: x, True),
    "Python, by point": eg.Objective(lambda x: 0.5 * (x @ x), lambda x: x),
}
#: The objective, replicas, walkers and steps.
CASES = [
    ("built-in", 8, 64, 20),
    ("built-in", 128, 64, 20),
    ("built-in", 128, 64, 200),
    ("built-in", 128, 64, 2000),
    ("built-in", 5000, 16, 50),
    ("built-in", 8, 100_000, 20),
    ("Python, batched", 8, 64, 20),
    ("Python, batched", 128, 64, 200),
    ("Python, batched", 8, 100_000, 20),
    ("Python, by point", 128, 64, 50),
]


def loop(objective: eg.Objective, replicas: int, n: int, steps: int) -> list[eg.Trace]:
    swarms = (eg.Swarm(CONFIG, objective, n=n, seed=seed, threads=1) for seed in range(replicas))
    return [swarm.run(steps, progress=False) for swarm in swarms]


def spread(name: str, replicas: int, n: int, steps: int, store: Path | None = None) -> None:
    options = {"n": n, "steps": steps, "seeds": replicas, "store": store, "progress": False}
    eg.ensemble(CONFIG, OBJECTIVES[name], **options)


def speedups() -> None:
    row = table("Objective", "Replicas", "N", "Steps", "Loop", f"{cores()} cores", "Speed-up")
    for name, *size in CASES:
        jobs = partial(loop, OBJECTIVES[name], *size), partial(spread, name, *size)
        alone, together = race(*jobs, rounds=5)
        cells = duration(alone), duration(together), f"{alone / together:.2f}"
        row(name, *(f"{count:,}" for count in size), *cells)


def stores(folder: Path) -> None:
    row = table("Replicas", "N", "Steps", "In memory", "Stored", "Run again", "Load and average")
    fresh = (folder / str(k) for k in itertools.count())
    for size in [(128, 64, 200), (8, 100_000, 20)]:
        run, kept = partial(spread, "built-in", *size), next(fresh)
        run(kept)
        times = race(
            run,
            lambda run=run: run(next(fresh)),
            partial(run, kept),
            lambda kept=kept: eg.load(kept).mean("output_alive"),
            rounds=3,
        )
        row(*(f"{count:,}" for count in size), *map(duration, times))


def start_up() -> None:
    row = table("Command", "Time", "Against importing NumPy")
    examples = Path(__file__).parents[1] / "examples"
    commands = ["--version", "run quadratic.toml", "run sweep.toml"]
    lines = [["-c", "import numpy"], *(["-m", "euclidean_gas", *c.split()] for c in commands)]
    call = partial(subprocess.run, cwd=examples, check=True, capture_output=True)
    numpy, *times = race(*(partial(call, [sys.executable, *line]) for line in lines))
    for command, seconds in zip(commands, times, strict=True):
        row(f"`euclidean-gas {command}`", duration(seconds), f"{seconds / numpy:.2f}")


if __name__ == "__main__":
    speedups()
    with tempfile.TemporaryDirectory() as scratch:
        stores(Path(scratch))
    start_up()
