"""A run or an ensemble as one HTML page, which needs no network."""

from __future__ import annotations

import json
import math
import os
from html import escape
from importlib.resources import files
from itertools import islice
from pathlib import Path
from string import Template

from .._figures.colours import OUTSIDE, PALETTE
from .._figures.curves import Runs, groups
from .._model.functions import Valid, checked
from .._model.objective import Objective
from .._model.trace import Trace
from .._util.arrays import integer
from .._util.extras import require
from .._util.paths import expanded
from . import _tables
from ._curves import curves
from ._frames import viewer

__all__ = ["write_report"]


def write_report(
    source: Runs,
    output: str | os.PathLike[str],
    *,
    objective: Objective | None = None,
    valid: Valid | None = None,
    title: str | None = None,
    burn_in: int | None = None,
) -> Path:
    """Writes a page with the configuration, the curves and the recorded walkers.

    A large source is thinned, and the page says how. A stored one is read a frame at a time.

    Parameters
    ----------
    source
        A trace of any recording level, or an ensemble.
    output
        The file to write. An existing one is replaced only if it is named as HTML.
    objective, valid
        The function and the region to draw behind the walkers. Built-in ones are drawn by default.
    title
        The page's heading.
    burn_in
        If given, the page also has each figure's time average after so many steps.

    Returns
    -------
    The path of the file.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.DoubleWell(), n=50, seed=7)
    >>> eg.report.write_report(swarm.run(20, record="full"), "run.html").name
    'run.html'
    """
    plotly = require("plotly.offline", "plot")
    points = list(islice(groups(source), _tables.MOST_POINTS))
    path = expanded(output)
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise FileExistsError(f"{path} exists and is not an .html file, so it is never overwritten")
    for role, function in {"objective": objective, "valid": valid}.items():
        if function is not None:
            checked(role, function)
    if burn_in is not None:
        burn_in = integer("burn_in", burn_in, 0)
    shown = points[: len(PALETTE)]
    total = 1 if isinstance(source, Trace) else math.prod(source.shape[:-1])
    charts, curve_notes = curves(shown, total)
    runs, walker_notes = viewer(shown, objective, valid)
    colours = {"palette": PALETTE, "outside": OUTSIDE}
    data = json.dumps({**colours, "charts": charts, **runs}, allow_nan=False)
    kind = "run" if isinstance(source, Trace) else "ensemble"
    page = Template(_asset("page.html")).substitute(
        title=escape(f"Euclidean Gas {kind}" if title is None else title),
        facts=_tables.facts(source),
        replicas=_tables.replicas(source, points, total),
        averages="" if burn_in is None else _tables.averages(points, burn_in),
        configuration=_tables.configuration(source),
        curve_notes=_tables.notes(curve_notes),
        walker_notes=_tables.notes(walker_notes),
        # With no "<" in it, no string in the data can end its script element.
        data=data.replace("<", "\\u003c"),
        style=_asset("page.css"),
        script=_asset("page.js"),
        plotly=plotly.get_plotlyjs(),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")
    return path


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
