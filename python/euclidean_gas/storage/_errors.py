"""What can be wrong with a store."""

from __future__ import annotations

from pathlib import Path

from .._util.errors import Advised


class StoreError(ValueError):
    """A directory is not a store, or is damaged, or was written in a later format."""


class BusyError(StoreError):
    """Another run is writing to the store."""


class MismatchError(Advised, StoreError):
    """A run cannot go on as it began.

    `reason` says what differs. If a function does, `unless` has the case in which it is right to
    go on without the check, and `may_be_noise` says whether that case is noise.
    """

    def __init__(
        self, reason: str, advice: str, may_be_noise: bool = False, is_edit: bool = False
    ) -> None:
        super().__init__(reason, advice)
        self.may_be_noise = may_be_noise
        self.unless = "If it has noise of its own" if may_be_noise else None
        if is_edit:
            self.unless = "If that leaves all its results as they were"

    def __str__(self) -> str:
        way_on = [f"{self.unless}, give verify=False"] if self.unless else []
        return ". ".join([self.reason, *way_on, self.advice])


class MissingFunctionError(TypeError):
    """A store holds no code, so the function `text` must be passed again as `role`."""

    def __init__(self, role: str, text: str) -> None:
        super().__init__(role, text)
        self.role, self.text = role, text

    def __str__(self) -> str:
        return (
            f"this run's {self.role} was {self.text}, and a store holds no code; pass it again as "
            f"{self.role}="
        )


class StoreExistsError(FileExistsError):
    """The directory `path` holds a run, which only ``overwrite=True`` replaces."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} already holds a run; resume it, give another path, or replace it with "
            "overwrite=True"
        )
        self.path = path

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path,)


def damaged(path: Path, fault: object) -> StoreError:
    return StoreError(f"the store {path} is damaged: {fault}")


def rechunked(path: Path, name: str) -> StoreError:
    return StoreError(
        f"another program has rewritten or rechunked {name} of the store {path}. xarray can "
        "still open it, but this package reads a store only as it wrote it"
    )


def not_overwritten(path: Path, reason: str) -> FileExistsError:
    return FileExistsError(
        f"{path} exists and {reason}, so it is never overwritten; give a new path or an empty "
        "directory"
    )
