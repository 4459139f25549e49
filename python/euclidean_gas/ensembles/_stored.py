"""An ensemble on disk: a manifest, an ordinary store for each replica, and all summaries."""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any
from zipfile import BadZipFile

import numpy as np

from .. import _core, storage
from .._model.config import GasConfig
from .._model.objective import as_objective
from .._run.loop import Plan
from .._util.arrays import Floats
from .._util.extras import require
from ..storage import BusyError, MismatchError, StoreError
from ..storage._directory import METADATA, Directory, Location, locate
from ..storage._errors import damaged
from ._design import ROLES, Design, Label, Point, describe, per_seed, start_of
from ._replica import Outcome, Replica
from ._results import Ensemble

FORMAT = 1
MANIFEST = "ensemble.json"
_LOCK = ".lock"
#: It is there while the summaries may lag behind the replicas.
_OUTDATED = ".outdated"
#: What a kill before the first manifest may leave.
_LEFTOVER = re.compile(r"\.lock|\.removed|\.ensemble-draft|start-[0-9a-f]{16}\.npz")
#: The stored replicas of each point on whose checkpoints a Python function is tried.
_REPLICAS_CHECKED = 4
_SECONDS_BETWEEN_SUMMARIES = 2.0


@contextmanager
def writing(location: Location) -> Iterator[Path]:
    """Takes a directory that is new, empty or an ensemble's, and keeps other writers out."""
    for module in ("zarr", "xarray"):
        require(module, "store")
    path = locate(location)
    free = not path.exists() or (path.is_dir() and all(map(_LEFTOVER.fullmatch, os.listdir(path))))
    if not (free or (path / MANIFEST).is_file()):
        raise FileExistsError(
            f"{path} exists and is not a stored ensemble, so it is never overwritten; "
            "give a new path or an empty directory"
        )
    if not (free or (path / _LOCK).exists()):
        EnsembleStore.open(path)  # another program's file may have the manifest's name
    try:
        lock = Directory(path / _LOCK)
    except BusyError:
        raise BusyError(f"another run is writing to {path}; wait for it, or stop it") from None
    with closing(lock):
        yield path


class EnsembleMismatchError(MismatchError):
    """An ensemble has no one state to go on from, so the advice differs from a run's."""

    def __str__(self) -> str:
        return f"{self.reason}. Give another store, or replace this one with overwrite=True"


