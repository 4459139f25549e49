"""What `run`, `resume` and `report` do. Each returns the result that is to be printed."""

from __future__ import annotations

import os
import shlex
import warnings
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from .._model.descriptions import SOURCE_KEY
from .._model.trace import Trace
from . import _closing as closing
from ._experiment import read_experiment
from ._functions import Functions
from ._tables import Mistake

if TYPE_CHECKING:
    from ..ensembles import Ensemble

_RESTART = 'To go on under other settings, run a file with start = "DIR" and another seed'


def run(arguments: Namespace) -> dict[str, Any]:
    experiment, store = read_experiment(arguments.file), arguments.store
    functions, plan = experiment.functions, experiment.plan
    options: dict[str, Any] = {"progress": arguments.progress}
    if store is not None:
        # Without a store, recorded states would only fill the memory.
        options |= {"record": plan.record, "every": plan.every, "store": store}
        options |= {"overwrite": arguments.overwrite, "metadata": {SOURCE_KEY: functions.source}}
    elif arguments.overwrite:
        raise Mistake("--overwrite needs --store DIR")
    if experiment.ensemble is not None:
        from ..ensembles import ensemble
        from ..storage import MismatchError

        options |= experiment.ensemble | experiment.start | {"steps": plan.last}
        options |= {"potential": functions.potential, "workers": arguments.workers}
        try:
            return _timed(
                lambda: ensemble(experiment.config, functions.objective, **options), store
            )
        except MismatchError as error:
            raise Mistake(f"{error.reason}. Choose another --store, or --overwrite it") from None
    swarm = experiment.swarm(arguments.workers)
    if (
        store is not None
        and not arguments.overwrite
        and (store / "zarr.json").exists()
        and not (store / "ensemble.json").exists()
    ):
        raise Mistake(
            f"{store} already holds a store; choose another --store, replace it with --overwrite, "
            f"or go on with it: {command_line('resume', store)}"
        )
    return _timed(lambda: swarm.run(plan.last, **options), store)


def resume(arguments: Namespace) -> dict[str, Any]:
    from .. import storage

    store = arguments.store
    stored = storage.load(store)
    # The library says so if the run has finished, and then needs no functions.
    options = {} if stored.finished else _functions(stored, arguments)
    options["progress"] = arguments.progress
    if isinstance(stored, Trace):
        work = partial(storage.resume, store, threads=arguments.workers, **options)
    else:
        from ..ensembles import resume_ensemble

        work = partial(resume_ensemble, store, workers=arguments.workers, **options)
    try:
        return _timed(work, store) | ({"seconds": None} if stored.finished else {})
    except storage.MismatchError as error:
        raise Mistake(f"{error.reason}. {_advice(stored)}") from None
    except TypeError as error:
        if "objective" in options:
            raise
        missing = str(error).rpartition(";")[0]
        raise Mistake(f"{missing}; name it in a file, and give --experiment FILE") from None


def _advice(stored: Trace | Ensemble) -> str:
    return _RESTART if isinstance(stored, Trace) else "Other settings need a run with a new --store"


def _functions(stored: Trace | Ensemble, arguments: Namespace) -> dict[str, Any]:
    """What to resume with. It is empty for a store that the command did not make."""
    if arguments.experiment is not None:
        experiment = read_experiment(arguments.experiment)
        functions, now = experiment.functions, experiment.config.to_dict()
        for name, was in stored.config.to_dict().items():
            if now[name] != was:
                raise Mistake(
                    f"{arguments.experiment}: [gas] {name} must be {was!r} as in "
                    f"{arguments.store}, got {now[name]!r}. {_advice(stored)}"
                )
    elif SOURCE_KEY in stored.metadata:
        try:
            functions = Functions.of(stored.metadata[SOURCE_KEY])
        except Mistake as error:
            advice = "If it has moved, give --experiment FILE"
            raise Mistake(f"{arguments.store}: {error}. {advice}") from None
    else:
        return {}
    return {"objective": functions.objective, "potential": functions.potential}


def report(arguments: Namespace) -> dict[str, Any]:
    from ..report import write_report
    from ..storage import load

    source, store = load(arguments.store), Path(os.path.abspath(arguments.store))
    beside = store.with_name(f"{store.name.removesuffix('.zarr')}-report.html")
    output = arguments.output or (
        beside if arguments.store.is_absolute() else os.path.relpath(beside)
    )
    try:
        write_report(source, output)
    except FileExistsError:
        raise
    except OSError as error:
        raise Mistake(f"{output} cannot be written: {error.strerror or error}") from None
    return {"status": "completed", "report": str(output), "store": str(arguments.store)}


def command_line(command: str, store: Path) -> str:
    """A command that the user can paste."""
    path = f"./{store}" if str(store).startswith("-") else str(store)
    return f"euclidean-gas {command} " + (f'"{path}"' if os.name == "nt" else shlex.quote(path))


def _timed(work: Callable[[], Trace | Ensemble], store: Path | None) -> dict[str, Any]:
    start = perf_counter()
    with warnings.catch_warnings():
        # The closing summary lists the failures.
        warnings.filterwarnings("ignore", r"\d+ of \d+ replicas failed")
        try:
            done = work()
        except RuntimeError as error:
            if not hasattr(error, "partial_ensemble"):
                raise
            done = error.partial_ensemble
    return _result(done, store, perf_counter() - start)


def _result(done: Trace | Ensemble, store: Path | None, seconds: float | None) -> dict[str, Any]:
    result = closing.of_trace(done) if isinstance(done, Trace) else closing.of_ensemble(done)
    return result | {"seconds": seconds, "store": store and str(store)}
