"""The closing summary of a run or an ensemble, as text and as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._figures import words
from .._figures.words import counted, failures, number, numbers, with_error
from .._model.config import DEFAULTS
from .._model.schema import FIGURES
from .._model.trace import Trace
from ._arguments import Arguments
from ._terminal import literal

if TYPE_CHECKING:
    from ..ensembles import Ensemble

#: The figures of the last step that the text shows, and what it calls them.
_OF_ENSEMBLE = {
    "output_alive": "alive",
    "input_mean_objective": "mean objective",
    "output_position_variance": "position variance",
}
_OF_RUN = _OF_ENSEMBLE | {"output_kinetic_energy": "kinetic energy"}
_VERBS = {"completed": "Completed", "extinct": "Died out after"}
_MOST_FAILURES = 5
_MOST_SEEDS = 8


def summary(done: Trace | Ensemble, seconds: float | None, arguments: Arguments) -> str:
    """What to print. `seconds` is None if there was nothing to run."""
    burn_in, store = arguments.burn_in, arguments.store and str(arguments.store)
    if arguments.json:
        own = _run_json(done, burn_in) if isinstance(done, Trace) else _ensemble_json(done, burn_in)
        return as_json(own | {"version": done.version, "seconds": seconds, "store": store})
    about = words.functions(done) | {"gas": _gas(done)}
    took = "" if seconds is None else f" in {seconds:.2f} s"
    if isinstance(done, Trace):
        verb = _VERBS.get(done.status, "Interrupted after")
        title = f"{verb} {counted(len(done), 'step')} of {counted(done.n, 'walker')}{took}"
        about["seed"] = str(done.seed)
        results = _run_text(done)
    else:
        title = f"{counted(len(done), 'replica')} of {counted(done.steps, 'step')}{took}"
        title += f": {words.endings(done)}"
        about["seeds"] = _seeds(done.seeds)
        results = [_last_step_text(done), *_failure_text(done)]
    about["store"] = store or "none; --store DIR keeps the run"
    parts = [title, _table(about.items()), *results]
    if burn_in is not None:
        parts.append(_time_average_text(done, burn_in))
    return "\n\n".join(parts)


def status(runs: Ensemble) -> str:
    if runs.counts["unfinished"]:
        return "interrupted"
    return "failed" if runs.counts["failed"] else "completed"


def as_json(result: dict[str, object]) -> str:
    """Strict JSON: NaN is null, and an infinity is the string that TOML has for it."""
    return json.dumps(_plain(result), indent=2)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _run_json(trace: Trace, burn_in: int | None) -> dict[str, object]:
    last = {name: column[-1] for name, column in trace.summary.items()} if len(trace) else None
    potential = trace.functions["potential"]
    return {
        "status": trace.status,
        "steps": len(trace),
        "walkers": trace.n,
        "seed": trace.seed,
        "objective": trace.functions["objective"]["text"],
        "potential": potential and potential["text"],
        "config": trace.config.to_dict(),
        "best": trace.best and trace.best._asdict(),
        "last_step": last,
        "observed": {name: values[-1] for name, values in trace.observed.items()},
        **_time_average_json(trace, burn_in),
    }


def _ensemble_json(runs: Ensemble, burn_in: int | None) -> dict[str, object]:
    points = [
        {
            "labels": labels,
            "counts": point.counts,
            "best_value": _best_value(point),
            "last_step": _last_means(point, sorted(FIGURES)) or None,
            "observed": _last_means(point, point.observed),
            **_time_average_json(point, burn_in),
        }
        for labels, point in runs.groups()
    ]
    return {
        "status": status(runs),
        "steps": runs.steps,
        "replicas": len(runs),
        "counts": runs.counts,
        "seeds": runs.seeds,
        "sweep": runs.sweep,
        "objective": runs.objective,
        "config": runs.config.to_dict(),
        "points": points,
        "failures": [
            {key: getattr(replica, key) for key in ("labels", "seed", "error", "traceback")}
            for replica in failures(runs)
        ],
    }


def _best_value(point: Ensemble) -> float:
    return float(np.fmin.reduce(point.best_values, axis=None))


def _last_means(point: Ensemble, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The fields of each name's mean over seeds, in the last step if there is one."""
    means = {}
    for name in names:
        mean = point.mean(name)
        if len(mean.value):
            means[name] = {field: values[-1] for field, values in mean._asdict().items()}
    return means


