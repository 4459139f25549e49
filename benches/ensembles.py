"""Ensembles: their noise ratio, Python functions, memory and stores, and the command's start-up."""

import itertools
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import euclidean_gas as eg
from timing import duration, noise, peak_memory, race, table

CONFIG, BOWL = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
PYTHON = {
    "batched": eg.Objective(lambda x: 0.5 * (x * x).sum(axis=1), lambda x: x, True),
    "by point": eg.Objective(lambda x: 0.5 * (x @ x), lambda x: x),
}
#: Replicas, walkers and steps.
Shape = tuple[int, int, int]
#: The bytes of a step's summary at d = 2, as `Ensemble.summary` gives it.
ROW = 11 * 8


def average(shape: Shape, objective: eg.Objective = BOWL, **options: Any) -> object:
    replicas, n, steps = shape
    runs = eg.ensemble(
        CONFIG, objective, n=n, steps=steps, seeds=replicas, progress=False, **options
    )
    return runs.mean("output_kinetic_energy")


def loop(shape: Shape, objective: eg.Objective) -> list[eg.Trace]:
    replicas, n, steps = shape
    swarms = (eg.Swarm(CONFIG, objective, n=n, seed=seed, threads=1) for seed in range(replicas))
    return [swarm.run(steps, progress=False) for swarm in swarms]


def named(shape: Shape) -> str:
    return " × ".join(f"{count:,}" for count in shape)


def noise_ratios() -> None:
    row = table("Replicas × walkers × steps", "Time, with one mean", "Noise ratio")
    shapes = [(10_000, 4, 30), (5_000, 16, 50), (1_000, 64, 200), (20_000, 16, 1)]
    for replicas, n, steps in [*shapes, (7_000, 7, 41), (2_000, 33, 90), (8, 100_000, 20)]:
        # NumPy draws in long arrays, which is its fastest way.
        own, drawing = race(partial(average, (replicas, n, steps)), noise(replicas * n, 2, steps))
        row(named((replicas, n, steps)), duration(own), f"{own / drawing:.2f}")


def python_functions() -> None:
    row = table(
        "Python objective", "Shape", "A loop of runs", "The ensemble over it", "`workers=2`"
    )
    cases = [("batched", (2_000, 4, 10)), ("batched", (128, 64, 200)), ("by point", (128, 64, 500))]
    for name, shape in cases:
        job = partial(average, shape, PYTHON[name])
        plain, *own = race(
            partial(loop, shape, PYTHON[name]), job, partial(job, workers=2), rounds=3
        )
        row(name, named(shape), duration(plain), *(f"{seconds / plain:.2f}" for seconds in own))


def memory() -> None:
    row = table("Shape", "Summaries", "Peak memory, beyond the imports", "Ratio")
    call = "eg.ensemble(eg.GasConfig(2), eg.objectives.Quadratic(), seeds={}, n={}, steps={})"
    idle = peak_memory(call.format(2, 2, 2))
    for shape in [(100_000, 4, 30), (1_000_000, 4, 10), (1_000, 16, 2_000)]:
        data = shape[0] * shape[2] * ROW
        peak = peak_memory(call.format(*shape) + ".mean('cloned')") - idle
        row(named(shape), f"{data / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB", f"{peak / data:.2f}")


def stores(folder: Path) -> None:
    row = table("Shape", "In memory", "Stored", "Load and average", "Files", "Size over the data")
    fresh = (folder / str(k) for k in itertools.count())
    for shape in [(100_000, 4, 5), (100_000, 4, 30), (128, 64, 200), (8, 100_000, 20)]:
        run, kept = partial(average, shape), next(fresh)
        run(store=kept)
        times = race(
            run,
            lambda run=run: run(store=next(fresh)),
            lambda kept=kept: eg.load(kept).mean("output_alive"),
            rounds=3,
        )
        sizes = [file.stat().st_size for file in kept.rglob("*") if file.is_file()]
        share = sum(sizes) / (shape[0] * shape[2] * ROW)
        row(named(shape), *map(duration, times), len(sizes), f"{share:.2f}")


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
    noise_ratios()
    python_functions()
    memory()
    with tempfile.TemporaryDirectory() as scratch:
        stores(Path(scratch))
    start_up()
