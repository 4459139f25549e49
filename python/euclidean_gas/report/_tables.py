"""The report's static text. Every value is escaped here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from .._figures import words
from .._figures.curves import Group, Runs
from .._model.config import GasConfig
from .._model.functions import SOURCE_KEY
from .._model.trace import Trace

MOST_FAILURES = 20
MOST_POINTS = 500
MOST_LETTERS = 2000


def _tag(name: str, value: object, attributes: str = "") -> str:
    text = str(value)
    cut = text if len(text) <= MOST_LETTERS else f"{text[:MOST_LETTERS]}…"
    return f"<{name}{attributes}>{escape(cut)}</{name}>"


def _definitions(name: str, entries: Iterable[tuple[str, object]], marked: Sequence[str]) -> str:
    items = []
    for key, value in entries:
        attributes = ' class="changed"' if key in marked else ""
        items.append(f"<div{attributes}>{_tag('dt', key)}{_tag('dd', value)}</div>")
    return f'<dl id="{name}">{"".join(items)}</dl>'


def notes(texts: Iterable[str]) -> str:
    return "".join(_tag("p", text, ' class="note"') for text in texts)


def facts(source: Runs) -> str:
    """What was run, and how it ended."""
    entries: dict[str, object] = dict(words.functions(source))
    if isinstance(source, Trace):
        planned = "" if len(source) == len(source.planned) else f" of {len(source.planned):,}"
        entries |= {"status": source.status, "walkers": f"{source.n:,}"}
        entries |= {"steps": f"{len(source):,}{planned}", "seed": source.seed}
        if best := source.best:
            entries["lowest objective"] = f"{best.value:.6g} at step {best.step:,}"
    else:
        entries["replicas"] = words.endings(source)
        sizes = sorted({point.n for point in source.points})
        entries["walkers"] = " | ".join(f"{n:,}" for n in sizes)
        entries |= {"seeds": f"{source.shape[-1]:,}", "steps": f"{source.steps:,}"}
    keeps = source.record != "summary" or len(source.observed) > 0
    every = f", every {source.every:,}" if keeps and source.every > 1 else ""
    entries |= {"recorded": source.record + every, "version": source.version}
    # The command line's own entry holds local paths, and a report is made to be passed on.
    metadata = [item for item in source.metadata.items() if item[0] != SOURCE_KEY]
    return _definitions("facts", [*entries.items(), *metadata], ())


def configuration(source: Runs) -> str:
    """Every field, with those marked that are not canonical, swept or scheduled."""
    points = [source] if isinstance(source, Trace) else source.points
    canonical = GasConfig(source.config.d).to_dict()
    fields = {}
    for name in canonical:
        values = dict.fromkeys(getattr(point.config, name) for point in points)
        fields[name] = " | ".join(map(str, values))
    for name, scheduled in source.schedule.items():
        if len(scheduled):
            fields[name] = (
                f"scheduled, {words.numbers(scheduled[0])} to {words.numbers(scheduled[-1])}"
            )
    changed = [name for name, text in fields.items() if text != str(canonical[name])]
    legend = ["Shaded fields differ from their canonical values."] if changed else []
    return notes(legend) + _definitions("fields", fields.items(), changed)


def replicas(source: Runs, points: list[Group], total: int) -> str:
    """How the replicas ended at the first of a sweep's `total` points, and the first failures."""
    if isinstance(source, Trace):
        return ""
    statuses = ("completed", "extinct", "failed", "unfinished")
    rows = []
    for label, group in points:
        assert not isinstance(group, Trace)
        rows.append([label or "all", *(f"{group.counts[status]:,}" for status in statuses)])
    texts = []
    if len(points) < total:
        texts.append(f"Thinned: the table shows the first {len(points):,} of {total:,} points.")
    texts += [
        f"{each.name} failed with {each.error}" for each in words.failures(source, MOST_FAILURES)
    ]
    if source.counts["failed"] > MOST_FAILURES:
        texts.append(f"{source.counts['failed'] - MOST_FAILURES:,} more failed.")
    return _section("replicas", "Replicas", statuses, rows, texts)


def averages(points: list[Group], burn_in: int) -> str:
    """The time averages, with a column for each of some `points`."""
    rows = words.time_average_rows([group for _, group in points], burn_in)
    if not rows:
        text = f"There are none, since no step was taken after the burn-in of {burn_in:,}."
        return _section("averages", "Time averages", [], [], [text])
    headings = [label or "mean" for label, _ in points]
    text = f"Each is a mean ± its standard error, after a burn-in of {burn_in:,} steps."
    return _section("averages", "Time averages", headings, rows, [text, words.NO_ERROR])


def _section(
    name: str, title: str, headings: Sequence[str], rows: list[list[str]], texts: list[str]
) -> str:
    """A table with notes below it. The first cell of a row names it, and has no heading."""
    table = _row("th", ["", *headings]) if rows else ""
    table += "".join(_row("td", row) for row in rows)
    return (
        f'<section id="{name}"><h2>{title}</h2>'
        f'<div class="scroll"><table>{table}</table></div>{notes(texts)}</section>'
    )


def _row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(_tag(tag, cell) for cell in cells)}</tr>"
