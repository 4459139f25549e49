"""Each way of stepping a swarm, at a small and a large size, beside a stated baseline."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import Any

import numba
import numpy as np
from numba import types

import euclidean_gas as eg
import peers
from timing import Job, duration, enough_steps, race, stepping, table, warm_swarm

SIZES = [(64, 2), (1_000, 16), (50_000, 3)]
DOUBLES = types.CPointer(types.double)
SIGNATURE = types.intc(types.intc, DOUBLES, DOUBLES, types.voidptr)
VARIANTS: dict[str, dict[str, Any]] = {
    "Uniform draws": {"companion_width": inf, "donor_width": inf},
    "No squashing, cap or box": {
        **dict.fromkeys(["position_radius", "velocity_radius", "velocity_cap", "high"], inf),
        "low": -inf,
    },
    "Substep absorption": {"absorption": "substep"},
    "All axes periodic": {"periodic": True},
    "Copy": {"collision": "copy"},
    "Donor groups": {"collision": "donor_group"},
    "Greedy pairing": {"pairing": "greedy"},
    "History of 8 frames": {"collision": "copy", "donor_history": 8},
    "Exponents other than 1": {"reward_exponent": 2.5, "diversity_exponent": 0.5},
    "Noise that kills a third": {"position_noise": 4.5},
}


@numba.cfunc(SIGNATURE)
def compiled_value(d, x, out, _):
    total = 0.0
    for k in range(d):
        total += x[k] * x[k]
    out[0] = 0.5 * total
    return 0


@numba.cfunc(SIGNATURE)
def compiled_gradient(d, x, out, _):
    for k in range(d):
        out[k] = x[k]
    return 0


def value(x: Any) -> Any:
    return 0.5 * np.einsum("...i,...i", x, x)


def gradient(x: Any) -> Any:
    return 1.0 * x


def inside(x: Any) -> Any:
    return x[:, 0] < 1.9


def fitness(reward_score: Any, diversity_score: Any) -> Any:
    return (2 / (1 + np.exp(-reward_score)) + 0.1) * (2 / (1 + np.exp(-diversity_score)) + 0.1)


def share(state: eg.State) -> Any:
    return np.count_nonzero(state.x[:, 0] > 0)


def repeat(job: Callable[[], object], times: int) -> Job:
    """A job that calls `job` so many times, and keeps none of the results."""
    return lambda: all(job() is not job for _ in range(times))


def cases(n: int, d: int, k: int) -> Iterator[tuple[str, str, Job, list[Job]]]:
    """Features that take k steps, each with the jobs whose times add up to its baseline."""
    swarm = warm_swarm(n, d)
    run, x = stepping(swarm, k), np.array(swarm.x)

    def run_with(objective: Any = None, **fields: Any) -> Job:
        return stepping(warm_swarm(n, d, objective, **fields), k)

    yield "`step()`", "`run`", repeat(swarm.step, k), [run]
    for level in ("states", "full"):
        yield f'`record="{level}"`', "`run`", stepping(swarm, k, record=level), [run]
    yield "`callback=`", "`run`", stepping(swarm, k, callback=id), [run]
    for name, kind in eg.objectives.BY_NAME.items():
        if kind is not eg.objectives.Quadratic:
            native = kind(np.eye(4, d)) if name == "gaussian_mixture" else kind()
            low, high = native.domain
            yield f"`{kind.__name__}`", "`Quadratic`", run_with(native, low=low, high=high), [run]
    compiled = eg.Objective(compiled_value, compiled_gradient)
    yield "Compiled objective", "`Quadratic`", run_with(compiled), [run]
    own = "`run` and the calls alone"
    calls = repeat(lambda: (value(x), gradient(x), gradient(x)), k)
    yield "Batched objective", own, run_with(eg.Objective(value, gradient, True)), [run, calls]
    calls = repeat(lambda: [value(x) for _ in range(4 * d + 11)], k)
    yield "Numeric gradient", own, run_with(eg.Objective(value, "numeric", True)), [run, calls]
    calls = repeat(lambda: [len((value(p), gradient(p), gradient(p))) for p in x], k)
    yield "Per-point objective", own, run_with(eg.Objective(value, gradient)), [run, calls]
    for name, functions, alone in [
        ("Extra force", {"extra_force": lambda x, v: -v}, lambda: (-x, -x)),
        ("Python region", {"valid": inside}, partial(inside, x)),
        ("Python fitness", {"fitness": fitness}, partial(fitness, x[:, 0].copy(), x[:, 1].copy())),
    ]:
        yield name, own, stepping(swarm.replace(**functions), k), [run, repeat(alone, k)]
    observing = stepping(swarm, k, observe={"share": share})
    yield "Observable", own, observing, [run, repeat(partial(share, swarm.state), k)]
    faces = np.vstack([np.ones(d), -np.ones(d), np.eye(2, d)])
    for region in (eg.regions.Ball(0, 2 * d), eg.regions.Polytope(faces, 2 * d)):
        name = f"`{type(region).__name__}`"
        yield name, "canonical", stepping(swarm.replace(valid=region), k), [run]
    yield "One periodic axis", "canonical", run_with(periodic=np.arange(d) == 0), [run]
    schedule = dict.fromkeys(("jitter", "position_noise"), np.linspace(0.11, 0.1, k))
    yield "Schedule", "canonical", stepping(swarm.replace(), k, schedule=schedule), [run]
    for name, fields in VARIANTS.items():
        yield name, "canonical", run_with(**fields), [run]


def features() -> None:
    columns = []
    for n, d in SIZES:
        column = {}
        for name, baseline, job, parts in cases(n, d, enough_steps(n, d) // 4 + 3):
            seconds, *shares = race(job, *parts, rounds=2 if "point" in name else 7, seconds=0.01)
            column[name, baseline] = f"{seconds / sum(shares):.2f}"
        columns.append(column)
    row = table("Feature", "Time over that of", *(f"N = {n:,}, d = {d}" for n, d in SIZES))
    for labels in columns[0]:
        row(*labels, *(column[labels] for column in columns))


def all_pairs() -> None:
    row = table("Variant, d = 3", "N", "Step, all cores", "Blocked NumPy", "Tuned NumPy")
    for n in (200, 4_000):
        swarm = warm_swarm(n, 3)
        phase, ones = np.hstack([swarm.x, swarm.v]), np.ones((n, 1))
        local, viscous = np.hstack([ones, phase[:, :4]]), np.hstack([ones, swarm.v])
        for name, fields, arguments, sums in [
            ("Local statistics", {"locality": 0.5}, (phase, local, 0.5), 1),
            ("Viscosity", {"viscosity": 1}, (swarm.x, viscous, 1), 2),
        ]:
            own, *others = race(
                stepping(warm_swarm(n, 3, threads=None, **fields), 4),
                partial(peers.blocked_kernel_sums, *arguments),
                partial(peers.tuned_kernel_sums, *arguments),
                seconds=0.25,
            )
            row(name, f"{n:,}", duration(own / 4), *(f"{4 * sums * t / own:.1f}×" for t in others))


def odds_and_ends() -> None:
    row = table("Feature", "Time", "Baseline", "Time over the baseline's")
    for d in (4, 256):
        rotations, rng = warm_swarm(200, d).step().rotations, np.random.default_rng(0)
        own, qr = race(
            lambda r=rotations: r[0], lambda d=d, rng=rng: np.linalg.qr(rng.normal(size=(d, d)))
        )
        row(f"A rotation at d = {d}", duration(own), "NumPy's QR of a Gaussian", f"{own / qr:.2f}")
    for n in (500, 4_000):
        swarm = warm_swarm(n, 32, threads=None, companion_width=0.01, donor_width=0.01)
        phase = np.hstack([swarm.x, swarm.v])
        own, blocked = race(
            stepping(swarm),
            repeat(partial(peers.tuned_kernel_sums, phase, phase[:, :1], 1), 2),
            rounds=3,
        )
        label = f"Widths 0.01 at d = 32, N = {n:,}"
        row(label, duration(own), "tuned NumPy, weights alone", f"{own / blocked:.2f}")
    swarm = warm_swarm(64, 2)
    colder = swarm.config.replace(jitter=0.01)
    own, step = race(partial(swarm.replace, config=colder), swarm.step)
    row("`replace(config=)` at N = 64", duration(own), "`step()`", f"{own / step:.2f}")
    own, numpy = race(
        *(
            lambda name=name: subprocess.check_call([sys.executable, "-c", f"import {name}"])
            for name in ("euclidean_gas", "numpy")
        )
    )
    row(
        "`import euclidean_gas`",
        duration(own),
        f"`import numpy`, {duration(numpy)}",
        f"{own / numpy:.2f}",
    )


def main() -> None:
    features()
    all_pairs()
    odds_and_ends()


if __name__ == "__main__":
    main()
