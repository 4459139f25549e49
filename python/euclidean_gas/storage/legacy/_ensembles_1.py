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
from functools import cached_property
from io import FileIO
from pathlib import Path

import numpy as np

from ..._model.config import GasConfig
from ..._model.functions import ROLES
from ..._model.schema import FIGURES
from ..._model.trace import Trace
from ..._run.batch import COMPLETED, EXTINCT, FAILED, UNFINISHED, Batch, Failure
from .._additions import Additions, group
from .._chunks import METADATA
from .._commits import HEADER, MANIFEST, MARK, Header, read_group
from .._errors import StoreError, damaged
from .._files import (
    LOCK,
    PRIVATE,
    Archive,
    Directory,
    Json,
    as_bytes,
    lock,
    read_archive,
    read_bytes,
)
from .._grid import Arrangement
from .._layout import batch_of
from .._reader import Reader
from ._runs import OldRun, first_header

_LOCK = f".lock/{LOCK}"
_ENDINGS = {"completed": COMPLETED, "extinct": EXTINCT}


class FirstEnsemble(Reader):
    def __init__(self, path: Path) -> None:
        self._manifest = _manifest(path)
        super().__init__(Header(path, "ensemble", {"id": ""}, format_version=1))

    @cached_property
    def description(self) -> Archive:
        manifest, points = self._manifest, []
        for point in manifest["points"]:
            about = {"labels": point["labels"], "config": point["config"], "n": point["walkers"]}
            points.append(about | {"functions": {r: point[r] for r in ROLES if r in point}})
        starts = read_archive(self.path, manifest["start"]) if manifest["start"] else {}
        return outline_archive(manifest, points, starts)

    @cached_property
    def arrangement(self) -> Arrangement:
        axes = {**self._manifest["sweep"], "seed": self._manifest["seeds"]}
        return Arrangement.plain({name: len(labels) for name, labels in axes.items()})

    def batches(self) -> list[Batch]:
        batches = []
        for replica, (point, seed, folder) in enumerate(_replicas(self._manifest)):
            size = point["walkers"], point["config"]["d"]
            failure = self._manifest["failures"].get(f"{_directory(point['labels'])}/{seed}")
            stored = _own_run(self.path / folder, point)
            if stored is None and not failure:
                continue
            run = None if stored is None else stored.trace
            status = FAILED if failure else UNFINISHED
            if run is not None:
                status = _ENDINGS.get(run.status, status)
            batch = replica_batch(replica, size, status, run)
            if status == FAILED:
                batch = replace(batch, failures={replica: Failure(**failure)})
            if stored is not None and len(stored.trace) and not stored.trace.finished:
                batch = replace(batch, snapshots={replica: stored.checkpoint.paused[0]})
            batches.append(batch)
        return batches


def outline_archive(about: Json, points: list[Json], starts: Archive) -> Archive:
    """Today's description of an ensemble of release 0.1.0. Each `config` is a dictionary."""
    same = ("config", "sweep", "seeds", "steps", "record", "every", "version", "metadata")
    outline = {name: about[name] for name in same}
    outline |= {"points": points, "observables": [], "laws": {}}
    outline["stream_version"] = about.get("stream_version", 1)
    arrays = {f"start_{name}": array for name, array in starts.items()}
    return arrays | {"outline": as_bytes(outline)}


def replica_batch(replica: int, size: tuple[int, int], status: int, run: Trace | None) -> Batch:
    """One stretch with all that a replica did. Its states stay where they are."""
    if run is None:
        return Batch.without_steps(size, np.array([replica]), np.zeros(1, np.int64), status)
    return replace(batch_of(run, replica, status), summary={k: run.summary[k] for k in FIGURES})


def _own_run(path: Path, point: Json) -> Reader | None:
    """A replica's run. Format 1 could give two points one folder, and then ran only one of them."""
    if not path.exists():
        return None
    header = _run_header(path)
    stored = Reader(header) if header.notes else OldRun(header)
    run = stored.trace
    is_own = run.config == GasConfig(**point["config"]) and run.n == point["walkers"]
    return stored if is_own else None


