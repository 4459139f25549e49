"""Readable ticks for an axis of a sweep whose labels are text."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._figures.curves import shortened
from ._canvas import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: A number that a setting was given, in the label that a dictionary of settings gets.
_SETTING = re.compile(r"([\w.]+)=(-?(?:\d+\.?\d*(?:e[-+]\d+)?|inf))")
#: In units of the font's size: about the width of a letter, and the room that a line needs.
_LETTER, _LINE = 0.65, 1.4
_POINTS_AN_INCH = 72


def tick_labels(axis: str, labels: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """The title of an axis, and its ticks. If all labels give numbers to the same settings, the
    title names those, and each tick has just the numbers, one above the other."""
    parts = [[_SETTING.fullmatch(part) for part in label.split(", ")] for label in labels]
    settings = [[(part[1], part[2]) for part in own if part] for own in parts if all(own)]
    names = {tuple(name for name, _ in own) for own in settings}
    if len(settings) == len(labels) and len(names) == 1:
        for digits in (3, 6, 17):
            ticks = tuple("\n".join(f"{float(v):.{digits}g}" for _, v in own) for own in settings)
            if len(set(ticks)) == len(ticks):
                return f"{axis}: {', '.join(*names)}", ticks
    return axis, tuple(map(shortened, labels))


def label_ticks(ax: Axes, ticks: Sequence[str]) -> None:
    """Labels the whole numbers from 0 on. Ticks that would overlap are turned, and then thinned."""
    size = float(ax.get_xticklabels()[0].get_fontsize()) if ax.get_xticklabels() else 10.0
    width = ax.bbox.width / ax.figure.dpi * _POINTS_AN_INCH
    room = width / (len(ticks) + 1) / size
    lines = [tick.split("\n") for tick in ticks]
    is_turned = _LETTER * max(len(line) for own in lines for line in own) > room
    stride = math.ceil(_LINE * max(map(len, lines)) / room) if is_turned else 1
    places = range(0, len(ticks), stride)
    ax.set_xticks(places, [literal(ticks[k]) for k in places], rotation=90 * is_turned)
