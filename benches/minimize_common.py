"""What the optimizer's benchmarks share."""

import json
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

KINDS = ["scout", "axial", "wide", "differential"]


class Finished(Exception):
    """The budget is spent or the last target is hit."""


def cached(path: Path, run: Callable[[], float]) -> float:
    """The result of a run, which is made only if `path` does not hold it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(run()))
        path.with_suffix(".part").replace(path)
    return json.loads(path.read_text())


def without(kind: str, run: Callable[..., Any]) -> Callable[..., Any]:
    """`run`, with one kind of run left out of `eg.minimize`. That takes a build of its own:

    MATURIN_PEP517_ARGS="--features euclidean-gas-minimize/ablation" pip install .
    """

    def ablated(*arguments: Any) -> Any:
        from euclidean_gas._core import Search

        def search(settings: dict[str, Any]) -> Search:
            return Search(settings | {"without": [kind]})

        with patch("euclidean_gas._core.Search", search):
            return run(*arguments)

    return ablated


def run_minion(algorithm: str, function: Any, bounds: Any, budget: int, seed: int) -> None:
    """Runs one of minionpy's optimizers on a function of many points."""
    import minionpy

    try:
        minionpy.Minimizer(function, bounds, algo=algorithm, maxevals=budget, seed=seed).optimize()
    except RuntimeError as error:
        # minionpy turns the function's exceptions into text.
        if not str(error).startswith(Finished.__name__):
            raise


def run_pycma(function: Any, bounds: Any, rng: np.random.Generator) -> None:
    """Restarts pycma with doubling populations on a function of many points, until that raises."""
    import cma

    low, high = np.transpose(bounds)
    for restart in count():
        options = {
            "bounds": [0, 1],
            "popsize": int(4 + 3 * np.log(len(low))) * 2**restart,
            "seed": int(rng.integers(1, 2**31)),
            "verbose": -9,
        }
        # pycma needs two variables.
        strategy = cma.CMAEvolutionStrategy(rng.uniform(0.1, 0.9, max(len(low), 2)), 0.2, options)
        while not strategy.stop():
            shares = strategy.ask()
            strategy.tell(shares, function(low + np.array(shares)[:, : len(low)] * (high - low)))