def _run_header(path: Path) -> Header:
    try:
        root = read_group(path, METADATA)
        trusted = read_group(path, HEADER) if (path / HEADER).exists() else root
        if trusted["attributes"]["format_version"] == 1:
            return first_header(path, root, trusted)
        # A later release may have resumed it as a run of its own.
        return Header.parse(path, trusted)
    except (KeyError, TypeError, AttributeError) as error:
        raise damaged(path, f"{METADATA} has a missing or wrong entry ({error})") from None


def locked(path: Path) -> FileIO:
    """Keeps out a writer of the release that made the store."""
    if not (path / _LOCK).exists():
        _manifest(path)  # another program's file may have the manifest's name
        (path / _LOCK).parent.mkdir(parents=True, exist_ok=True)
    return lock(path / _LOCK, path)


def root_arrays(path: Path) -> list[str]:
    """The arrays that format 1 wrote beside its manifest, if that can be read."""
    try:
        return list(_root_shapes(_manifest(path)))
    except (StoreError, OSError):
        return []


def remove_ensemble(directory: Directory, renewed: Collection[str]) -> None:
    """Removes the files that format 1 wrote, but for the metadata of the `renewed` arrays. The
    manifest goes last, so a kill delays this only."""
    path = directory.path
    try:
        manifest = _manifest(path)
    except StoreError:
        # The file is the user's own, or nothing says any more what belongs to it.
        return
    for _, _, folder in _replicas(manifest):
        with suppress(StoreError, OSError):
            _remove_run(directory, folder)
    for name, shape in _root_shapes(manifest).items():
        chunks = path / name / "c"
        for file in [file for file in chunks.rglob("*") if file.is_file()]:
            if _could_be_chunk(file.relative_to(chunks).parts, shape):
                directory.remove([file.relative_to(path).as_posix()])
        if name not in renewed:
            directory.remove([f"{name}/{METADATA}"])
    directory.remove(filter(None, [".outdated", _LOCK, manifest["start"], MANIFEST]))


def _remove_run(directory: Directory, folder: str) -> None:
    """What a user has added stays there, as a group."""
    header = _run_header(directory.path / folder)
    files = [*header.archives.values(), LOCK, f"{PRIVATE}/{METADATA}"]
    for array in header.arrays.values():
        files += [*array.row_keys(), f"{array.name}/{METADATA}"]
    # The files that make it a store go last.
    files.append(HEADER)
    users = Additions.read(header.path, header.arrays)
    own = {*header.attributes, *MARK, "contents", "checksum"}
    attributes = {name: value for name, value in users.attributes.items() if name not in own}
    if attributes or users.arrays or users.others:
        metadata = json.dumps(group(attributes, users.listed)).encode()
        directory.publish(f"{folder}/{METADATA}", metadata, durable=True)
    else:
        files.append(METADATA)
    directory.remove(f"{folder}/{file}" for file in files)


def _root_shapes(manifest: Json) -> dict[str, tuple[int, ...]]:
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


def _manifest(path: Path) -> Json:
    try:
        manifest: Json = json.loads(read_bytes(path / MANIFEST))
        stated = manifest.pop("checksum")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise damaged(path, f"{MANIFEST} cannot be read ({error!r})") from error
    if stated != _digest(json.dumps(manifest)):
        raise damaged(path, f"{MANIFEST} does not match its checksum")
    return manifest


def _replicas(manifest: Json) -> Iterator[tuple[Json, int, str]]:
    """Each replica's point, seed and folder."""
    for point in manifest["points"]:
        folder = "/".join(filter(None, ["replicas", _directory(point["labels"])]))
        yield from ((point, seed, f"{folder}/seed={seed}") for seed in manifest["seeds"])


def _directory(labels: Mapping[str, object]) -> str:
    plain = {k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in labels.items()}
    name = ",".join(f"{axis}={plain[axis]}" for axis in sorted(plain))
    safe = re.sub(r"[^a-z0-9_.+=,-]+|\.$", "_", name)[:80]
    return name if safe == name else f"{safe}-{_digest(name)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
