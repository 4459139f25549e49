"""All that a swarm needs to go on, as an ``.npz`` file of plain arrays."""

from __future__ import annotations

from typing import IO, Any

import numpy as np

from ._errors import StoreError, damaged
from ._header import Header

_STATE = ("x", "v", "alive")
_FRAME = (*_STATE, "reward", "separation")


def write_snapshot(file: IO[bytes], snapshot: dict[str, Any]) -> None:
    """Writes the walkers and their history. The header has the step and the best point."""
    arrays = {name: snapshot[name] for name in _STATE}
    for age, frame in enumerate(snapshot["history"], 1):
        arrays |= {f"{name}_{age}": frame[name] for name in _FRAME}
    np.savez(file, **arrays)


def read_snapshot(header: Header) -> dict[str, Any]:
    if header.checkpoint is None:
        raise StoreError(
            f"{header.path} holds a saved trace, which has no checkpoint; only a run with store= "
            "has one. To go on from a saved state, give its x, v and alive to a new eg.Swarm"
        )
    name = header.checkpoint["file"]
    try:
        with open(header.path / name, "rb") as file, np.load(file, allow_pickle=False) as arrays:
            ages = range(1, len(arrays) // len(_FRAME) + 1)
            history = [{part: arrays[f"{part}_{age}"] for part in _FRAME} for age in ages]
            state = {part: arrays[part] for part in _STATE}
    except MemoryError:
        raise
    except Exception as error:
        # A damaged archive can raise nearly any kind of error.
        raise damaged(header.path, f"{name} cannot be read ({error})") from None
    best = header.trace_fields()["best"]
    return state | {"history": history, "steps_taken": header.steps_taken, "best": best}
