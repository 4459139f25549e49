"""Users' own functions in ensembles: against JAX, and each role and kind of observable."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

import euclidean_gas as eg
from ensembles import BOWL, CONFIG, Shape, named
from peers import jax_ensemble
from timing import duration, race, table

jax.config.update("jax_enable_x64", True)


def value(x: Any) -> Any:
    return 0.5 * (x * x).sum(axis=1)


def slope(x: Any) -> Any:
    return x


def is_right(x: Any, v: Any) -> Any:
    return x[:, 0] > 0


def run(shape: Shape, objective: Any = BOWL, of: str = "cloned", **options: Any) -> Any:
    replicas, n, steps = shape
    options |= {"n": n, "steps": steps, "seeds": replicas, "together": True, "progress": False}
    return eg.ensemble(CONFIG, objective, **options).mean(of).value


def against_jax() -> None:
    row = table("Replicas × walkers × steps", "Ours", "JAX", "Our speed over JAX's")
    objective = eg.Objective(value, slope, batched=True)
    observe = {"right": eg.observables.Mean(is_right)}
    for shape in [(4_000, 5, 100), (2_000, 14, 100), (500, 59, 100), (300, 7, 1_000)]:
        ours = partial(run, shape, objective, "right", observe=observe)
        own, theirs = race(ours, jax_ensemble(CONFIG, *shape), rounds=3)
        row(named(shape), duration(own), duration(theirs), f"{theirs / own:.1f}")


class Stopwatch:
    """Adds up the time that some functions take themselves."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = np.asarray(function(*arguments))
            self.seconds += time.perf_counter() - start
            return result

        return call


def cases(timed: Callable[..., Any]) -> dict[str, dict[str, Any]]:
    """The arguments that put a function in each role."""
    mean, step = eg.observables.Mean, eg.observables.Step
    jitted = (timed(jax.jit(function)) for function in (value, slope))
    return {
        "NumPy objective": {"objective": eg.Objective(timed(value), timed(slope), True)},
        "Jitted JAX objective": {"objective": eg.Objective(*jitted, True)},
        "Potential": {"potential": eg.Objective(timed(value), timed(slope), True)},
        "Numeric gradient": {"objective": eg.Objective(timed(value), "numeric", True)},
        "Extra force": {"extra_force": timed(lambda x, v: -0.1 * v)},
        "Region": {"valid": timed(lambda x: value(x) < 1.5)},
        "Fitness": {"fitness": timed(lambda reward, diversity: np.exp(0.5 * (reward + diversity)))},
        "`Mean`": {"observe": {"o": mean(timed(is_right))}},
        "`Step`": {"observe": {"o": step(timed(lambda trace: trace.parent))}},
        "A function of a `State`": {"observe": {"o": timed(lambda state: state.x[0, 0])}},
    }


def roles() -> None:
    """Each figure is the call's time over that of the built-in one plus the function's own."""
    shapes, watch = [(4_000, 5, 30), (500, 59, 60), (8, 20_000, 10)], Stopwatch()
    row = table("Function", *map(named, shapes))
    for name, options in cases(watch.timed).items():
        ratios = []
        for shape in shapes:
            own_times = []

            def job(shape: Shape = shape, options: Any = options, own: Any = own_times) -> None:
                watch.seconds = 0.0
                run(shape, **options)
                own.append(watch.seconds)

            built_in, whole = race(partial(run, shape), job, rounds=4)
            ratios.append(f"{whole / (built_in + min(own_times)):.2f}")
        row(name, *ratios)


if __name__ == "__main__":
    against_jax()
    roles()
