"""Writes the rows of a run into its arrays."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any

from .._model.trace import Trace
from .._run.loop import Plan
from .._util.extras import require
from . import _layout as layout
from ._chunks import Grid, GrowingArray
from ._directory import METADATA, PRIVATE, SPARE, Batch, Directory, Location, locate
from ._header import encode


class Writer:
    """The growing arrays of a run."""

    def __init__(
        self, directory: Directory, identity: str, arrays: dict[str, GrowingArray]
    ) -> None:
        self.directory, self.arrays, self._identity = directory, arrays, identity

    @classmethod
    def create(cls, path: Location, overwrite: bool, run: Trace, plan: Plan) -> Writer:
        """An empty store, with chunks that suit `plan`."""
        require("google_crc32c", "store")
        directory = Directory.create(locate(path), overwrite)
        traced = plan.kept - 1
        most = {"summary_step": plan.last - plan.first, "step": plan.kept, "traced_step": traced}
        most["rotation"] = traced * run.n // 4
        arrays = {}
        for name, (dimensions, _) in layout.ARRAYS[run.record].items():
            shape = layout.row_shape(name, run.n, run.config.d)
            arrays[name] = GrowingArray(directory, Grid.fitting(name, most[dimensions[0]], shape))
        return cls(directory, os.urandom(8).hex(), arrays)

    def put(self, pieces: Iterable[layout.Rows], **starts: int) -> None:
        """Writes pieces one after another, from each dimension's start or else from 0."""
        ends: dict[str, int] = {}
        for name, rows in pieces:
            array = self.arrays[name]
            start = ends.get(name, starts.get(array.dimension, 0))
            array.put(start, rows)
            ends[name] = start + len(rows)

    def stage(self, run: Trace, checkpoint: Mapping[str, Any] | None, first: bool) -> Batch:
        """The files that commit all rows so far."""
        arrays = {name: array.stage() for name, array in self.arrays.items()}
        if first:
            # As an empty group, the directory is no stranger to readers that list the store.
            self.directory.write(f"{PRIVATE}/{METADATA}", b'{"zarr_format":3,"node_type":"group"}')
        header = encode(run, self._identity, checkpoint, arrays)
        for name in (SPARE, METADATA):
            self.directory.write(name, header)
        return self.directory.take_batch()


def save(trace: Trace, path: Location, overwrite: bool) -> None:
    if trace._source is not None and trace._source.header.path == locate(path):
        raise FileExistsError(f"this trace is read from {path}, so it cannot be saved there")
    first = trace.planned.start
    plan = Plan(first, first + len(trace), trace.record, trace.every)
    writer = Writer.create(path, overwrite, trace, plan)
    with closing(writer.directory):
        writer.put(layout.trace_rows(trace))
        writer.directory.commit(writer.stage(trace, None, first=True))
