"""What can be wrong with a store."""

from __future__ import annotations

from pathlib import Path


class StoreError(ValueError):
    """A directory is not a store, or is damaged, or was written in a later format."""


class BusyError(StoreError):
    """Another run is writing to the store."""


class MismatchError(StoreError):
    """A run cannot go on as it began. `reason` says what differs."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return (
            f"{self.reason}. To start a new run from the stored state all the same, "
            "make a swarm with eg.restore(path, ...)"
        )


def damaged(path: Path, fault: object) -> StoreError:
    return StoreError(f"the store {path} is damaged: {fault}")
