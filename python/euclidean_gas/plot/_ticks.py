"""Readable ticks for an axis of a sweep whose labels are text."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._figures.words import shortened
from ._canvas import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: A setting and its value, in the label that a dictionary of settings gets.
_SETTING = re.compile(r"([\w.]+)=(.*?)(?:, (?=[\w.]+=)|$)")
#: In units of the font's size: about the width of a letter, and the room that a line needs.
_LETTER, _LINE = 0.65, 1.4
_POINTS_AN_INCH = 72


def tick_labels(axis: str, labels: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """The title of an axis, and its ticks.

    If all labels have the same settings, the title names those, and a tick stacks their values.
    """
    settings = [dict(_SETTING.findall(label)) if _SETTING.match(label) else {} for label in labels]
    names = list(settings[0])
    if names and all(list(own) == names for own in settings):
        axis = f"{axis}: {', '.join(names)}"
        lines = [list(own.values()) for own in settings]
    else:
        lines = [[label] for label in labels]
    for digits in (3, 6, 17):
        ticks = tuple("\n".join(shortened(line, digits) for line in own) for own in lines)
        if len(set(ticks)) == len(ticks):
            break
    return axis, ticks


def label_ticks(ax: Axes, ticks: Sequence[str]) -> None:
    """Labels the whole numbers from 0 on. Ticks that would overlap are turned, and then thinned."""
    size = float(ax.get_xticklabels()[0].get_fontsize()) if ax.get_xticklabels() else 10.0
    width = ax.bbox.width / ax.figure.dpi * _POINTS_AN_INCH
    room = width / (len(ticks) + 1) / size
    lines = [tick.split("\n") for tick in ticks]
    is_turned = _LETTER * max(len(line) for own in lines for line in own) > room
    stride = math.ceil(_LINE * max(map(len, lines)) / room) if is_turned else 1
    places = range(0, len(ticks), stride)
    ax.set_xticks(places, [literal(ticks[k]) for k in places], rotation=90 if is_turned else 0)