class EnsembleStore:
    """The directory of an ensemble. The manifest says what it is to hold."""

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path, self.manifest, self._due = path, manifest, 0.0

    @classmethod
    def open(cls, path: Location) -> EnsembleStore:
        path = locate(path)
        text = (path / MANIFEST).read_bytes()
        with _undamaged(path):
            manifest = json.loads(text)
            newer = manifest["format"] > FORMAT
        if newer:
            raise StoreError(
                f"{path} has ensemble format {manifest['format']}, but this release reads up to "
                f"{FORMAT}; upgrade euclidean-gas"
            )
        if manifest.pop("checksum", None) != _checksum(manifest):
            raise damaged(path, f"{MANIFEST} does not match its checksum")
        return cls(path, manifest)

    @classmethod
    def prepare(cls, path: Path, design: Design, overwrite: bool, metadata: Any) -> EnsembleStore:
        """Makes a store, or takes one whose replicas all belong to `design`. It needs `writing`."""
        starts = _packed(design.starts)
        store = cls(path, _manifest(design, starts, metadata))
        if overwrite:
            (path / METADATA).unlink(missing_ok=True)
            store._remove([*path.glob("replicas")])
        elif (path / MANIFEST).is_file():
            stored = cls.open(path)
            stored.require_part_of(design)
            store.manifest["failures"] = stored.manifest["failures"]
            if ([*design.sweep.items()], design.seeds) != ([*stored.sweep.items()], stored.seeds):
                store.outdate_summaries()
            if metadata is None:
                store.manifest["metadata"] = stored.manifest["metadata"]
        if design.starts:
            _replace(path / store.manifest["start"], starts)
        store._commit()
        unused = set(path.glob("start-*.npz")) - {path / str(store.manifest["start"])}
        store._remove(file for file in unused if _LEFTOVER.fullmatch(file.name))
        return store

    def _commit(self) -> None:
        checked = self.manifest | {"checksum": _checksum(self.manifest)}
        _replace(self.path / MANIFEST, json.dumps(checked, indent=1).encode())

    def _remove(self, entries: Iterable[Path]) -> None:
        """Each entry goes by one rename, so that a kill leaves no half of one."""
        trash = self.path / ".removed"
        shutil.rmtree(trash, ignore_errors=True)
        trash.mkdir()
        for entry in entries:
            entry.rename(trash / entry.name)
        shutil.rmtree(trash)

    @property
    def sweep(self) -> dict[str, tuple[Label, ...]]:
        return {name: tuple(labels) for name, labels in self.manifest["sweep"].items()}

    @property
    def seeds(self) -> tuple[int, ...]:
        return tuple(self.manifest["seeds"])

    def replica_path(self, labels: Mapping[str, Label], seed: int) -> Path:
        return self.path / "replicas" / _directory(labels) / f"seed={seed}"

    def outcome(self, labels: Mapping[str, Label], seed: int) -> Outcome:
        """What is stored of a replica."""
        path = self.replica_path(labels, seed)
        outcome = Outcome.of(storage.load(path) if path.exists() else None)
        failure = self.manifest["failures"].get(f"{_directory(labels)}/{seed}")
        if failure and outcome.status == "unfinished":
            return Outcome("failed", **failure, trace=outcome.trace)
        return outcome

    def load(self) -> Ensemble:
        m, replicas = self.manifest, []
        for point in m["points"]:
            labels, config, n = point["labels"], GasConfig(**point["config"]), point["walkers"]
            for seed in self.seeds:
                outcome = self.outcome(labels, seed)
                replicas.append(Replica(labels, seed, config, n, **vars(outcome)))
        objective = " or ".join(dict.fromkeys(point["objective"]["text"] for point in m["points"]))
        about = {name: m[name] for name in ("steps", "record", "every", "version", "metadata")}
        config = GasConfig(**m["config"])
        return Ensemble(
            config, objective, self.sweep, self.seeds, **about, replicas=tuple(replicas)
        )

    def design(self, given: Mapping[str, Any], needed: bool) -> Design:
        """The stored design, with the `given` functions in place of those that no store holds."""
        m, points = self.manifest, []
        for point in m["points"]:
            functions = {
                role: self._function(role, point[role], given[role], needed) for role in ROLES
            }
            n = None if "x" in self.starts else point["walkers"]
            points.append(Point(point["labels"], GasConfig(**point["config"]), n, **functions))
        plan, config = Plan(0, m["steps"], m["record"], m["every"]), GasConfig(**m["config"])
        return Design(config, self.sweep, tuple(points), self.seeds, self.starts, plan)

    def _function(self, role: str, description: Any, given: Any, needed: bool) -> Any:
        rebuilt = None if description is None else storage.rebuild(description)
        swept = any(point[role] != description for point in self.manifest["points"])
        if given is not None and not (swept and (rebuilt or description is None)):
            return given if role == "extra_force" else as_objective(role, given)
        if needed and rebuilt is None and description is not None:
            raise TypeError(
                f"{self.path} was run with the {role} {description['text']}, which a store cannot "
                f"hold; give {role}=, or call eg.ensemble again with the same store"
            )
        return rebuilt

    @cached_property
    def starts(self) -> dict[str, Floats]:
        if self.manifest["start"] is None:
            return {}
        with _undamaged(self.path), np.load(self.path / self.manifest["start"]) as arrays:
            return dict(arrays)

    def require_part_of(self, design: Design) -> None:
        """Seeds and values may be added to a stored ensemble. Nothing else may change."""
        if reason := next(self._differences(design), None):
            raise EnsembleMismatchError(f"{self.path} holds another ensemble: {reason}")
        self.require_functions(design)

    def require_functions(self, design: Design) -> None:
        for point in design.points:
            paths = (self.replica_path(point.labels, seed) for seed in self.manifest["seeds"])
            for path in islice(filter(Path.exists, paths), _REPLICAS_CHECKED):
                try:
                    storage.check(path, **point.functions)
                except MismatchError as error:
                    raise EnsembleMismatchError(error.reason) from None

    def _differences(self, design: Design) -> Iterator[str]:
        m, plan = self.manifest, design.plan
        if (streams := m["stream_version"]) != _core.STREAM_VERSION:
            yield f"its random streams have version {streams}, not {_core.STREAM_VERSION}"
        for name, value in {"steps": plan.last, "record": plan.record, "every": plan.every}.items():
            if m[name] != value:
                yield f"its {name} is {m[name]!r}, not {value!r}"
        if {*m["sweep"]} != {*design.sweep}:
            yield f"it sweeps {[*m['sweep']]}, not {[*design.sweep]}"
        points = {_directory(point.labels): point for point in design.points}
        for stored in m["points"]:
            if (point := points.get(_directory(stored["labels"]))) is None:
                yield f"it also has {describe(stored['labels'])}; to add values, list the old too"
                continue
            was = GasConfig(**stored["config"]).to_dict() | {"n": stored["walkers"]}
            now = point.config.to_dict() | {"n": point.walkers(start_of(design.starts, 0))}
            yield from (f"its {k} is {was[k]!r}, not {now[k]!r}" for k in now if was[k] != now[k])
            for role in ROLES[1:]:
                if (stored[role] is None) != (point.functions[role] is None):
                    yield f"it has {'no' if stored[role] is None else 'its own'} {role}"
        positions = {seed: k for k, seed in enumerate(design.seeds)}
        for k, seed in enumerate(m["seeds"]):
            if seed not in positions:
                yield f"it also has seed {seed}; to add seeds, list the stored ones too"
            elif k == 0 or per_seed(self.starts) or per_seed(design.starts):
                old, new = start_of(self.starts, k), start_of(design.starts, positions[seed])
                if {*old} != {*new} or not all(np.array_equal(old[a], new[a]) for a in old):
                    yield f"its seed {seed} has another start"

    @property
    def has_summaries(self) -> bool:
        """Whether the directory is a Zarr group of all that its replicas hold."""
        return (self.path / METADATA).exists() and not (self.path / _OUTDATED).exists()

    def outdate_summaries(self) -> None:
        (self.path / _OUTDATED).touch()

    def note_failures(self, replicas: Iterable[Replica]) -> None:
        self.manifest["failures"] = {
            f"{_directory(r.labels)}/{r.seed}": {"error": r.error, "traceback": r.traceback}
            for r in replicas
            if r.error
        }
        self._commit()

    def refresh_summaries(self) -> None:
        """Keeps them recent in case of a kill, for at most a twentieth of the time."""
        if (start := monotonic()) >= self._due:
            # Trouble that lasts is raised by the final write, and must not end a replica.
            with suppress(OSError, StoreError):
                self.write_summaries(self.load(), final=False)
            self._due = monotonic() + max(_SECONDS_BETWEEN_SUMMARIES, 20 * (monotonic() - start))

    def write_summaries(self, runs: Ensemble, *, final: bool) -> None:
        """Makes the directory a Zarr group. Arrays that users have added stay on disk."""
        draft = self.path / ".summaries"
        with warnings.catch_warnings():
            # The group lists its arrays, so that readers do not look into the other entries.
            warnings.filterwarnings("ignore", "Consolidated metadata")
            runs.to_xarray().to_zarr(draft, mode="w", zarr_format=3, consolidated=True)
        (self.path / METADATA).unlink(missing_ok=True)
        stale = (self.path / entry.name for entry in draft.iterdir())
        self._remove([array for array in stale if (array / METADATA).exists()])
        # The group's own file goes last.
        for entry in sorted(draft.iterdir(), key=Path.is_file):
            entry.rename(self.path / entry.name)
        draft.rmdir()
        if final:
            (self.path / _OUTDATED).unlink(missing_ok=True)


