"""The function that runs an ensemble."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import storage
from .._model.config import GasConfig
from .._model.functions import Fitness, Force, Valid
from .._model.objective import Objective
from .._model.trace import Level
from .._resuming import RunningFingerprint
from .._run.plan import Observable, Plan, checked_metadata
from .._run.start import Law
from .._util.arrays import flag
from .._util.progress import Progress, Show
from ._design import Design, checked_seeds, sweep_axes
from ._dispatch import Dispatcher, Where
from ._exports import grid_of
from ._memory import MemoryCheck
from ._results import Ensemble
from ._reuse import Stored, kept_metadata, stored_design, with_stored_numbers
from ._table import Table
from ._verify import all_functions, require_same_functions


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
        Whether to check, before replicas are reused, that your functions are the ones that made
        them. One with noise of its own needs False.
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
    64.0 0.0625 16 0
    """
    if seeds is None or seed is not None:
        raise TypeError("give seeds, and not seed: their number such as 100, or a list such as [3]")
    roles = {"objective": objective, "potential": potential, "extra_force": extra_force}
    settings = {"n": n, **roles, "valid": valid, "fitness": fitness}
    starts = {"x": x, "v": v, "alive": alive}
    plan = Plan.checked(0, steps, record, every, schedule, observe)
    axes, seeds, notes = sweep_axes(sweep), checked_seeds(seeds), checked_metadata(metadata)
    design = Design.checked(config, settings, starts, axes, seeds, plan, notes, together)
    where = Where(workers, executor)
    overwrite = flag("overwrite", overwrite)
    verify = flag("verify", verify)
    memory = MemoryCheck(design, stored=store is not None)
    if store is None:
        with Dispatcher(design, where) as dispatcher:
            return _reported(_run(Table(design.outline), dispatcher, progress, memory))

    with storage.Store(storage.locate(store), "ensemble") as opened:
        if overwrite or not opened.is_taken:
            grid, fingerprint = grid_of(design.outline), RunningFingerprint(all_functions(design))
            arrangement = storage.Arrangement.plain(design.outline.lengths)
            table = Table(design.outline, opened.path)
            table.writer = storage.GridWriter(opened, grid, arrangement, fingerprint, replaces=True)
            with Dispatcher(design, where) as dispatcher:
                return _reported(_run(table, dispatcher, progress, memory))

        stored = Stored(storage.open_reader(opened.path))
        stored.reader.require_chunks()
        if axes and stored.difference(design.outline):
            axes = with_stored_numbers(axes, stored.outline)
            design = Design.checked(config, settings, starts, axes, seeds, plan, notes, together)
        notes = kept_metadata(stored.outline.metadata, None if metadata is None else notes)
        design = replace(design, outline=replace(design.outline, metadata=notes))
        with Dispatcher(design, where) as dispatcher:
            return _reported(_extend(stored, opened, dispatcher, verify, progress, memory))


@dataclass(frozen=True)
class EnsembleJob:
    """`euclidean_gas.resume` for the store of an ensemble."""

    reader: storage.Reader
    stored: Stored
    given: Mapping[str, Any]
    observe: Mapping[str, Observable] | None
    laws: Mapping[str, Law | None]
    together: bool
    verify: bool
    where: Where
    progress: Show

    @property
    def ending(self) -> str | None:
        table = self.stored.table
        return f"all {len(table.outline):,} replicas" if table.finished.all() else None

    def confirm(self) -> Ensemble:
        if self.given or self.observe or any(self.laws.values()):
            with Dispatcher(self._design(), self.where) as dispatcher:
                self.stored.require_part_of(dispatcher.design.outline)
                if self.verify:
                    require_same_functions(self.stored, self.stored.table, dispatcher)
        return Ensemble(self.stored.table)

    def go_on(self, store: storage.Store) -> Ensemble:
        design = self._design()
        memory = MemoryCheck(design, stored=True)
        with Dispatcher(design, self.where) as dispatcher:
            runs = _extend(self.stored, store, dispatcher, self.verify, self.progress, memory)
        return _reported(runs, calls_below=2)

    def _design(self) -> Design:
        outline = self.stored.outline
        return stored_design(outline, self.given, self.observe, self.laws, self.together)


