"""What it costs to store a run, and to save and load a trace.

Run it as ``python benches/storage.py [DIRECTORY]``, to write to the disk that DIRECTORY is on.
"""

import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import euclidean_gas as eg
from timing import duration, peak_memory, table


def make_swarm(n: int, d: int, threads: int | None = None) -> eg.Swarm:
    config = eg.GasConfig.euclidean(d=d)
    return eg.Swarm(config, eg.objectives.Quadratic(), n=n, seed=0, threads=threads)


def race_afresh(folder: Path, *jobs: Callable[[Path], object], rounds: int = 5) -> list[float]:
    """As `timing.race`, with an empty directory for each call, whose removal is not timed."""
    best = [np.inf] * len(jobs)
    for _ in range(rounds):
        for k, job in enumerate(jobs):
            with TemporaryDirectory(dir=folder) as fresh:
                start = time.perf_counter()
                job(Path(fresh))
                best[k] = min(best[k], time.perf_counter() - start)
    return best


def streaming(folder: Path) -> None:
    row = table("N", "d", "Steps", "Record", "Threads", "Not stored", "Stored", "Added")

    def compare(n: int, d: int, steps: int, record: str, threads: int | None) -> None:
        plain, stored = race_afresh(
            folder,
            lambda _: make_swarm(n, d, threads).run(steps),
            lambda at: make_swarm(n, d, threads).run(
                steps, record=record, every=10, store=at / "run"
            ),
        )
        times = duration(plain), duration(stored), f"{stored / plain - 1:.0%}"
        row(f"{n:,}", d, f"{steps:,}", record, threads or "all", *times)

    for steps in (100, 1000):
        for threads in (1, None):
            compare(100_000, 2, steps, "states", threads)
    compare(3000, 50, 1000, "states", None)
    compare(64, 2, 100_000, "states", None)
    compare(64, 2, 200, "summary", None)
    compare(10_000, 2, 1000, "full", None)


def spacing(folder: Path) -> None:
    """What it saves to space large checkpoints out, against one every half second."""
    row = table("N", "Not stored", "Stored", "Stored, without the spacing")

    def store(at: Path) -> None:
        make_swarm(2_000_000, 2).run(60, store=at / "run")

    def store_often(at: Path) -> None:
        with patch("euclidean_gas.storage._writer._CHECKPOINT_BYTES_A_SECOND", np.inf):
            store(at)

    jobs = (lambda _: make_swarm(2_000_000, 2).run(60)), store, store_often
    row("2,000,000", *map(duration, race_afresh(folder, *jobs, rounds=3)))


def memory(folder: Path) -> None:
    row = table("N", "Record", "Steps stored", "Peak memory")
    for n, record, few, many in [(100_000, "states", 30, 600), (1000, "full", 1000, 5000)]:
        for steps in (few, many):
            swarm = f"eg.Swarm(eg.GasConfig(2), eg.objectives.Quadratic(), n={n}, seed=0)"
            peak = peak_memory(f"{swarm}.run({steps}, record={record!r}, store='{folder}/run')")
            row(f"{n:,}", record, steps, f"{peak / 1e6:.0f} MB")
            shutil.rmtree(folder / "run")


def saving(folder: Path) -> None:
    row = table("States", "Size", "`save`", "`np.save`", "`load`, all", "`np.load`", "`load`, one")

    def compare(n: int, d: int, steps: int, kept: Path) -> None:
        trace = make_swarm(n, d).run(steps, record="states")
        states = {"x": trace.x, "v": trace.v, "alive": trace.alive}
        arrays = states | dict(trace.summary)

        def numpy_save(at: Path) -> None:
            for name, values in arrays.items():
                np.save(at / name, values)

        def load(_: Path) -> object:
            loaded = eg.load(kept / "run")
            return [np.asarray(getattr(loaded, name)) for name in states], dict(loaded.summary)

        trace.save(kept / "run")
        numpy_save(kept)
        times = race_afresh(
            folder,
            lambda at: trace.save(at / "run"),
            numpy_save,
            load,
            lambda _: [np.load(kept / f"{name}.npy") for name in arrays],
            lambda _: eg.load(kept / "run").x[-1],
        )
        size = sum(values.nbytes for values in arrays.values())
        row(" × ".join(map(str, trace.x.shape)), f"{size / 1e6:.3g} MB", *map(duration, times))

    for size in [(50, 2, 20), (300, 7, 3000), (100_000, 2, 60)]:
        with TemporaryDirectory(dir=folder) as kept:
            compare(*size, Path(kept))


if __name__ == "__main__":
    with TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else None) as name:
        for section in (streaming, spacing, memory, saving):
            section(Path(name))
