"""The one rule for whether settings and functions are those that stored results were made with.

A function is the same if its fingerprint is, and if it takes a stored step to the same bits.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .. import _core
from .._model.config import GasConfig
from .._model.functions import (
    Description,
    Functions,
    could_be,
    depends_on_seam,
    describe,
    is_built_in,
    rebuild,
    role_in_words,
)
from .._util.arrays import Floats
from .._util.fingerprint import Fingerprint
from ..storage import MismatchError, MissingFunctionError, StoreError


class Difference(NamedTuple):
    """The `role` whose function is not the stored one, and the `proof`."""

    role: str
    proof: str


class RunningFingerprint:
    """Keeps the fingerprint of running functions, which learns what they change themselves."""

    def __init__(self, functions: Mapping[str, object], known: Fingerprint | None = None) -> None:
        self._functions = functions
        self._fingerprint = known or Fingerprint.of(functions)
        self._plain = self._fingerprint.to_json()
        self._commits = 0

    def __call__(self, is_last: bool) -> object:
        """For a commit. Hashing may take long, so it looks again at ever fewer of them."""
        is_power_of_two = self._commits.bit_count() == 1
        self._commits += 1
        if self._functions and (is_power_of_two or is_last):
            later = Fingerprint.of(self._functions, like=self._fingerprint)
            self._fingerprint = self._fingerprint.settled(later)
            self._plain = self._fingerprint.to_json()
        return self._plain

    def differs_from(self, stored: object) -> bool:
        return bool(Fingerprint.from_json(stored).changes(self._fingerprint))


@dataclass(frozen=True)
class Checker:
    """Refuses what differs from the store at `path`, with `advice` on how to go on."""

    path: Path
    advice: str

    def require_same(
        self,
        stored: object,
        functions: Mapping[str, object],
        used: Collection[str],
        take_step: Callable[[], Iterable[Difference]],
    ) -> RunningFingerprint:
        """`stored` is the fingerprint, which an earlier release did not keep. Only the functions
        that are `used` have had a part in the results that will be built on."""
        if not functions:
            return RunningFingerprint(functions)
        was = None if stored is None else self._parsed(stored)
        before = Fingerprint.of(functions, like=was)
        difference, failure = None, None
        try:
            difference = next(iter(take_step()), None)
        except Exception as error:
            failure = error
        now = before.settled(Fingerprint.of(functions, like=was))
        changes = {} if was is None else was.changes(now)
        # What was edited says more than the bits that it changed.
        for name, change in changes.items():
            if name in used:
                raise self._mismatch(Difference(name, change), is_edit=True)
        if failure is not None:
            raise failure
        if difference is not None:
            raise self._mismatch(difference, may_be_noise=True)
        return RunningFingerprint(functions, now if was is None or changes else was.settled(now))

    def refuse(self, differences: Iterable[Difference]) -> None:
        for difference in differences:
            raise self._mismatch(difference)

    def _parsed(self, stored: object) -> Fingerprint:
        try:
            return Fingerprint.from_json(stored)
        except ValueError as error:
            raise StoreError(f"the store {self.path} is damaged: {error}") from None

    def _mismatch(
        self, difference: Difference, *, may_be_noise: bool = False, is_edit: bool = False
    ) -> MismatchError:
        role, proof = difference
        reason = f"the {role_in_words(role)} is not that of {self.path}: {proof}"
        return MismatchError(reason, self.advice, may_be_noise, is_edit)


def own_functions(roles: Mapping[str, object]) -> dict[str, object]:
    """Those that are the user's, by their roles in words. A description tells the others."""
    return {
        role_in_words(role): function
        for role, function in roles.items()
        if function is not None and not is_built_in(function)
    }


def own_observables(observe: Mapping[str, object]) -> dict[str, object]:
    return {f"observable {name!r}": function for name, function in observe.items()}


def other_streams(
    version: int,
    config: GasConfig,
    n: int,
    functions: Mapping[str, Description | None],
    schedule: Mapping[str, Floats],
) -> str | None:
    """Why a run with this version of the random streams cannot go on with the same bits."""
    if version == _core.STREAM_VERSION:
        return None
    # Version 3 changed objectives on periodic axes, and version 2 the draws of narrow kernels.
    if version < 3 and depends_on_seam(functions, config, schedule):
        return "its ready-made objective did not yet measure the shorter way round a periodic axis"
    keeps_draws = version == 2 or (version == 1 and config.engine.keeps_bits_of_streams_1(n))
    if keeps_draws and _core.STREAM_VERSION == 3:
        return None
    return (
        f"it was run with version {version} of the random streams, and this release has version "
        f"{_core.STREAM_VERSION}"
    )


def other_fields(was: GasConfig, now: GasConfig) -> Iterator[tuple[str, object, object]]:
    """The name of each field that differs, with both values."""
    old, new = was.to_dict(), now.to_dict()
    return ((name, old[name], new[name]) for name in old if old[name] != new[name])


def complete(described: Mapping[str, Description | None], given: Mapping[str, Any]) -> Functions:
    """The given functions, and the stored ones for the roles that are left out."""
    functions = dict(given)
    for role, description in described.items():
        if description is not None and role not in given:
            functions[role] = rebuild(description)
            if functions[role] is None:
                raise MissingFunctionError(role, description["text"])
    return Functions(**functions)


def other_kinds(
    described: Mapping[str, Description | None], given: Mapping[str, Any]
) -> Iterator[Difference]:
    """The given functions that do not fit their descriptions."""
    stored = {**described, "potential": described["potential"] or described["objective"]}
    for role, function in given.items():
        was, now = stored.get(role), describe(function)
        if not could_be(was, now):
            yield Difference(role, f"it was {was and was['text']}, and is {now['text']}")
