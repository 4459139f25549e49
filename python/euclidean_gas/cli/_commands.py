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

from .._model.functions import SOURCE_KEY
from .._model.trace import Trace
from . import _closing as closing
from ._experiment import read_experiment
from ._functions import Code, resolve
from ._tables import Mistake

if TYPE_CHECKING:
    from ..ensembles import Ensemble
    from ..storage import MismatchError

_RESTART = 'To go on under other settings, run a file with start = "DIR" and another seed'


def run(arguments: Namespace) -> dict[str, Any]:
    experiment, store = read_experiment(arguments.file), arguments.store
    plan = experiment.plan
    _check_burn_in(arguments, plan.last)
    options: dict[str, Any] = {"progress": arguments.progress, "every": plan.every}
    options |= {"schedule": plan.schedule, "observe": plan.observe}
    if store is not None:
        # Without a store, recorded states would only fill the memory.
        options |= {"record": plan.record, "store": store, "overwrite": arguments.overwrite}
        options["metadata"] = {SOURCE_KEY: experiment.code.source}
    elif arguments.overwrite:
        raise Mistake("--overwrite needs --store DIR")
    if experiment.ensemble is None:
        swarm = experiment.swarm(_threads(arguments))
        try:
            return _timed(partial(swarm.run, plan.last, **options), arguments)
        except FileExistsError as error:
            from ..storage import StoreExistsError

            if not isinstance(error, StoreExistsError):
                raise
            raise Mistake(
                f"{store} already holds a store; choose another --store, replace it with "
                f"--overwrite, or go on with it: {command_line('resume', store)}"
            ) from None
    from ..ensembles import ensemble
    from ..storage import MismatchError

    options |= experiment.ensemble | experiment.start | experiment.functions | _where(arguments)
    try:
        work = partial(ensemble, experiment.config, steps=plan.last, verify=arguments.verify)
        return _timed_ensemble(partial(work, **options), arguments)
    except MismatchError as error:
        raise _refusal(error, "Choose another --store, or --overwrite it") from None


def resume(arguments: Namespace) -> dict[str, Any]:
    from .._loading import load, resume
    from ..storage import MismatchError, MissingFunctionError

    store = arguments.store
    stored = load(store)
    _check_burn_in(arguments, _planned_steps(stored))
    is_run = isinstance(stored, Trace)
    # The library says so if the run has finished, and then needs no functions.
    options = {} if stored.finished else _stored_code(stored, arguments)
    options |= {"progress": arguments.progress, "verify": arguments.verify}
    if is_run:
        # A run has drawn its start already.
        options |= {"threads": _threads(arguments), "x": None}
    work = partial(resume, store, **options, **({} if is_run else _where(arguments)))
    try:
        result = (_timed if is_run else _timed_ensemble)(work, arguments)
    except MismatchError as error:
        raise _refusal(error, _advice(stored)) from None
    except MissingFunctionError as error:
        raise Mistake(
            f"{store} was run with the {error.role} {error.text}, which a store cannot hold; name "
            "it in a file, and give --experiment FILE"
        ) from None
    return result | ({"seconds": None} if stored.finished else {})


def _planned_steps(stored: Trace | Ensemble) -> int:
    return len(stored.planned) if isinstance(stored, Trace) else stored.steps


def _check_burn_in(arguments: Namespace, steps: int) -> None:
    if arguments.burn_in is not None and arguments.burn_in >= steps:
        raise Mistake(f"--burn-in must be below the run's {steps} steps, got {arguments.burn_in}")


def _threads(arguments: Namespace) -> int | None:
    if arguments.executor is not None:
        raise Mistake("--executor needs an ensemble, and this is a single run")
    return None if arguments.workers == -1 else arguments.workers


