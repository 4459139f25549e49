"""Format 1 of an ensemble's store: a manifest, and a run's store for each replica.

It is read as it is. The first write commits all of it in today's format, and only then removes it.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np

from .._model.config import GasConfig
from .._model.functions import ROLES
from .._model.schema import FIGURES
from .._run.batch import COMPLETED, EXTINCT, FAILED, UNFINISHED, Batch, Failure
from ..storage._arrays import METADATA
from ..storage._errors import StoreError, damaged
from ..storage._files import LOCK, Directory, lock, read_archive
from ..storage._header import Header, remove_run
from ..storage._reading import open_trace
from ..storage._resuming import last_snapshot
from ._outline import Label, Outline, Point
from ._table import Table

_MANIFEST = "ensemble.json"
_LOCK = f".lock/{LOCK}"


def is_there(path: Path) -> bool:
    return (path / _MANIFEST).is_file()


def locked(path: Path) -> FileIO:
    """Keeps out a writer of the release that made the store."""
    if not (path / _LOCK).exists():
        _manifest(path)  # another program's file may have the manifest's name
        (path / _LOCK).parent.mkdir(parents=True, exist_ok=True)
    return lock(path / _LOCK, path)


def read(path: Path) -> Table:
    manifest = _manifest(path)
    points = (
        Point(
            p["labels"], GasConfig(**p["config"]), p["walkers"], {r: p[r] for r in ROLES if r in p}
        )
        for p in manifest["points"]
    )
    same = ("steps", "record", "every", "version", "stream_version", "metadata")
    outline = Outline(
        **{name: manifest[name] for name in same},
        config=GasConfig(**manifest["config"]),
        sweep={name: tuple(labels) for name, labels in manifest["sweep"].items()},
        points=tuple(points),
        seeds=tuple(manifest["seeds"]),
        starts=read_archive(path, manifest["start"]) if manifest["start"] else {},
        laws={},
        schedule={},
        observables=(),
    )
    table = Table(outline, path)
    for replica, (point, seed, folder) in enumerate(_replicas(manifest)):
        failure = manifest["failures"].get(f"{_directory(point['labels'])}/{seed}")
        own_point = outline.points[replica // len(outline.seeds)]
        number = np.array([replica])
        batch = Batch.without_steps(own_point.size, number, np.zeros(1, np.int64), UNFINISHED)
        if not (failure or (path / folder).exists()):
            continue
        if (path / folder).exists():
            _fill(batch, path / folder, own_point)
        if failure and batch.status[0] == UNFINISHED:
            batch.status[0] = FAILED
            batch = replace(batch, failures={replica: Failure(**failure)})
        table.add(batch)
    return table


def _fill(batch: Batch, path: Path, point: Point) -> None:
    """Makes a batch of one stretch hold the run that is stored at `path`."""
    run = open_trace(Header.read(path))
    if (run.config, run.n) != (point.config, point.n):
        # Format 1 could give two points one folder. This one's replica was never run.
        return
    if not run.finished and len(run):
        run, now = last_snapshot(path)
        vars(batch)["snapshots"] = {int(batch.replica[0]): now.for_engine()}
    recorded = run.recorded
    vars(batch)["last"] = np.array([len(run)])
    batch.best_step[0] = run.best.step if run.best else 0
    batch.status[0] = {"completed": COMPLETED, "extinct": EXTINCT}.get(run.status, UNFINISHED)
    if run.best is not None:
        batch.best_value[0], batch.best_x[0] = run.best.value, run.best.x
    vars(batch)["summary"] = {name: run.summary[name] for name in FIGURES}
    if run.record != "summary":
        vars(batch).update(
            kept_steps=run.steps,
            state_count=np.array([len(run.steps)]),
            walkers={name: recorded.states[name] for name in ("x", "v", "alive")},
            traces=list(recorded.step_traces.values()),
            trace_count=np.array([len(recorded.step_traces)]),
        )


def root_arrays(path: Path) -> list[str]:
    """The arrays that format 1 wrote beside its manifest, if that can be read."""
    try:
        return list(_root_shapes(_manifest(path)))
    except (StoreError, OSError):
        return []


def remove(directory: Directory, renewed: Collection[str]) -> None:
    """Removes the files that format 1 wrote, but for the metadata of the `renewed` arrays. The
    manifest goes last, so a kill delays this only."""
    path = directory.path
    if not is_there(path):
        return
    try:
        manifest = _manifest(path)
    except StoreError:
        # The file is the user's own, or nothing says any more what belongs to it.
        return
    for _, _, folder in _replicas(manifest):
        with suppress(StoreError, OSError):
            remove_run(directory, folder)
    for name, shape in _root_shapes(manifest).items():
        chunks = path / name / "c"
        for file in [file for file in chunks.rglob("*") if file.is_file()]:
            if _could_be_chunk(file.relative_to(chunks).parts, shape):
                directory.remove([file.relative_to(path).as_posix()])
        if name not in renewed:
            directory.remove([f"{name}/{METADATA}"])
    directory.remove(filter(None, [".outdated", _LOCK, manifest["start"], _MANIFEST]))


def _root_shapes(manifest: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    """The shape of each array that format 1 wrote beside its manifest."""
    axes = {**manifest["sweep"], "seed": manifest["seeds"]}
    replicas, steps = tuple(map(len, axes.values())), manifest["steps"]
    d = max(point["config"]["d"] for point in manifest["points"])
    shapes = {name: (*replicas, steps, *FIGURES[name].row_shape(0, d)) for name in FIGURES}
    coordinates = {name: (len(labels),) for name, labels in axes.items()}
    return shapes | coordinates | {"step": (steps,), "status": replicas}


def _could_be_chunk(index: tuple[str, ...], shape: tuple[int, ...]) -> bool:
    return len(index) == len(shape) and all(
        re.fullmatch("[0-9]+", k) and int(k) < size for k, size in zip(index, shape, strict=True)
    )


def _manifest(path: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((path / _MANIFEST).read_bytes())
        stated = manifest.pop("checksum")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise damaged(path, f"{_MANIFEST} cannot be read ({error!r})") from error
    if stated != _digest(json.dumps(manifest)):
        raise damaged(path, f"{_MANIFEST} does not match its checksum")
    return manifest


def _replicas(manifest: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], int, str]]:
    """Each replica's point, seed and folder."""
    for point in manifest["points"]:
        folder = "/".join(filter(None, ["replicas", _directory(point["labels"])]))
        yield from ((point, seed, f"{folder}/seed={seed}") for seed in manifest["seeds"])


def _directory(labels: Mapping[str, Label]) -> str:
    plain = {k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in labels.items()}
    name = ",".join(f"{axis}={plain[axis]}" for axis in sorted(plain))
    safe = re.sub(r"[^a-z0-9_.+=,-]+|\.$", "_", name)[:80]
    return name if safe == name else f"{safe}-{_digest(name)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
