"""The function that runs an ensemble."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._model.config import GasConfig
from .._model.functions import Fitness, Force, Valid
from .._model.objective import Objective
from .._model.trace import Level
from .._run.plan import Observable, Plan, checked_metadata
from .._run.start import Law
from .._util.arrays import flag
from .._util.progress import Progress, Show
from ..storage._files import Directory, locate
from ._design import Design
from ._dispatch import Dispatcher, Where
from ._memory import MemoryWatch
from ._results import Ensemble
from ._reuse import stored_design, take_over
from ._store import Stored, StoreWriter, holds_anything, read_store, writing
from ._table import Table
from ._verify import require_same_results


class ReplicaWarning(RuntimeWarning):
    """Some replicas of an ensemble failed."""


class EnsembleError(RuntimeError):
    """Every replica failed. `partial_ensemble` has them as far as they went."""

    partial_ensemble: Ensemble


def ensemble(
    config: GasConfig,
    objective: Objective,
    *,
    steps: int,
    seeds: int | Iterable[int] | None = None,
    n: int | None = None,
    x: ArrayLike | Law | None = None,
    v: ArrayLike | Law | None = None,
    alive: ArrayLike | Law | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    potential: Objective | None = None,
    extra_force: Force | None = None,
    valid: Valid | None = None,
    fitness: Fitness | None = None,
    record: Level = "summary",
    every: int = 1,
    schedule: Mapping[str, ArrayLike] | None = None,
    observe: Mapping[str, Observable] | None = None,
    together: bool = False,
    store: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    verify: bool = True,
    metadata: Mapping[str, Any] | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Show = None,
    seed: None = None,
) -> Ensemble:
    """Runs a swarm for each seed at each point of a sweep.

    Each replica has the same bits as ``Swarm(..., seed=seed).run(steps)``. One that raises an
    exception is marked as failed, with a warning, and the others go on. After Ctrl-C, the
    exception's ``partial_ensemble`` has what was done.

    Parameters
    ----------
    config, objective, potential, extra_force, valid, fitness
        As for `Swarm`.
    steps, record, every, schedule, observe
        As for `Swarm.run`. A replica that dies out costs only the steps that it took.
    seeds
        The seeds, or their number: 100 means 0 to 99. Every point of the sweep uses them all.
    n
        The number of walkers, which each seed places for itself. Give `n` or `x`.
    x, v, alive
        A start that all replicas share, or with a further first axis, one for each seed. With
        `n`, each may be a function ``law(rng, n)`` that draws it from a generator with the seed.
    sweep
        Lists of values, which are run in all combinations. A name is a field of `config`, ``n``,
        or a function's role such as ``objective``. Under any name, dictionaries set several of
        them together.
    together
        Your word that in each batched function, in any role, a row's result depends on that row
        alone. Those then get the rows of many replicas in one call, which is far quicker for small
        swarms. A function that is seen to break that word is refused.
    store
        A directory to write the replicas to as they go. If it holds this ensemble, or one with
        fewer seeds or values, finished replicas are skipped and the others resumed.
    overwrite
        Whether to replace the ensemble that `store` holds.
    verify
        Whether to run a stored replica of each point again before the others are reused, to check
        that your functions still give what they gave. One with noise of its own needs False.
    metadata
        Anything that JSON can hold, to be kept with the ensemble. It replaces any that is stored.
    executor
        Where to run, such as a Dask client's ``get_executor()``. By default, on this machine.
    workers
        For Python functions, the number of fresh processes, or -1 for one a core. By default they
        are called in this thread. For built-in ones, the most threads, by default one a core.
        With an executor, about how many workers it has.
    progress
        Whether to show a bar. By default a long job in a terminal or a notebook does.
        A function takes the bar's place, and is told the steps done by all replicas.
    seed
        Refused, with a pointer to `seeds`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    >>> runs = eg.ensemble(config, bowl, n=64, steps=50, seeds=16)
    >>> alive = runs.mean("output_alive")
    >>> print(alive.value[-1], alive.stderr[-1], alive.count[-1], alive.extinct[-1])
    64.0 0.0 16 0
    """
    if seeds is None or seed is not None:
        raise TypeError("give seeds, and not seed: their number such as 100, or a list such as [3]")
    settings = {"n": n, "objective": objective, "potential": potential, "extra_force": extra_force}
    design = Design.checked(
        config,
        settings | {"valid": valid, "fitness": fitness},
        {"x": x, "v": v, "alive": alive},
        sweep,
        seeds,
        Plan.checked(0, steps, record, every, schedule, observe),
        checked_metadata(metadata),
        together,
    )
    where = Where(workers, executor)
    overwrite = flag("overwrite", overwrite)
    verify = flag("verify", verify)
    watch = MemoryWatch(design, stored=store is not None)
    if store is None:
        table = Table(design.outline)
        with Dispatcher(design, where) as dispatcher:
            return _reported(_run(table, dispatcher, progress, watch, lambda: None, lambda: table))
    with writing(locate(store)) as directory:
        stored = read_store(directory.path) if holds_anything(directory) and not overwrite else None
        if stored is not None and metadata is None:
            design = replace(
                design, outline=replace(design.outline, metadata=stored.table.outline.metadata)
            )
        return _reported(_run_stored(design, directory, stored, verify, where, progress, watch))


def resume_ensemble(
    path: Path,
    given: Mapping[str, Any],
    observe: Mapping[str, Observable] | None,
    laws: Mapping[str, Law | None],
    verify: bool,
    where: Where,
    progress: Show,
) -> Ensemble:
    """`euclidean_gas.resume` for the store of an ensemble."""
    stored = read_store(path)
    if stored.table.finished.all():
        # It needs no functions and may be read-only, but those that are given must be its own.
        if given or observe:
            design = stored_design(stored.table.outline, given, observe, laws)
            table, _ = take_over(stored, design.outline, path)
            if verify:
                with Dispatcher(design, where) as dispatcher:
                    version = stored.table.outline.stream_version
                    require_same_results(table, version, design, dispatcher, path)
        print(f"{path} is already finished", file=sys.stderr)
        return Ensemble(stored.table)
    with writing(path) as directory:
        # Another writer may have changed it before the lock was taken.
        stored = read_store(path)
        design = stored_design(stored.table.outline, given, observe, laws)
        watch = MemoryWatch(design, stored=True)
        return _reported(_run_stored(design, directory, stored, verify, where, progress, watch))


def _run_stored(
    design: Design,
    directory: Directory,
    stored: Stored | None,
    verify: bool,
    where: Where,
    progress: Show,
    watch: MemoryWatch,
) -> Ensemble:
    table, identities = Table(design.outline), np.arange(len(design.outline))
    with Dispatcher(design, where) as dispatcher:
        if stored is not None:
            table, identities = take_over(stored, design.outline, directory.path)
            if verify:
                version = stored.table.outline.stream_version
                require_same_results(table, version, design, dispatcher, directory.path)
            if reused := np.count_nonzero(table.finished):
                print(
                    f"{directory.path}: reused {reused:,} of {len(identities):,} replicas",
                    file=sys.stderr,
                )
            if reused == len(identities) and design.outline.is_arranged_as(stored.table.outline):
                return Ensemble(stored.table)
            # A replica that has begun, but has no checkpoint, starts over.
            begun = np.flatnonzero(~table.finished & table.has_begun)
            table.start_over(np.setdiff1d(begun, list(table.paused)))
        writer = StoreWriter(directory, table, stored, identities)
        return _run(table, dispatcher, progress, watch, writer.keep_up, writer.finish)


def _run(
    table: Table,
    dispatcher: Dispatcher,
    progress: Show,
    watch: MemoryWatch,
    keep_up: Callable[[], None],
    finish: Callable[[], Table],
) -> Ensemble:
    """Runs the replicas that are not finished. An exception gets what was done until then."""
    steps, replicas = table.outline.steps, np.flatnonzero(~table.finished)
    try:
        with Progress(len(table.outline) * steps, progress) as bar:

            def report() -> None:
                keep_up()
                watch.check(table)
                bar.reach(table.steps_done)

            keep_up()
            dispatcher.run(table, replicas, steps, report)
        return Ensemble(finish())
    except BaseException as error:
        with suppress(Exception):
            table.catch_up()
            vars(error)["partial_ensemble"] = Ensemble(finish())
        raise


def _reported(runs: Ensemble) -> Ensemble:
    """Returns `runs`, with a warning if some replicas failed. Raises if all did."""
    if not (failed := runs.counts["failed"]):
        return runs
    first = runs.replicas[int(np.argmax(runs.status == "failed"))]
    message = f"{failed} of {len(runs)} replicas failed, the first at {first.name}: {first.error}"
    if failed < len(runs):
        warnings.warn(message, ReplicaWarning, stacklevel=3)
        return runs
    error = EnsembleError(message)
    error.partial_ensemble = runs
    if first.traceback:
        error.add_note(first.traceback)
    raise error
