"""The closing summary of a run: its figures, and their text and JSON forms."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._figures.time_averages import NO_ERROR, number, time_averages, with_errors
from .._model.config import GasConfig
from .._model.trace import Trace
from ._terminal import literal

if TYPE_CHECKING:
    from ..ensembles import Ensemble

#: The figures of the last step that the text shows, and what it calls them.
_SHOWN = {
    "output_alive": "alive",
    "input_mean_objective": "mean objective",
    "output_position_variance": "position variance",
    "output_kinetic_energy": "kinetic energy",
}
_FAILURES_SHOWN = 5


def of_trace(trace: Trace, burn_in: int | None) -> dict[str, Any]:
    last = {name: column[-1] for name, column in trace.summary.items()} if len(trace) else None
    potential = trace.functions["potential"]
    return {
        "status": trace.status,
        "steps": len(trace),
        "walkers": trace.n,
        "seed": trace.seed,
        "objective": trace.functions["objective"]["text"],
        "potential": potential and potential["text"],
        "config": trace.config,
        "best": trace.best and trace.best._asdict(),
        "last_step": last,
        "observed": {name: values[-1] for name, values in trace.observed.items()},
        **_over_time(trace, burn_in),
        "version": trace.version,
    }


def of_ensemble(runs: Ensemble, burn_in: int | None) -> dict[str, Any]:
    counts = runs.counts
    failures = [
        {"labels": r.labels, "seed": r.seed, "error": r.error, "traceback": r.traceback}
        for r in map(runs.replicas.__getitem__, np.flatnonzero(runs.status == "failed").tolist())
    ]
    return {
        "status": "interrupted" if counts["unfinished"] else "failed" if failures else "completed",
        "steps": runs.steps,
        "replicas": len(runs),
        "counts": counts,
        "seeds": runs.seeds,
        "sweep": runs.sweep,
        "objective": runs.objective,
        "config": runs.config,
        "points": [
            _of_point(labels, group) | _over_time(group, burn_in) for labels, group in runs.groups()
        ],
        "failures": failures,
        "version": runs.version,
    }


def _of_point(labels: dict[str, Any], runs: Ensemble) -> dict[str, Any]:
    def last_of(names: Iterable[str]) -> dict[str, Any]:
        means = {name: runs.mean(name)._asdict() for name in names}
        return {name: {k: a[-1] for k, a in mean.items()} for name, mean in means.items()}

    figures = sorted(runs.summary.keys() - {"step"}) if len(runs.summary["step"]) else []
    return {
        "labels": labels,
        "counts": runs.counts,
        "best_value": np.fmin.reduce(runs.best_values, axis=None),
        "last_step": last_of(figures) or None,
        "observed": last_of(runs.observed),
    }


def _over_time(source: Trace | Ensemble, burn_in: int | None) -> dict[str, Any]:
    if burn_in is None:
        return {}
    averages = time_averages(source, burn_in).items()
    fields = {name: average._asdict() | {"count": average.count} for name, average in averages}
    return {"burn_in": burn_in, "time_averages": fields}


def as_json(result: dict[str, Any]) -> str:
    """Strict JSON: NaN is null, and an infinity is the string that TOML has for it."""

    def plain(value: Any) -> Any:
        if isinstance(value, GasConfig):
            value = value.to_dict()
        elif isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, dict):
            return {key: plain(entry) for key, entry in value.items()}
        if isinstance(value, list | tuple):
            return [plain(entry) for entry in value]
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        return value

    return json.dumps(plain(result), indent=2)


def as_text(result: dict[str, Any]) -> str:
    if "report" in result:
        return literal(result["report"])
    gas = repr(result["config"]).removeprefix("GasConfig(").removesuffix(")")
    about = [["objective", result["objective"]], ["gas", gas]]
    if result.get("potential"):
        about.insert(1, ["potential", result["potential"]])
    store = ["store", result["store"] or "none; --store DIR keeps the run"]
    seconds = f" in {result['seconds']:.2f} s" if result["seconds"] is not None else ""
    if "points" in result:
        counts = ", ".join(f"{n:,} {status}" for status, n in result["counts"].items() if n)
        title = f"{_many(result['replicas'], 'replica')} of {_many(result['steps'], 'step')}"
        about.append(["seeds", _seeds(result["seeds"])])
        parts = [f"{title}{seconds}: {counts}", _table([*about, store]), *_ensemble_parts(result)]
    else:
        verb = {"completed": "Completed", "extinct": "Died out after"}
        title = (
            f"{verb.get(result['status'], 'Interrupted after')} {_many(result['steps'], 'step')}"
        )
        title += f" of {_many(result['walkers'], 'walker')}{seconds}"
        parts = [title, _table([*about, ["seed", str(result["seed"])], store])]
        parts += _trace_parts(result)
    points = result.get("points", [result])
    if "time_averages" in points[0]:
        parts.append(_time_average_part(points))
    return "\n\n".join(parts)


def _time_average_part(points: list[dict[str, Any]]) -> str:
    """A row for each figure, and a column for each point of a sweep."""
    title = f"Time averages after {_many(points[0]['burn_in'], 'step')}, as mean ± standard error"
    columns = [point["time_averages"] for point in points]
    if not any(columns):
        return f"{title}\n  None: the run ended before that"
    axes = points[0].get("labels", ())
    rows = [[axis, *(str(point["labels"][axis]) for point in points)] for axis in axes]
    for name in max(columns, key=len):
        rows.append([name, *(_with_error(own[name]) if name in own else "-" for own in columns)])
    errors = (average["stderr"] for own in columns for average in own.values())
    note = "" if all(np.isfinite(error).all() for error in errors) else f"\n{NO_ERROR}"
    return f"{title}\n{_table(rows)}{note}"


def _trace_parts(result: dict[str, Any]) -> list[str]:
    best, last = result["best"], result["last_step"]
    if not (best and last):
        return []
    found = f"Best value {best['value']:.6g} at ({_numbers(best['x'])}), in step {best['step']:,}"
    rows = [[words, number(last[name])] for name, words in _SHOWN.items()]
    rows += [[name, _numbers(values)] for name, values in result["observed"].items()]
    return [found, f"The last step\n{_table(rows)}"]


def _ensemble_parts(result: dict[str, Any]) -> list[str]:
    statuses = [
        status for status in ("extinct", "failed", "unfinished") if result["counts"][status]
    ]
    names = list(_SHOWN)[:3]
    numbers = [
        k for k, mean in result["points"][0]["observed"].items() if not np.ndim(mean["value"])
    ]
    rows = [
        [*result["sweep"], *statuses, *(_SHOWN[name] for name in names), *numbers, "best value"]
    ]
    for point in result["points"]:
        last = point["last_step"] or {}
        rows.append(
            [
                *map(str, point["labels"].values()),
                *(f"{point['counts'][status]:,}" for status in statuses),
                *(_with_error(last[name]) if last else "-" for name in names),
                *(_with_error(point["observed"][name]) for name in numbers),
                number(point["best_value"]),
            ]
        )
    table = "The last step as mean ± standard error over seeds, and the best of all steps\n"
    table += _table(rows)
    if "extinct" in statuses:
        table += "\nAn extinct replica counts as 0 alive. The other means are over the survivors."
    if "failed" in statuses:
        table += "\nThe means leave out the replicas that failed."
    parts = [table]
    if failures := result["failures"]:
        from ..ensembles._outline import in_words

        shown = failures[:_FAILURES_SHOWN]
        rows = [[in_words(f["labels"] | {"seed": f["seed"]}), f["error"]] for f in shown]
        if more := len(failures) - len(shown):
            rows.append(["...", f"and {more:,} more, which --json lists"])
        parts.append(f"Failed\n{_table(rows)}")
    return parts


def _table(rows: Sequence[Sequence[str]]) -> str:
    rows = [[literal(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _seeds(seeds: Sequence[int]) -> str:
    if len(seeds) > 2 and list(seeds) == list(range(seeds[0], seeds[0] + len(seeds))):
        return f"{seeds[0]} to {seeds[-1]}"
    return ", ".join(map(str, seeds[:8])) + (f", ... ({len(seeds):,})" if len(seeds) > 8 else "")


def _numbers(values: Any) -> str:
    flat = np.ravel(values)
    return ", ".join([*map(number, flat[:4]), *["..."] * (len(flat) > 4)])


def _with_error(average: dict[str, Any]) -> str:
    return with_errors(average["value"], average["stderr"])
