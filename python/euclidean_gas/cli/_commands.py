"""What `run`, `resume` and `report` do."""

from __future__ import annotations

import os
import shlex
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from .._figures.words import failures
from .._model.functions import SOURCE_KEY
from .._model.trace import Trace
from . import _closing as closing
from ._arguments import Arguments
from ._experiment import read_experiment
from ._functions import Code, resolve
from ._tables import Mistake
from ._terminal import literal, print_error

if TYPE_CHECKING:
    from ..ensembles import Ensemble

OTHER_SETTINGS = (
    'Other settings need a new --store. A single run can go on there, with start = "DIR" and '
    "another seed"
)


class Result(NamedTuple):
    """What a command has to print, and whether it is to end as a failure."""

    text: str
    has_failed: bool = False


def run(arguments: Arguments) -> Result:
    experiment = read_experiment(arguments.file)
    plan = experiment.plan
    _check_burn_in(arguments, plan.last)
    options: dict[str, Any] = {"steps": plan.last, "every": plan.every}
    options |= {"schedule": plan.schedule, "observe": plan.observe, "progress": arguments.progress}
    if arguments.store is not None:
        # Without a store, recorded states would only fill the memory.
        options |= {"record": plan.record, "store": arguments.store}
        options |= {"overwrite": arguments.overwrite}
        options |= {"metadata": {SOURCE_KEY: experiment.code.source}}
    elif arguments.overwrite:
        raise Mistake("--overwrite needs --store DIR")
    if not experiment.is_ensemble:
        swarm = experiment.swarm(_threads(arguments))
        return _summarized(partial(swarm.run, **options), arguments)
    from ..ensembles import ensemble

    options |= experiment.start | experiment.functions | _workers(arguments)
    options |= {"seeds": experiment.seeds, "sweep": experiment.sweep}
    options |= {"together": experiment.code.together, "verify": arguments.verify}
    return _summarized(partial(_whatever_fails, ensemble, experiment.config, **options), arguments)


def resume(arguments: Arguments) -> Result:
    from .._loading import resume

    store, stored = _stored(arguments)
    # The library says so if the run has finished, and then needs no functions.
    options = {} if stored.finished else _stored_functions(stored, arguments)
    options |= {"progress": arguments.progress, "verify": arguments.verify}
    if isinstance(stored, Trace):
        # A run has drawn its start already.
        options.pop("x", None)
        work = partial(resume, store, threads=_threads(arguments), **options)
    else:
        work = partial(_whatever_fails, resume, store, **_workers(arguments), **options)
    return _summarized(work, arguments, is_timed=not stored.finished)


def report(arguments: Arguments) -> Result:
    from ..report import write_report

    store, stored = _stored(arguments)
    output = arguments.output or _page_beside(store)
    try:
        write_report(stored, output, burn_in=arguments.burn_in)
    except FileExistsError:
        raise
    except OSError as error:
        raise Mistake(f"{output} cannot be written: {error.strerror or error}") from None
    if not arguments.json:
        return Result(literal(str(output)))
    return Result(
        closing.as_json({"status": "completed", "report": str(output), "store": str(store)})
    )


def resume_command(store: Path) -> str:
    """A line that the user can paste."""
    path = f"./{store}" if str(store).startswith("-") else str(store)
    quoted = f'"{path}"' if os.name == "nt" else shlex.quote(path)
    return f"euclidean-gas resume {quoted}"


def _stored(arguments: Arguments) -> tuple[Path, Trace | Ensemble]:
    from .._loading import load

    assert arguments.store is not None
    stored = load(arguments.store)
    _check_burn_in(arguments, len(stored.planned) if isinstance(stored, Trace) else stored.steps)
    return arguments.store, stored


def _page_beside(store: Path) -> Path:
    # A store given as "." has a name only in its absolute path.
    absolute = Path(os.path.abspath(store))
    page = absolute.with_name(f"{absolute.name.removesuffix('.zarr')}-report.html")
    return page if store.is_absolute() else Path(os.path.relpath(page))


def _check_burn_in(arguments: Arguments, steps: int) -> None:
    if arguments.burn_in is not None and arguments.burn_in >= steps:
        raise Mistake(f"--burn-in must be below the run's {steps} steps, got {arguments.burn_in}")


def _threads(arguments: Arguments) -> int | None:
    if arguments.executor is not None:
        raise Mistake("--executor needs an ensemble, and this is a single run")
    return None if arguments.workers == -1 else arguments.workers


def _workers(arguments: Arguments) -> dict[str, Any]:
    from concurrent.futures import Executor

    name, executor = arguments.executor, None
    if name is not None:
        found = resolve("--executor", name, [os.getcwd()])
        executor = found() if callable(found) else found
        if not isinstance(executor, Executor):
            raise Mistake(f"--executor {name} must be or return an Executor, got {executor!r}")
    return {"workers": arguments.workers, "executor": executor}


def _stored_functions(stored: Trace | Ensemble, arguments: Arguments) -> dict[str, Any]:
    """What to resume with. It is empty for a store that the command did not make."""
    from .._resuming import other_fields

    if arguments.experiment is not None:
        experiment = read_experiment(arguments.experiment)
        for name, was, now in other_fields(stored.config, experiment.config):
            raise Mistake(
                f"{arguments.experiment}: [gas] {name} must be {was!r} as in {arguments.store}, "
                f"got {now!r}. {OTHER_SETTINGS}"
            )
        code = experiment.code
    elif SOURCE_KEY in stored.metadata:
        try:
            code = Code.of(stored.metadata[SOURCE_KEY])
        except Mistake as error:
            advice = "If it has moved, give --experiment FILE"
            raise Mistake(f"{arguments.store}: {error}. {advice}") from None
    else:
        return {}
    if isinstance(stored, Trace):
        return dict(code.arguments)
    # The store rebuilds a function whose arguments are swept, at each point.
    swept = {setting.partition(".")[0] for setting in stored.swept}
    given = {name: value for name, value in code.arguments.items() if name not in swept}
    return given | {"together": code.together}


def _summarized(
    work: Callable[[], Trace | Ensemble], arguments: Arguments, *, is_timed: bool = True
) -> Result:
    start = perf_counter()
    done = work()
    seconds = perf_counter() - start if is_timed else None
    text = closing.summary(done, seconds, arguments)
    if isinstance(done, Trace):
        return Result(text)
    for first in failures(done, most=1):
        print_error(first.traceback or "")
    return Result(text, has_failed=closing.status(done) == "failed")


def _whatever_fails(
    run_ensemble: Callable[..., Trace | Ensemble], *given: object, **options: object
) -> Trace | Ensemble:
    """Failed replicas are no error here, since the closing summary lists them."""
    from ..ensembles import EnsembleError, ReplicaWarning

    with warnings.catch_warnings(action="ignore", category=ReplicaWarning):
        try:
            return run_ensemble(*given, **options)
        except EnsembleError as error:
            return error.partial_ensemble