def _time_average_json(source: Trace | Ensemble, burn_in: int | None) -> dict[str, object]:
    if burn_in is None:
        return {}
    averages = words.time_averages(source, burn_in).items()
    fields = {name: average._asdict() | {"count": average.count} for name, average in averages}
    return {"burn_in": burn_in, "time_averages": fields}


def _run_text(trace: Trace) -> list[str]:
    best = trace.best
    if best is None or not len(trace):
        return []
    found = f"Best value {best.value:.6g} at ({numbers(best.x)}), in step {best.step:,}"
    last = [[text, number(trace.summary[name][-1])] for name, text in _OF_RUN.items()]
    last += [[name, numbers(values[-1])] for name, values in trace.observed.items()]
    return [found, f"The last step\n{_table(last)}"]


def _failure_text(runs: Ensemble) -> list[str]:
    rows = [[replica.name, str(replica.error)] for replica in failures(runs, _MOST_FAILURES)]
    if more := runs.counts["failed"] - len(rows):
        rows.append(["...", f"and {more:,} more, which --json lists"])
    return [f"Failed\n{_table(rows)}"] if rows else []


def _last_step_text(runs: Ensemble) -> str:
    """A row for each point of the sweep. Observables that are arrays are left out."""
    statuses = [name for name in ("extinct", "failed", "unfinished") if runs.counts[name]]
    titles = _OF_ENSEMBLE | {name: name for name in runs.observed}
    points = list(runs.groups())
    means = [_last_means(point, titles) for _, point in points]
    arrays = {name for own in means for name, mean in own.items() if np.ndim(mean["value"])}
    names = [name for name in titles if name not in arrays]
    rows = [[*runs.sweep, *statuses, *(titles[name] for name in names), "best value"]]
    for (labels, point), own in zip(points, means, strict=True):
        row = [str(label) for label in labels.values()]
        row += [f"{point.counts[name]:,}" for name in statuses]
        for name in names:
            row.append(with_error(own[name]["value"], own[name]["stderr"]) if name in own else "-")
        rows.append([*row, number(_best_value(point))])
    text = "The last step as mean ± standard error over seeds, and the best of all steps\n"
    text += _table(rows)
    if "extinct" in statuses:
        text += "\nAn extinct replica counts as 0 alive. The other means are over the survivors."
    if "failed" in statuses:
        text += "\nThe means leave out the replicas that failed."
    return text


def _time_average_text(done: Trace | Ensemble, burn_in: int) -> str:
    """A column for each point of a sweep, under its labels."""
    title = f"Time averages after {counted(burn_in, 'step')}, as mean ± standard error"
    points = [] if isinstance(done, Trace) else list(done.groups())
    rows = words.time_average_rows([point for _, point in points] or [done], burn_in)
    if not rows:
        return f"{title}\n  None: the run ended before that"
    axes = () if isinstance(done, Trace) else done.sweep
    heads = [[axis, *(str(labels[axis]) for labels, _ in points)] for axis in axes]
    return f"{title}\n{_table(heads + rows)}\n{words.NO_ERROR}"


def _table(rows: Iterable[Sequence[str]]) -> str:
    rows = [[literal(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _gas(done: Trace | Ensemble) -> str:
    """d, h and the fields that are not canonical, unless a sweep gives them other values."""
    swept = () if isinstance(done, Trace) else done.swept
    return ", ".join(
        f"{name}={value!r}"
        for name, value in done.config.to_dict().items()
        if name not in swept and (name in ("d", "h") or value != DEFAULTS[name])
    )


def _seeds(seeds: Sequence[int]) -> str:
    if len(seeds) > 2 and list(seeds) == list(range(seeds[0], seeds[0] + len(seeds))):
        return f"{seeds[0]} to {seeds[-1]}"
    first = ", ".join(map(str, seeds[:_MOST_SEEDS]))
    return f"{first}, ... ({len(seeds):,})" if len(seeds) > _MOST_SEEDS else first