def _where(arguments: Namespace) -> dict[str, Any]:
    from concurrent.futures import Executor

    name, executor = arguments.executor, None
    if name is not None:
        executor = resolve("--executor", name, [os.getcwd()])
        executor = executor() if callable(executor) else executor
        if not isinstance(executor, Executor):
            raise Mistake(f"--executor {name} must be or return an Executor, got {executor!r}")
    return {"workers": arguments.workers, "executor": executor}


def _refusal(error: MismatchError, advice: str) -> Mistake:
    way_on = [f"{error.unless}, give --no-verify"] if error.unless else []
    return Mistake(". ".join([error.reason, *way_on, advice]))


def _advice(stored: Trace | Ensemble) -> str:
    return _RESTART if isinstance(stored, Trace) else "Other settings need a run with a new --store"


def _stored_code(stored: Trace | Ensemble, arguments: Namespace) -> dict[str, Any]:
    """What to resume with. It is empty for a store that the command did not make."""
    from .._resuming import other_fields

    if arguments.experiment is not None:
        experiment = read_experiment(arguments.experiment)
        for name, was, now in other_fields(stored.config, experiment.config):
            raise Mistake(
                f"{arguments.experiment}: [gas] {name} must be {was!r} as in {arguments.store}, "
                f"got {now!r}. {_advice(stored)}"
            )
        return _to_resume(stored, experiment.code)
    if SOURCE_KEY not in stored.metadata:
        return {}
    try:
        return _to_resume(stored, Code.of(stored.metadata[SOURCE_KEY]))
    except Mistake as error:
        advice = "If it has moved, give --experiment FILE"
        raise Mistake(f"{arguments.store}: {error}. {advice}") from None


def _to_resume(stored: Trace | Ensemble, code: Code) -> dict[str, Any]:
    if isinstance(stored, Trace):
        return dict(code.arguments)
    # The store rebuilds a function whose arguments are swept, at each point.
    swept = {setting.partition(".")[0] for setting in stored.swept}
    given = {name: value for name, value in code.arguments.items() if name not in swept}
    return given | {"together": code.together}


def report(arguments: Namespace) -> dict[str, Any]:
    from .._loading import load
    from ..report import write_report

    source, store = load(arguments.store), Path(os.path.abspath(arguments.store))
    _check_burn_in(arguments, _planned_steps(source))
    beside = store.with_name(f"{store.name.removesuffix('.zarr')}-report.html")
    output = arguments.output or (
        beside if arguments.store.is_absolute() else os.path.relpath(beside)
    )
    try:
        write_report(source, output, burn_in=arguments.burn_in)
    except FileExistsError:
        raise
    except OSError as error:
        raise Mistake(f"{output} cannot be written: {error.strerror or error}") from None
    return {"status": "completed", "report": str(output), "store": str(arguments.store)}


def command_line(command: str, store: Path) -> str:
    """A command that the user can paste."""
    path = f"./{store}" if str(store).startswith("-") else str(store)
    return f"euclidean-gas {command} " + (f'"{path}"' if os.name == "nt" else shlex.quote(path))


def _timed(work: Callable[[], Trace | Ensemble], arguments: Namespace) -> dict[str, Any]:
    store, burn_in = arguments.store, arguments.burn_in
    start = perf_counter()
    done = work()
    seconds = perf_counter() - start
    if isinstance(done, Trace):
        result = closing.of_trace(done, burn_in)
    else:
        result = closing.of_ensemble(done, burn_in)
    return result | {"seconds": seconds, "store": store and str(store)}


def _timed_ensemble(work: Callable[[], Trace | Ensemble], arguments: Namespace) -> dict[str, Any]:
    """Failed replicas are no error here, since the closing summary lists them."""
    from ..ensembles import EnsembleError, ReplicaWarning

    def whatever_fails() -> Trace | Ensemble:
        with warnings.catch_warnings(action="ignore", category=ReplicaWarning):
            try:
                return work()
            except EnsembleError as error:
                return error.partial_ensemble

    return _timed(whatever_fails, arguments)
