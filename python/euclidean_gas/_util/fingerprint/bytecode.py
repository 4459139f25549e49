"""A function's instructions, in one vocabulary for all versions of Python."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

_IDLE = {"NOP", "RESUME", "EXTENDED_ARG", "NOT_TAKEN", "MAKE_CELL", "COPY_FREE_VARS"}
_JUMPS = {*dis.hasjrel, *dis.hasjabs}
_SYNONYMS = {
    "LOAD_METHOD": "LOAD_ATTR",
    "LOAD_SMALL_INT": "LOAD_CONST",
    "LOAD_NAME": "LOAD_GLOBAL",
    "LOAD_FAST": "LOAD_LOCAL",
    "LOAD_FAST_BORROW": "LOAD_LOCAL",
    "LOAD_FAST_CHECK": "LOAD_LOCAL",
    "LOAD_DEREF": "LOAD_LOCAL",
    "LOAD_CLASSDEREF": "LOAD_LOCAL",
    "STORE_FAST": "STORE_LOCAL",
    "STORE_DEREF": "STORE_LOCAL",
}


class Op(NamedTuple):
    """An instruction."""

    name: str
    argument: object
    #: By how much it grows the stack.
    effect: int
    offset: int
    #: The line and the column at which its text ends.
    end: tuple[int, int]
    #: The offset to which it may jump.
    target: int | None = None


def ops(code: CodeType) -> list[Op]:
    """The instructions that do something."""
    cells = {*code.co_cellvars, *code.co_freevars}
    found = []
    for instruction in dis.get_instructions(code):
        name, argument, offset = instruction.opname, instruction.argval, instruction.offset
        if name in _IDLE:
            continue
        place = instruction.positions or dis.Positions()
        end = place.end_lineno or 0, place.end_col_offset or 0
        if "FAST" in name and isinstance(argument, tuple):
            # Two instructions on one line are fused into one.
            verbs = [word for word in name.split("_") if word in ("LOAD", "STORE")]
            for verb, variable in zip(verbs, argument, strict=True):
                if verb == "STORE":
                    found.append(Op("STORE_LOCAL", variable, -1, offset, end))
                else:
                    load = "LOAD_CLOSURE" if variable in cells else "LOAD_LOCAL"
                    found.append(Op(load, variable, 1, offset, end))
            continue
        if name in ("LOAD_FAST", "LOAD_FAST_BORROW") and argument in cells:
            name = "LOAD_CLOSURE"
        elif name == "BINARY_OP" and instruction.argrepr == "[]":
            name, argument = "BINARY_SUBSCR", None
        elif name == "BINARY_OP":
            argument = instruction.argrepr
        elif name == "KW_NAMES":
            argument = code.co_consts[instruction.arg or 0]
        effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=False)
        target = argument if instruction.opcode in _JUMPS else None
        found.append(Op(_SYNONYMS.get(name, name), argument, effect, offset, end, target))
    return found


def inner(code: CodeType) -> list[CodeType]:
    """The functions, classes and comprehensions that stand directly in some code."""
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def nested(code: CodeType) -> Iterator[CodeType]:
    """Some code, and all code within it."""
    yield code
    for part in inner(code):
        yield from nested(part)


def parameters(code: CodeType) -> tuple[str, ...]:
    """The names of a function's parameters, with ``*args`` and ``**keywords`` last."""
    starred = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred.bit_count()]


def literals(constant: object) -> Iterator[object]:
    """The numbers and strings in a constant."""
    if isinstance(constant, slice):
        constant = (constant.start, constant.stop, constant.step)
    if isinstance(constant, tuple | frozenset):
        for part in constant:
            yield from literals(part)
    elif type(constant) in (int, float, complex, str, bytes):
        yield constant
