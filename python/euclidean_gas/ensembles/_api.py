"""The function that runs an ensemble."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import storage
from .._model.config import GasConfig
from .._model.functions import Fitness, Force, Valid
from .._model.objective import Objective
from .._model.trace import Level
from .._resuming import Watch
from .._run.plan import Observable, Plan, checked_metadata
from .._run.start import Law
from .._util.arrays import flag
from .._util.progress import Progress, Show
from ._design import Design
from ._dispatch import Dispatcher, Where
from ._memory import MemoryWatch
from ._results import Ensemble
from ._reuse import kept_metadata, require_same_streams, stored_design, take_over
from ._store import Stored, grid_of
from ._table import Table
from ._verify import all_functions, require_same_functions

#: The fields of an outline that say which release ran its replicas.
_RELEASE = ("version", "stream_version")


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
        with Dispatcher(design, where) as dispatcher:
            return _reported(_run(Table(design.outline), dispatcher, progress, watch, None))
    with storage.Store(storage.locate(store), "ensemble") as opened:
        if overwrite or not opened.is_taken:
            return _reported(_run_anew(design, opened, where, progress, watch))
        stored = Stored.read(storage.open_reader(opened.path))
        stored.reader.require_chunks()
        given = None if metadata is None else design.outline.metadata
        outline = replace(design.outline, metadata=kept_metadata(stored.outline.metadata, given))
        job = _Reuse(stored, verify, where, progress)
        return _reported(job.go_on(replace(design, outline=outline), opened, watch))


class EnsembleJob:
    """`euclidean_gas.resume` for the store of an ensemble."""

    def __init__(
        self,
        reader: storage.Reader,
        given: Mapping[str, Any],
        observe: Mapping[str, Observable] | None,
        laws: Mapping[str, Law | None],
        together: bool,
        verify: bool,
        where: Where,
        progress: Show,
    ) -> None:
        self.reader, stored = reader, Stored.read(reader)
        self._table = stored.table()
        self._reuse = _Reuse(stored, verify, where, progress)
        self._design = partial(stored_design, stored.outline, given, observe, laws, together)
        self._has_functions = bool(given or observe or any(laws.values()))

    @property
    def ending(self) -> str | None:
        return f"all {len(self._table.outline):,} replicas" if self._table.finished.all() else None

    def confirm(self) -> Ensemble:
        if self._has_functions:
            self._reuse.confirm(self._design())
        return Ensemble(self._table)

    def go_on(self, store: storage.Store) -> Ensemble:
        design = self._design()
        runs = self._reuse.go_on(design, store, MemoryWatch(design, stored=True))
        return _reported(runs, calls_below=2)


@dataclass(frozen=True)
class _Reuse:
    """Builds on the replicas that a store holds."""

    stored: Stored
    verify: bool
    where: Where
    progress: Show

    def confirm(self, design: Design) -> None:
        design, batches, _ = take_over(self.stored, design)
        with Dispatcher(design, self.where) as dispatcher:
            self._checked(Table.of(design.outline, batches), design, dispatcher)

    def go_on(self, asked: Design, store: storage.Store, memory: MemoryWatch) -> Ensemble:
        stored = self.stored
        taken = take_over(stored, asked)
        design, outline = taken.design, taken.design.outline
        table = Table.of(outline, taken.batches, store.path)
        changes = not (table.finished.all() and outline.is_arranged_as(stored.outline))
        if changes:
            require_same_streams(stored)
        with Dispatcher(design, self.where) as dispatcher:
            watch = self._checked(table, design, dispatcher)
            if reused := np.count_nonzero(table.finished):
                message = f"{store.path}: reused {reused:,} of {len(outline):,} replicas"
                print(message, file=sys.stderr)
            store.tidy()
            if not changes:
                if not (all_functions(design) and self._lacks(watch)):
                    return Ensemble(stored.table())
                # Only the fingerprint is new, and the replicas stay those of their release.
                same = {name: getattr(stored.outline, name) for name in _RELEASE}
                outline = replace(outline, **same)
                table = Table.of(outline, taken.batches, store.path)
            if not stored.reader.is_current:
                storage.migrate(store, stored.reader, stored.batches, grid_of(stored.outline))
                stored = Stored.read(storage.open_reader(store.path))
                taken = take_over(stored, asked)
                table = Table.of(outline, taken.batches, store.path)
            earlier = stored.reader, taken.batches
            arrangement = taken.arrangement(stored)
            recorder = storage.GridRecorder(store, grid_of(outline), arrangement, watch, earlier)
            return _run(table, dispatcher, self.progress, memory, recorder)

    def _checked(self, table: Table, design: Design, dispatcher: Dispatcher) -> Watch:
        if not self.verify:
            return Watch(all_functions(design))
        reader, streams = self.stored.reader, self.stored.outline.stream_version
        fingerprint = reader.checkpoint.fingerprint
        return require_same_functions(table, design, dispatcher, fingerprint, streams, reader.path)

    def _lacks(self, watch: Watch) -> bool:
        """Whether the store has no fingerprint yet, or has been told to take edited functions."""
        stored = self.stored.reader.checkpoint.fingerprint
        return stored is None or (not self.verify and watch.differs_from(stored))


def _run_anew(
    design: Design, store: storage.Store, where: Where, progress: Show, memory: MemoryWatch
) -> Ensemble:
    outline, watch = design.outline, Watch(all_functions(design))
    arrangement = storage.Arrangement.plain(outline.lengths)
    recorder = storage.GridRecorder(store, grid_of(outline), arrangement, watch)
    with Dispatcher(design, where) as dispatcher:
        return _run(Table(outline, store.path), dispatcher, progress, memory, recorder)


def _run(
    table: Table,
    dispatcher: Dispatcher,
    progress: Show,
    memory: MemoryWatch,
    recorder: storage.GridRecorder | None,
) -> Ensemble:
    """Runs the replicas that are not finished. An exception gets what was done until then."""
    steps, earlier = table.outline.steps, len(table.batches)

    def report() -> None:
        if recorder is not None:
            recorder.keep_up()
        memory.check(table)
        bar.reach(table.steps_done)

    def results(*, is_cut_short: bool) -> Ensemble:
        table.catch_up()
        if recorder is None:
            return Ensemble(table)
        added = recorder.finish(table.batches[earlier:], is_cut_short=is_cut_short)
        if added is None:
            return Ensemble(storage.read(recorder.path, Stored.read).table())
        table.batches[earlier:], table.pass_on = added, Table.keep_whole
        return Ensemble(table)

    try:
        with Progress(len(table.outline) * steps, progress) as bar:
            if recorder is not None:
                table.pass_on = recorder.add
                # A replica that has begun, but has no checkpoint, starts over.
                begun = np.flatnonzero(~table.finished & table.has_begun)
                table.start_over(np.setdiff1d(begun, list(table.paused)))
                recorder.keep_up()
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
