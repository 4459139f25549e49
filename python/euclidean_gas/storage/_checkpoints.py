"""What replicas need to go on, and to know their functions again, as plain arrays for archives."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from hashlib import sha256
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._model.state import Best, Frame, Snapshot, State
from .._run.batch import COMPLETED, EXTINCT, Batch, Evidence, Failure
from .._run.plan import Plan
from .._util.arrays import Floats
from ._files import Archive, as_bytes

_STATE = [part.name for part in fields(State)]
_FRAME = [part.name for part in fields(Frame)]
#: It stands for the best point of a swarm that has none yet.
_NO_STEP = 0


class StoredStep(NamedTuple):
    """A step that can be taken again, and the `digest` of the state that it led to."""

    evidence: Evidence
    after: bytes

    def to_archive(self) -> Archive:
        before = self.evidence.before
        arrays = {f"before_{name}": array for name, array in _walker_arrays(before).items()}
        return arrays | {
            "before_step": np.array(before.steps_taken),
            "step_reward": self.evidence.reward,
            "step_fitness": self.evidence.fitness,
            "after_digest": np.frombuffer(self.after, np.uint8),
        }

    @classmethod
    def from_archive(cls, arrays: Archive) -> Self | None:
        if "before_step" not in arrays:
            return None
        before = unpack_snapshot(arrays, "before_", int(arrays["before_step"]))
        evidence = Evidence(before, arrays["step_reward"], arrays["step_fitness"])
        return cls(evidence, arrays["after_digest"].tobytes())


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The part of a commit that the next one replaces. Its mappings are by replica."""

    paused: Mapping[int, _core.Snapshot] = field(default_factory=dict)
    failures: Mapping[int, Failure] = field(default_factory=dict)
    #: The observables of a last state that will give way when its replica goes on.
    broken_off: Mapping[int, Mapping[str, Floats]] = field(default_factory=dict)
    #: That of the user's functions, as plain data.
    fingerprint: object = None
    #: A single run's last step.
    last_step: StoredStep | None = None

    def to_archive(self) -> Archive:
        """Swarms of one shape are stacked, and so are values of one observable and shape."""
        swarms = [(replica, _swarm_arrays(now)) for replica, now in self.paused.items()]
        values = [
            (replica, {f"value_{name}": value for name, value in observed.items()})
            for replica, observed in self.broken_off.items()
        ]
        arrays, titles = _stacked([*swarms, *values])
        # Many replicas may fail alike, so each message is kept once.
        messages = {failure: k for k, failure in enumerate(dict.fromkeys(self.failures.values()))}
        failed = [(replica, messages[failure]) for replica, failure in self.failures.items()]
        notes = {"stacks": titles, "messages": list(messages), "fingerprint": self.fingerprint}
        arrays |= {"notes": as_bytes(notes), "failures": np.array(failed, np.int64)}
        return arrays | (self.last_step.to_archive() if self.last_step else {})

    @classmethod
    def from_archive(cls, arrays: Archive) -> Self:
        notes = json.loads(arrays["notes"].tobytes())
        paused, broken_off = {}, {}
        for replica, own in _unstacked(arrays, notes["stacks"]):
            if "steps_taken" in own:
                paused[replica] = _swarm_of(own)
            else:
                broken_off[replica] = {k.removeprefix("value_"): v for k, v in own.items()}
        messages = [Failure(*message) for message in notes["messages"]]
        failures = {replica: messages[k] for replica, k in arrays["failures"].tolist()}
        last_step = StoredStep.from_archive(arrays)
        return cls(paused, failures, broken_off, notes["fingerprint"], last_step)


def broken_off_rows(batch: Batch, plan: Plan) -> dict[int, int]:
    """By replica, the row of a last kept state that will give way when the replica goes on."""
    can_go_on = (batch.status != COMPLETED) & (batch.status != EXTINCT)
    stretches = np.flatnonzero(can_go_on & (batch.state_count > 0))
    rows = batch.state_starts[stretches] + batch.state_count[stretches] - 1
    gives_way = ~plan.is_kept(batch.kept_steps[rows]) | batch.unobserved[stretches]
    replicas = batch.replica[stretches[gives_way]]
    return dict(zip(replicas.tolist(), rows[gives_way].tolist(), strict=True))


def unpack_snapshot(
    arrays: Archive, prefix: str, steps_taken: int, best: Best | None = None
) -> Snapshot:
    """The walkers and their history, from the arrays whose names begin with `prefix`."""
    history: list[Frame] = []
    while f"{prefix}x_{len(history) + 1}" in arrays:
        history.append(Frame(*(arrays[f"{prefix}{name}_{len(history) + 1}"] for name in _FRAME)))
    state = State(*(arrays[prefix + name] for name in _STATE))
    return Snapshot(state, steps_taken, best, tuple(history))


def digest(state: State) -> bytes:
    hashed = sha256()
    for name in _STATE:
        hashed.update(getattr(state, name).data)
    return hashed.digest()


def _walker_arrays(now: Snapshot) -> Archive:
    arrays = {name: getattr(now.state, name) for name in _STATE}
    for age, frame in enumerate(now.history, 1):
        arrays |= {f"{name}_{age}": getattr(frame, name) for name in _FRAME}
    return arrays


def _swarm_arrays(paused: _core.Snapshot) -> Archive:
    now = Snapshot.from_engine(paused)
    best = now.best or Best(now.state.x[0], np.nan, _NO_STEP)
    return _walker_arrays(now) | {
        "steps_taken": np.array([now.steps_taken, best.step]),
        "best": np.append(best.value, best.x),
    }


def _swarm_of(arrays: Archive) -> _core.Snapshot:
    steps_taken, best_step = arrays["steps_taken"].tolist()
    best = Best(arrays["best"][1:], float(arrays["best"][0]), best_step)
    known_best = None if best_step == _NO_STEP else best
    return unpack_snapshot(arrays, "", steps_taken, known_best).for_engine()


def _stacked(records: Sequence[tuple[int, Archive]]) -> tuple[Archive, list[list[str]]]:
    """Stack S has the arrays ``S_replica``, ``S_0``, ``S_1`` and so on. Also returns the titles."""
    alike = defaultdict(list)
    for replica, own in records:
        shapes = tuple((name, array.shape) for name, array in own.items())
        alike[shapes].append((replica, own))
    arrays, titles = {}, []
    for stack, (shapes, members) in enumerate(alike.items()):
        titles.append([name for name, _ in shapes])
        arrays[f"{stack}_replica"] = np.array([replica for replica, _ in members])
        for k, (name, _) in enumerate(shapes):
            rows = [own[name] for _, own in members]
            # A single swarm may be large, and needs no copy.
            arrays[f"{stack}_{k}"] = np.array(rows) if len(rows) > 1 else rows[0][None]
    return arrays, titles


def _unstacked(arrays: Archive, titles: list[list[str]]) -> Iterator[tuple[int, Archive]]:
    for stack, names in enumerate(titles):
        for row, replica in enumerate(arrays[f"{stack}_replica"].tolist()):
            yield replica, {name: arrays[f"{stack}_{k}"][row, ...] for k, name in enumerate(names)}
