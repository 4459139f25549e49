"""Reads TOML, and words the mistakes in it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class Mistake(Exception):
    """Something that the user has to correct, in one line."""


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Turns what the library refuses into a mistake that begins with `where`."""
    try:
        yield
    except (Mistake, TypeError, ValueError, OverflowError) as error:
        raise Mistake(f"{where} {error}") from None


def read(path: Path) -> dict[str, Any]:
    """The file's tables, with their keys in lower case."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _tidy_file(tomllib.loads(text))
    except OSError as error:
        raise Mistake(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Mistake("is not UTF-8 text; save it with the encoding UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1].strip()
        advice = "; write a path with / or in single quotes" if "\\" in line else ""
        raise Mistake(f"is not valid TOML: {error}: {line[:80]!r}{advice}") from None


def _tidy_file(file: Mapping[str, Any]) -> dict[str, Any]:
    """Keys in lower case, but for the names of observables and the labels of a sweep."""
    tidy = {}
    for key, value in lowered(file).items():
        if key == "observe":
            tidy[key] = _tidy_values(value)
        elif key == "sweep" and isinstance(value, dict):
            tidy[key] = {axis: _tidy_values(values) for axis, values in lowered(value).items()}
        else:
            tidy[key] = _tidy(value)
    return tidy


def lowered(table: Mapping[str, Any]) -> dict[str, Any]:
    """A table with its own keys in lower case."""
    plain = {}
    for key, value in table.items():
        if key.lower() in plain:
            raise Mistake(f"{key.lower()} is given twice, in different letter cases; keep one")
        plain[key.lower()] = value
    return plain


def _tidy_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tidy(entry) for key, entry in value.items()}
    return _tidy(value)


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return _tidy_values(lowered(value))
    if isinstance(value, list):
        return [_tidy(entry) for entry in value]
    return value


def whole(value: Any) -> Any:
    """A count may be written as a float, such as 1e6. So may each in a list."""
    if isinstance(value, list):
        return [whole(entry) for entry in value]
    exact = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if exact else value


def check_keys(table: Any, allowed: Collection[str], misplaced: Collection[str] = ()) -> None:
    """`misplaced` has the keys that belong to the top of the file."""
    if not isinstance(table, dict):
        raise Mistake(f"must be a table, with its keys on the lines below it, got {table!r}")
    for key in table:
        if key in allowed:
            continue
        if key in misplaced:
            raise Mistake(f"{key} belongs at the top of the file, above the first [table]")
        from difflib import get_close_matches

        hint = "".join(f" (did you mean {close}?)" for close in get_close_matches(key, allowed, 1))
        raise Mistake(f"{key!r} is not a key{hint}; the keys are {', '.join(allowed)}")