def _manifest(design: Design, starts: bytes, metadata: Any) -> dict[str, Any]:
    def entry(point: Point) -> dict[str, Any]:
        walkers = point.walkers(start_of(design.starts, 0))
        about = {"labels": point.labels, "config": point.config.to_dict(), "walkers": walkers}
        functions = point.functions.items()
        return about | {role: None if f is None else storage.describe(f) for role, f in functions}

    return {
        "format": FORMAT,
        "version": _core.__version__,
        "stream_version": _core.STREAM_VERSION,
        "config": design.config.to_dict(),
        "steps": design.plan.last,
        "record": design.plan.record,
        "every": design.plan.every,
        "seeds": design.seeds,
        "sweep": design.sweep,
        "start": f"start-{_digest(starts)}.npz" if design.starts else None,
        "points": [entry(point) for point in design.points],
        "metadata": metadata or {},
        "failures": {},
    }


def _directory(labels: Mapping[str, Label]) -> str:
    """A point's name on any file system, whatever else the sweep holds."""
    plain = {k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in labels.items()}
    name = ",".join(f"{axis}={plain[axis]}" for axis in sorted(plain))
    safe = re.sub(r"[^a-z0-9_.+=,-]+|\.$", "_", name)[:80]
    return name if safe == name else f"{safe}-{_digest(name.encode())}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _checksum(manifest: Mapping[str, Any]) -> str:
    return _digest(json.dumps(manifest).encode())


def _packed(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(".ensemble-draft")
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def _undamaged(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, KeyError, EOFError, BadZipFile) as error:
        raise damaged(path, error) from error
