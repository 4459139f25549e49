"""What a run needs to go on, and to know its functions again, as plain arrays for archives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields
from hashlib import sha256
from itertools import count, takewhile
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._model.state import Best, Frame, Snapshot, State
from .._run.batch import Evidence
from .._util.arrays import Floats

Archive: TypeAlias = dict[str, NDArray[Any]]

_STATE = [field.name for field in fields(State)]
_FRAME = [field.name for field in fields(Frame)]


def pack_snapshot(now: Snapshot, prefix: str = "") -> Archive:
    """The walkers and their history. The step and the best point are kept elsewhere."""
    arrays = {prefix + name: getattr(now.state, name) for name in _STATE}
    for age, frame in enumerate(now.history, 1):
        arrays |= {f"{prefix}{name}_{age}": getattr(frame, name) for name in _FRAME}
    return arrays


def unpack_snapshot(
    arrays: Archive, steps_taken: int, best: Best | None = None, prefix: str = ""
) -> Snapshot:
    ages = takewhile(lambda age: f"{prefix}x_{age}" in arrays, count(1))
    history = (Frame(*(arrays[f"{prefix}{name}_{age}"] for name in _FRAME)) for age in ages)
    return Snapshot(
        State(*(arrays[prefix + name] for name in _STATE)), steps_taken, best, (*history,)
    )


def pack_evidence(evidence: Evidence, after: State) -> Archive:
    return pack_snapshot(evidence.before, "before_") | {
        "before_step": np.array(evidence.before.steps_taken),
        "step_reward": evidence.reward,
        "step_fitness": evidence.fitness,
        "after_digest": digest(after),
    }


def unpack_evidence(arrays: Archive) -> tuple[Evidence, NDArray[np.uint8]] | None:
    """The evidence in an archive, and the `digest` of the state that its step led to."""
    if "before_step" not in arrays:
        return None
    before = unpack_snapshot(arrays, int(arrays["before_step"]), prefix="before_")
    return Evidence(before, arrays["step_reward"], arrays["step_fitness"]), arrays["after_digest"]


def pack_observation(state: State, observed: Mapping[str, Floats]) -> Archive:
    values = {f"observed_{k}": np.asarray(value) for k, value in enumerate(observed.values())}
    return pack_snapshot(Snapshot(state), "observed_") | values


def observation_in(arrays: Archive) -> Archive:
    """The part of an archive that `pack_observation` made."""
    return {name: array for name, array in arrays.items() if name.startswith("observed_")}


def unpack_observation(arrays: Archive) -> tuple[State, Iterator[Floats]] | None:
    """A state, and the value that each observable had on it."""
    if "observed_x" not in arrays:
        return None
    state = unpack_snapshot(arrays, 0, prefix="observed_").state
    return state, (arrays[f"observed_{k}"] for k in count())


def digest(state: State) -> NDArray[np.uint8]:
    hashed = sha256()
    for name in _STATE:
        hashed.update(getattr(state, name).data)
    return np.frombuffer(hashed.digest(), np.uint8)
