"""An ensemble as storage takes it and gives it back. ``docs/formats.md`` describes the files."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple, Self

from .. import storage
from .._run.batch import Batch
from . import _exports
from ._outline import Outline
from ._table import Table


class Stored(NamedTuple):
    """What one commit of a store holds."""

    reader: storage.Reader
    outline: Outline
    batches: list[Batch]

    @classmethod
    def read(cls, reader: storage.Reader) -> Self:
        return cls(reader, Outline.from_archive(reader.description), reader.batches())

    def table(self) -> Table:
        return Table.of(self.outline, self.batches, self.reader.path)


def grid_of(outline: Outline) -> storage.Grid:
    points_of_size = Counter(point.size for point in outline.points)
    names = _exports.array_names(outline)
    return storage.Grid(
        plan=outline.plan,
        labels=_exports.coordinates(outline.sweep, outline.seeds),
        coordinates=_exports.settings_along(outline, outline.sweep, outline.points),
        sizes={size: count * len(outline.seeds) for size, count in points_of_size.items()},
        observables={name: names[name] for name in outline.observables},
        attributes=_exports.attributes(outline.config, outline.points, outline.version),
        description=outline.to_archive(),
    )
