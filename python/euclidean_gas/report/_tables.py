"""The report's static text. Every value is escaped here."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from itertools import islice

from .._figures import Runs
from .._model.config import GasConfig
from .._model.functions import SOURCE_KEY
from .._model.trace import Trace

MOST_FAILURES = 20
MOST_LETTERS = 2000


def _tag(name: str, value: object, attributes: str = "") -> str:
    text = str(value)
    cut = text if len(text) <= MOST_LETTERS else f"{text[:MOST_LETTERS]}…"
    return f"<{name}{attributes}>{escape(cut)}</{name}>"


def _definitions(name: str, entries: Iterable[tuple[str, object]], marked: Iterable[str]) -> str:
    marks = dict.fromkeys(marked, ' class="changed"')
    items = (
        f"<div{marks.get(key, '')}>{_tag('dt', key)}{_tag('dd', value)}</div>"
        for key, value in entries
    )
    return f'<dl id="{name}">{"".join(items)}</dl>'


def notes(texts: Iterable[str]) -> str:
    return "".join(_tag("p", text, ' class="note"') for text in texts)


def facts(source: Runs) -> str:
    """What was run, and how it ended."""
    entries: dict[str, object]
    if isinstance(source, Trace):
        functions = source.functions.items()
        entries = {name.replace("_", " "): about["text"] for name, about in functions if about}
        planned = "" if len(source) == len(source.planned) else f" of {len(source.planned):,}"
        entries |= {"status": source.status, "walkers": f"{source.n:,}"}
        entries |= {"steps": f"{len(source):,}{planned}", "seed": source.seed}
        if best := source.best:
            entries["lowest objective"] = f"{best.value:.6g} at step {best.step:,}"
    else:
        counts = ", ".join(
            f"{count:,} {status}" for status, count in source.counts.items() if count
        )
        entries = {"objective": source.objective, "replicas": counts}
        sizes = sorted({point.n for point in source.points})
        entries["walkers"] = " | ".join(f"{n:,}" for n in sizes)
        entries |= {"seeds": f"{len(source.seeds):,}", "steps": f"{source.steps:,}"}
    every = "" if source.every == 1 or source.record == "summary" else f", every {source.every:,}"
    entries |= {"recorded": source.record + every, "version": source.version}
    # The command line's own entry holds local paths, and a report is made to be passed on.
    metadata = [item for item in source.metadata.items() if item[0] != SOURCE_KEY]
    return _definitions("facts", [*entries.items(), *metadata], ())


def configuration(source: Runs) -> str:
    """Every field, with those marked that are not canonical or that a sweep varies."""
    config = source.config
    fields, canonical = config.to_dict(), GasConfig(config.d).to_dict()
    configs = [config] if isinstance(source, Trace) else [point.config for point in source.points]
    for name in fields:
        values = dict.fromkeys(getattr(each, name) for each in configs)
        fields[name] = " | ".join(map(str, values))
    changed = [name for name, text in fields.items() if text != str(canonical[name])]
    legend = ["Shaded fields differ from their canonical values."] if changed else []
    return notes(legend) + _definitions("fields", fields.items(), changed)


def replicas(points: list[tuple[str, Runs]]) -> str:
    """How the replicas of each sweep point ended, and the first failures."""
    ensembles = [(label, group) for label, group in points if not isinstance(group, Trace)]
    if not ensembles:
        return ""
    statuses = ("completed", "extinct", "failed", "unfinished")
    rows = ["".join(_tag("th", heading) for heading in ("", *statuses))]
    for label, group in ensembles:
        cells = (label or "all", *(group.counts.get(status, 0) for status in statuses))
        rows.append("".join(_tag("td", cell) for cell in cells))
    failures = (
        f"{replica.name} failed with {replica.error}"
        for _, group in ensembles
        for replica in group
        if replica.error
    )
    texts = list(islice(failures, MOST_FAILURES))
    if more := sum(1 for _ in failures):
        texts.append(f"{more:,} more failed.")
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        '<section id="replicas"><h2>Replicas</h2>'
        f'<div class="scroll"><table>{table}</table></div>{notes(texts)}</section>'
    )
