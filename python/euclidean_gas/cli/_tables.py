"""Reads TOML, and words the mistakes in it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

#: A table of the file. Its values are whatever the user wrote.
Table: TypeAlias = dict[str, Any]

#: The keys at the top of a file.
SETTINGS = ("seed", "seeds", "walkers", "start", "steps", "record", "every", "fitness", "together")


class Mistake(Exception):
    """Something that the user has to correct, in one line."""


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Turns what the library refuses into a mistake that begins with `where`."""
    try:
        yield
    except (Mistake, TypeError, ValueError, OverflowError) as error:
        raise Mistake(f"{where} {error}") from None


def read(path: Path) -> Table:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return lowered(tomllib.loads(text))
    except OSError as error:
        raise Mistake(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Mistake("is not UTF-8 text; save it with the encoding UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1].strip()
        advice = "; write a path with / or in single quotes" if "\\" in line else ""
        raise Mistake(f"is not valid TOML: {error}: {line[:80]!r}{advice}") from None


def as_table(value: object) -> Table:
    if not isinstance(value, dict):
        raise Mistake(f"must be a table, with its keys on the lines below it, got {value!r}")
    return value


def lowered(value: object) -> Table:
    """A table with its own keys in lower case."""
    table = {}
    for key, entry in as_table(value).items():
        if key.lower() in table:
            raise Mistake(f"{key.lower()} is given twice, in different letter cases; keep one")
        table[key.lower()] = entry
    return table


def check_keys(keys: Iterable[str], allowed: Collection[str]) -> None:
    for key in keys:
        if key in allowed:
            continue
        # "steps" may be meant for an observable's "step".
        if key in SETTINGS and key.removesuffix("s") not in allowed:
            raise Mistake(f"{key} belongs at the top of the file, above the first [table]")
        from difflib import get_close_matches

        close = get_close_matches(key, allowed, 1)
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise Mistake(f"{key!r} is not a key{hint}; the keys are {', '.join(allowed)}")


def spelled(name: object, choices: Iterable[str]) -> str | None:
    """The choice that a name stands for, as "DoubleWell" and "double-well" do for double_well."""
    letters = re.sub("[-\N{EN DASH}_ ]", "", str(name).lower())
    return next((choice for choice in choices if choice.replace("_", "") == letters), None)


def whole(value: object) -> object:
    """A count may be written as a float, such as 1e6. So may each in a list."""
    if isinstance(value, list):
        return [whole(entry) for entry in value]
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    return value
