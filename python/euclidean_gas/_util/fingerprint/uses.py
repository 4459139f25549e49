"""What a function's code reads and writes by name, such as ``model.CUT`` or ``self.log[key]``."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from inspect import CO_VARKEYWORDS
from itertools import pairwise
from types import CodeType
from typing import Literal, NamedTuple, TypeAlias

from .bytecode import Op, inner, literals, nested, ops, parameters

_NAMING = {"LOAD_ATTR", "LOAD_SUPER_ATTR", "IMPORT_FROM", "LOAD_CONST", "KW_NAMES"}
_CLOCKS = {
    *("time.time", "time.perf_counter", "time.monotonic", "time.process_time", "datetime.now"),
    *("time", "perf_counter", "monotonic", "process_time"),
}
#: With these, code reads attributes that it does not name.
REFLECTION = frozenset({"getattr", "vars", "asdict", "astuple", "attrgetter", "__dict__"})

#: To "call" is to read what may be a method that changes its object. To "assign" is to set a value
#: in every call, or in place of None. To "update" is to add to it, or to set it in some calls.
Action: TypeAlias = Literal["read", "call", "assign", "update"]


class Step(NamedTuple):
    """From an object to a part of it. The `key` of a computed item is None."""

    kind: Literal["attribute", "item"]
    key: str | int | None

    def __str__(self) -> str:
        return f".{self.key}" if self.kind == "attribute" else f"[{self.key!r}]"


COMPUTED = Step("item", None)


class Use(NamedTuple):
    """A variable or an imported module, the steps from there, and what is done at their end."""

    scope: Literal["global", "local", "import"]
    root: str
    steps: tuple[Step, ...] = ()
    action: Action = "read"

    def within(self, source: Use) -> Use:
        """The same use, for a variable that stands for `source`."""
        return source._replace(steps=source.steps + self.steps, action=self.action)

    def __str__(self) -> str:
        known = self.steps[: self.steps.index(COMPUTED)] if COMPUTED in self.steps else self.steps
        return self.root + "".join(map(str, known))


@lru_cache(maxsize=4096)
def names(code: CodeType) -> frozenset[str]:
    """The attributes that a function reads, and the strings in it."""
    found: set[str] = set()
    for part in nested(code):
        found.update({*REFLECTION, "super"}.intersection(part.co_names))
        for op in ops(part):
            if op.name in _NAMING:
                found.update(word for word in literals(op.argument) if isinstance(word, str))
    return frozenset(found)


@lru_cache(maxsize=4096)
def uses(code: CodeType) -> list[Use]:
    """What a function and the code within it use. Local roots are parameters and closures."""
    instructions = ops(code)
    found, aliases = _direct_uses(instructions)
    for part in inner(code):
        found += [use for use in uses(part) if use.scope != "local" or use.root in part.co_freevars]
    if "super" in code.co_names and code.co_argcount:
        found.append(Use("local", code.co_varnames[0]))
    if {"eval", "globals"}.intersection(code.co_names):
        words = re.findall(r"[^\W\d]\w*", " ".join(names(code)))
        found += [Use("global", word) for word in words]
    for op, following in pairwise(op for op in instructions if op.name != "PUSH_NULL"):
        if op.argument == "import_module" and following.name == "LOAD_CONST":
            found.append(Use("import", str(following.argument)))

    imports = dict(_imports(instructions))
    stores = Counter(op.argument for op in instructions if op.name == "STORE_LOCAL")
    stores.update(parameters(code))
    if code.co_flags & CO_VARKEYWORDS:
        stores[parameters(code)[-1]] += 1  # Each call gets a new dictionary of keywords.

    def on_entry(use: Use) -> Use | None:
        """A use in terms of what came from outside. None is a change of something else."""
        if use.scope != "import" and use.root in imports:
            return use.within(imports[use.root]) if use.steps or use.action == "read" else None
        if use.action == "read":
            return use
        for _ in range(len(aliases) + 1):
            if use.scope != "local" or use.root in code.co_freevars:
                return use
            if stores[use.root] > 1 or not use.steps:
                return None
            if use.root not in aliases:
                return use
            use = use.within(aliases[use.root])
        return None

    return sorted(set(filter(None, map(on_entry, found))), key=repr)


def _direct_uses(code: list[Op]) -> tuple[list[Use], dict[str, Use]]:
    """The uses in some instructions, and the local variables that are short for one of them."""
    found: list[Use] = []
    aliases: dict[str, Use] = {}
    tested_for_none: set[Use] = set()
    for position, op in enumerate(code):
        verb, _, place = op.name.partition("_")
        # Only some versions of Python load the class for `super()`.
        if place not in ("GLOBAL", "LOCAL") or op.argument == "__class__":
            continue
        steps: tuple[Step, ...] = ()
        is_write, end = True, position
        if verb == "LOAD":
            steps, is_write, end = _follow(code, position + 1)
        use = Use("global" if place == "GLOBAL" else "local", str(op.argument), steps)
        following = code[end]
        if is_write:
            is_assignment = use in tested_for_none or _is_plain_assignment(code, end)
            found.append(use._replace(action="assign" if is_assignment else "update"))
        elif _is_start_time(code, position, end):
            found.append(use._replace(action="update"))
        else:
            found += [use, use._replace(action="call")]
            if following.name.endswith("IF_NOT_NONE"):
                tested_for_none.add(use)
            # A computed item may be a copy, as a slice of a list is.
            if following.name == "STORE_LOCAL" and COMPUTED not in use.steps:
                aliases[str(following.argument)] = use
    return found, aliases


def _follow(code: list[Op], position: int) -> tuple[tuple[Step, ...], bool, int]:
    """The steps taken from the value just loaded, whether the last one writes, and their end."""
    steps: list[Step] = []
    while True:
        op = code[position]
        if op.name == "LOAD_ATTR":
            if key := _key_of_get(code, position):
                return (*steps, Step("item", key)), False, position
            steps.append(Step("attribute", str(op.argument)))
            position += 1
            continue
        if op.name in ("STORE_ATTR", "DELETE_ATTR"):
            return (*steps, Step("attribute", str(op.argument))), True, position
        # An augmented assignment first copies the object.
        if op[:2] == ("COPY", 1) and code[position + 1].name == "LOAD_ATTR":
            return (*steps, Step("attribute", str(code[position + 1].argument))), True, position
        end = _subscript(code, position)
        if end is None:
            return tuple(steps), False, position
        is_literal = end == position + 1 and op.name == "LOAD_CONST"
        if is_literal and isinstance(op.argument, str | int):
            steps.append(Step("item", op.argument))
        else:
            steps.append(COMPUTED)
        if code[end].name != "BINARY_SUBSCR":
            return tuple(steps), True, end
        position = end + 1


def _key_of_get(code: list[Op], position: int) -> str | None:
    """The key in ``.get("key")`` or in ``.get("key", 0)``, if one of these begins here."""
    method, key, *others = code[position : position + 4]
    if method.argument != "get" or key.name != "LOAD_CONST" or not isinstance(key.argument, str):
        return None
    after = next((op.name for op in others if op.name != "LOAD_CONST"), "")
    return key.argument if after in ("PRECALL", "CALL") else None


def _subscript(code: list[Op], start: int) -> int | None:
    """The instruction that reads or writes an item of the value just loaded, if there is one."""
    above = 0
    for position in range(start, len(code)):
        op = code[position]
        if above == 1 and op.name in ("BINARY_SUBSCR", "STORE_SUBSCR", "DELETE_SUBSCR"):
            return position
        # An augmented assignment first copies the container and the key.
        if above == 1 and op[:2] == ("COPY", 2) and code[position + 1][:2] == ("COPY", 2):
            return position
        if above == 2 and op.name == "STORE_SLICE":
            return position
        above += op.effect
        if above <= 0 or op.target is not None or op.name.startswith(("STORE", "RETURN")):
            break
    return None


def _is_plain_assignment(code: list[Op], position: int) -> bool:
    """Whether a write is a ``=`` that every call comes to."""
    store, before = code[position], code[position - 1]
    is_augmented = before.name == "BINARY_OP" and str(before.argument).endswith("=")
    may_be_skipped = any(
        op.name.startswith("RETURN") or (op.target or 0) > store.offset for op in code[:position]
    )
    return store.name.startswith("STORE") and not is_augmented and not may_be_skipped


def _is_start_time(code: list[Op], start: int, end: int) -> bool:
    """Whether a value is the second in ``time.time() - value``, which belongs to a log."""
    if code[end][:2] != ("BINARY_OP", "-") or code[start - 1].name != "CALL":
        return False
    callee = [op for op in code[: start - 1] if op.name not in ("PRECALL", "PUSH_NULL")]
    if callee[-1].name not in ("LOAD_ATTR", "LOAD_GLOBAL"):
        return False
    length = 2 if callee[-1].name == "LOAD_ATTR" else 1
    return ".".join(str(op.argument) for op in callee[-length:]) in _CLOCKS


def _imports(code: list[Op]) -> Iterator[tuple[str, Use]]:
    """The variables that import statements assign. A relative import begins with its dots."""
    for position, op in enumerate(code):
        if op.name != "IMPORT_NAME":
            continue
        level, members = code[position - 2].argument, code[position - 1].argument
        module = "." * (level if isinstance(level, int) else 0) + str(op.argument)
        targets = (str(o.argument) for o in code[position:] if o.name.startswith("STORE"))
        if isinstance(members, tuple):
            for member, target in zip(members, targets, strict=False):
                yield target, Use("import", module, (Step("attribute", member),))
        elif code[position + 1].name == "IMPORT_FROM":
            yield next(targets), Use("import", module)
        else:
            yield next(targets), Use("import", module.partition(".")[0])
