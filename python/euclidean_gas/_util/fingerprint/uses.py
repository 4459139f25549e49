"""What a function's code reads and writes by name, such as ``model.CUT`` or ``self.log[key]``."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from inspect import CO_VARKEYWORDS
from types import CodeType
from typing import Literal, NamedTuple

from .bytecode import Op, inner, literals, nested, ops, parameters

_NAMING = {"LOAD_ATTR", "LOAD_SUPER_ATTR", "IMPORT_FROM", "LOAD_CONST", "KW_NAMES"}
#: With these, code reads attributes that it does not name.
REFLECTION = frozenset({"getattr", "vars", "asdict", "astuple", "attrgetter", "__dict__"})


class Step(NamedTuple):
    """From an object to a part of it. The `key` of a computed item is None."""

    kind: Literal["attribute", "item"]
    key: str | int | None

    def __str__(self) -> str:
        return f".{self.key}" if self.kind == "attribute" else f"[{self.key!r}]"


COMPUTED = Step("item", None)


class Use(NamedTuple):
    """A variable or an imported module, and the steps from there."""

    scope: Literal["global", "local", "import"]
    root: str
    steps: tuple[Step, ...] = ()

    def then(self, steps: tuple[Step, ...]) -> Use:
        return self._replace(steps=self.steps + steps)

    def __str__(self) -> str:
        known = self.steps[: self.steps.index(COMPUTED)] if COMPUTED in self.steps else self.steps
        return self.root + "".join(map(str, known))


class Uses(NamedTuple):
    """What some code `reads` and `writes`, and the `names` of attributes and keys in it."""

    reads: list[Use]
    writes: list[Use]
    names: frozenset[str]
    #: Its reads, as far as they may call a method that changes what a variable held on entry.
    calls: list[Use]


@lru_cache(maxsize=4096)
def uses(code: CodeType) -> Uses:
    """What a function and the code within it use. Local roots are parameters and closures."""
    reads, writes, calls = _scan(code)
    names: set[str] = set()
    for part in nested(code):
        names.update({*REFLECTION, "super"}.intersection(part.co_names))
        for op in ops(part):
            if op.name in _NAMING:
                names.update(word for word in literals(op.argument) if isinstance(word, str))
    if Use("global", "eval") in reads or Use("global", "globals") in reads:
        words = re.findall(r"[^\W\d]\w*", " ".join(names))
        reads += [Use("global", word) for word in words]
    return Uses(sorted(set(reads), key=repr), writes, frozenset(names), calls)


def _scan(code: CodeType) -> tuple[list[Use], list[Use], list[Use]]:
    steps = ops(code)
    reads: list[Use] = []
    writes: list[Use] = []
    aliases: dict[str, Use] = {}
    for position, op in enumerate(steps):
        name = str(op.argument) if isinstance(op.argument, str) else ""
        # Only some versions of Python load the class for `super()`.
        if op.name in ("LOAD_GLOBAL", "LOAD_LOCAL") and name != "__class__":
            scope: Literal["global", "local"] = "global" if op.name == "LOAD_GLOBAL" else "local"
            path, is_write, end = _follow(steps, position + 1)
            use = Use(scope, name, path)
            (writes if is_write else reads).append(use)
            # A computed item may be a copy, as a slice of a list is.
            if not is_write and steps[end].name == "STORE_LOCAL" and COMPUTED not in path:
                aliases[str(steps[end].argument)] = use
        elif op.name in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            writes.append(Use("global", name))
        elif op.name == "STORE_LOCAL" and name in code.co_freevars:
            writes.append(Use("local", name))
    calls = list(reads)

    for part in inner(code):
        for own, theirs in zip((reads, writes, calls), _scan(part), strict=True):
            own += [use for use in theirs if use.scope != "local" or use.root in part.co_freevars]

    imports = _imports(steps)
    stores = Counter(op.argument for op in steps if op.name == "STORE_LOCAL")
    stores.update(parameters(code))
    if code.co_flags & CO_VARKEYWORDS:
        stores[parameters(code)[-1]] += 1  # Each call gets a new dictionary of keywords.

    def origin(use: Use) -> Use | None:
        """The use as one of what came from outside, unless its variable was assigned anew."""
        for _ in range(len(aliases) + 1):
            if use.scope != "local" or use.root in code.co_freevars:
                return use
            if use.root in imports:
                return imports[use.root].then(use.steps)
            if stores[use.root] > 1 or not use.steps:
                return None
            if use.root not in aliases:
                return use
            use = aliases[use.root].then(use.steps)
        return None

    reads = [
        imports[use.root].then(use.steps) if use.scope == "local" and use.root in imports else use
        for use in reads
    ]
    if "super" in code.co_names and code.co_argcount:
        reads.append(Use("local", code.co_varnames[0]))
    return reads, list(filter(None, map(origin, writes))), list(filter(None, map(origin, calls)))


def _follow(steps: list[Op], position: int) -> tuple[tuple[Step, ...], bool, int]:
    """The steps taken from the value just loaded, whether the last one writes, and their end."""
    path: list[Step] = []
    while True:
        op = steps[position]
        is_augmented = op[:2] == ("COPY", 1) and steps[position + 1].name == "LOAD_ATTR"
        if is_augmented or op.name in ("STORE_ATTR", "DELETE_ATTR"):
            target = steps[position + 1] if is_augmented else op
            return (*path, Step("attribute", str(target.argument))), True, position
        if op.name == "LOAD_ATTR":
            path.append(Step("attribute", str(op.argument)))
            position += 1
            continue
        end = _subscript(steps, position)
        if end is None:
            return tuple(path), False, position
        is_literal = end == position + 1 and op.name == "LOAD_CONST"
        if is_literal and isinstance(op.argument, str | int):
            path.append(Step("item", op.argument))
        else:
            path.append(COMPUTED)
        if steps[end].name != "BINARY_SUBSCR":
            return tuple(path), True, end
        position = end + 1


def _subscript(steps: list[Op], start: int) -> int | None:
    """The instruction that reads or writes an item of the value just loaded, if there is one."""
    above = 0
    for position in range(start, len(steps)):
        op = steps[position]
        if above == 1 and op.name in ("BINARY_SUBSCR", "STORE_SUBSCR", "DELETE_SUBSCR"):
            return position
        # An augmented assignment first copies the container and the key.
        if above == 1 and op[:2] == ("COPY", 2) and steps[position + 1][:2] == ("COPY", 2):
            return position
        if above == 2 and op.name == "STORE_SLICE":
            return position
        above += op.effect
        if above <= 0 or op.jumps or op.name.startswith(("STORE", "RETURN")):
            break
    return None


def _imports(steps: list[Op]) -> dict[str, Use]:
    """The variables that import statements assign. A relative import begins with its dots."""
    found = {}
    for position, op in enumerate(steps):
        if op.name != "IMPORT_NAME":
            continue
        level, names = steps[position - 2].argument, steps[position - 1].argument
        module = "." * (level if isinstance(level, int) else 0) + str(op.argument)
        targets = (str(o.argument) for o in steps[position:] if o.name.startswith("STORE"))
        if isinstance(names, tuple):
            for name, target in zip(names, targets, strict=False):
                found[target] = Use("import", module, (Step("attribute", name),))
        else:
            has_alias = steps[position + 1].name == "IMPORT_FROM"
            found[next(targets)] = Use("import", module if has_alias else module.split(".")[0])
    return found