def _extend(
    stored: Stored,
    store: storage.Store,
    dispatcher: Dispatcher,
    verify: bool,
    progress: Show,
    memory: MemoryCheck,
) -> Ensemble:
    """Builds on the replicas that a store holds."""
    old, outline = stored.outline, dispatcher.design.outline
    stored.require_part_of(outline)
    table = Table.of(outline, stored.batches_in(outline))
    is_complete = table.finished.all() and outline.is_arranged_as(old)
    if not is_complete:
        stored.require_same_streams()
    functions = all_functions(dispatcher.design)
    if verify:
        fingerprint = require_same_functions(stored, table, dispatcher)
    else:
        fingerprint = RunningFingerprint(functions)
    if reused := np.count_nonzero(table.finished):
        print(f"{store.path}: reused {reused:,} of {len(outline):,} replicas", file=sys.stderr)
    store.remove_first_format()

    if is_complete:
        # An earlier release kept no fingerprint, and verify=False takes edited functions.
        known = stored.reader.checkpoint.fingerprint
        is_known = known is not None and (verify or not fingerprint.differs_from(known))
        if is_known or not functions:
            return Ensemble(stored.table)
        # Only the fingerprint is new, and the replicas stay those of their release.
        outline = replace(outline, version=old.version, stream_version=old.stream_version)
    if not stored.reader.is_current:
        storage.migrate(store, grid_of(old), stored.reader, stored.batches)
        stored = Stored(storage.open_reader(store.path))
    batches = stored.batches_in(outline)
    arrangement = stored.reader.arrangement.grown(outline.lengths, stored.places_in(outline))
    table = Table.of(outline, batches, store.path)
    grid = grid_of(outline)
    table.writer = storage.GridWriter(
        store, grid, arrangement, fingerprint, batches, replaces=False
    )
    return _run(table, dispatcher, progress, memory)


def _run(table: Table, dispatcher: Dispatcher, progress: Show, memory: MemoryCheck) -> Ensemble:
    """Runs the replicas that are not finished. An exception gets what was done until then."""
    steps, earlier, writer = table.outline.steps, len(table.batches), table.writer

    def report() -> None:
        if writer is not None:
            writer.keep_up()
        memory.check(table)
        bar.reach(table.steps_done)

    def results(*, is_cut_short: bool) -> Ensemble:
        table.catch_up()
        if writer is not None:
            if is_cut_short and not writer.can_finish(table.batches[earlier:]):
                return Ensemble(storage.read(writer.store.path, Stored).table)
            table.batches[earlier:] = writer.finish(table.batches[earlier:])
            table.writer = None
        return Ensemble(table)

    try:
        with Progress(len(table.outline) * steps, progress) as bar:
            if writer is not None:
                # A replica that has begun, but has no checkpoint, starts over.
                begun = np.flatnonzero(~table.finished & table.has_begun)
                table.start_over(np.setdiff1d(begun, list(table.paused)))
                writer.keep_up()
            dispatcher.run(table, np.flatnonzero(~table.finished), steps, report)
        return results(is_cut_short=False)
    except BaseException as error:
        with suppress(Exception):
            vars(error)["partial_ensemble"] = results(is_cut_short=True)
        raise


def _reported(runs: Ensemble, calls_below: int = 0) -> Ensemble:
    """Returns `runs`, with a warning if some replicas failed. Raises if all did."""
    if not (failed := runs.counts["failed"]):
        return runs
    first = runs.replicas[int(np.argmax(runs.status == "failed"))]
    message = f"{failed} of {len(runs)} replicas failed, the first at {first.name}: {first.error}"
    if failed < len(runs):
        warnings.warn(message, ReplicaWarning, stacklevel=3 + calls_below)
        return runs
    error = EnsembleError(message)
    error.partial_ensemble = runs
    if first.traceback:
        error.add_note(first.traceback)
    raise error
