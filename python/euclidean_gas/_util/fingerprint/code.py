"""Hashes of a function's code, without its name, comments, layout and place.

Syntax is the same on every Python, but needs the source. Bytecode is always there, but belongs to
one version. An outline serves when neither can be compared.
"""

from __future__ import annotations

import ast
import dis
import inspect
import linecache
import sys
import warnings
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import sha256
from types import CodeType
from typing import NamedTuple, TypeAlias

from .bytecode import literals, nested, ops, parameters

SYNTAX = "syntax"
BYTECODE = f"bytecode {sys.implementation.cache_tag}"

_Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_WITHOUT_EFFECT = {"ctx", "kind", "annotation", "returns", "type_comment", "type_params"}
_LOADS = ("LOAD", "RETURN_CONST")
_GO_TO = {"JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"}
_IN_OUTLINE = {"LOAD_GLOBAL", "LOAD_ATTR", "LOAD_SUPER_ATTR", "BINARY_OP", "COMPARE_OP"}


def digest(*parts: object) -> str:
    """A short hash of strings, numbers and lists of them."""
    return sha256(ascii(parts).encode()).hexdigest()[:20]


@lru_cache(maxsize=4096)
def exact_hashes(code: CodeType) -> dict[str, str]:
    """The hash of the bytecode, and that of the syntax if the source can be had."""
    hashes = {BYTECODE: _bytecode_hash(code)}
    definition = _definition(code)
    if definition is not None:
        hashes[SYNTAX] = digest(*_syntax(definition))
    return hashes


@lru_cache(maxsize=4096)
def outline_hash(code: CodeType) -> str:
    """The hash of the numbers, global names, attributes and operators in order, and the strings."""
    words: set[tuple[tuple[int, int], str]] = set()
    for part in nested(code):
        # What the compiler adds to the body of a class depends on its version.
        if part is not code and not part.co_flags & inspect.CO_NEWLOCALS:
            continue
        for op in ops(part):
            if op.name in _IN_OUTLINE:
                words.add((op.end, str(op.argument)))
            elif op.name in ("LOAD_CONST", "RETURN_CONST", "KW_NAMES"):
                for value in literals(op.argument):
                    # So does the place of a keyword, or of a part of an f-string.
                    words.add(((0, 0) if type(value) is str else op.end, _constant(value)))
    return digest(*(word for _, word in sorted(words)))


def _constant(value: object) -> str:
    if isinstance(value, CodeType):
        return _bytecode_hash(value)
    if isinstance(value, frozenset):
        return digest("set", *sorted(map(_constant, value)))
    if isinstance(value, tuple):
        return digest("tuple", *map(_constant, value))
    # Python refuses to write a very long integer in decimal.
    return hex(value) if type(value) is int else ascii(value)


def _bytecode_hash(code: CodeType) -> str:
    # How a call is prepared depends on whether its module was imported in the same file or cell.
    steps = [op for op in ops(code) if op.name != "PUSH_NULL"]
    offsets = [op.offset for op in steps]

    def landing(offset: int) -> int:
        """Where a jump ends up. The compiler shortens a jump to a jump only within a line."""
        position, passed = bisect_left(offsets, offset), set()
        while steps[position].name in _GO_TO and position not in passed:
            passed.add(position)
            position = bisect_left(offsets, steps[position].target or 0)
        return position

    parts: list[object] = [parameters(code), code.co_argcount, code.co_flags & inspect.CO_VARARGS]
    for op in steps:
        name = "LOAD" if op.name in ("LOAD_GLOBAL", "LOAD_LOCAL") else op.name
        if op.target is not None:
            parts += [name.replace("BACKWARD", "FORWARD"), landing(op.target)]
        else:
            parts += [name, _constant(op.argument)]
    handlers = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    for position, offset in enumerate(offsets):
        parts += [(position, landing(h.target)) for h in handlers if h.start <= offset < h.end]
    return digest(*parts)


class _Source(NamedTuple):
    """The functions of a file or a cell by their first lines: as written, and as compiled."""

    written: dict[int, list[_Definition]]
    compiled: dict[int, list[CodeType]]


@lru_cache(maxsize=16)
def _parse(text: str) -> _Source:
    source = _Source(defaultdict(list), defaultdict(list))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            module = compile(tree, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return source
    for node in ast.walk(tree):
        if isinstance(node, _Definition):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            source.written[first].append(node)
    for code in nested(module):
        source.compiled[code.co_firstlineno].append(code)
    return source


def _definition(code: CodeType) -> _Definition | None:
    """The source of some code, unless the file no longer compiles to it."""
    linecache.checkcache(code.co_filename)
    source = _parse("".join(linecache.getlines(code.co_filename)))
    line, wanted = code.co_firstlineno, _bytecode_hash(code)
    # pytest rewrites the asserts of a test file as it imports it, which a worker does not.
    is_rewritten = any("@pytest_ar" in part.co_names for part in nested(code))
    for twin in source.compiled[line]:
        if twin.co_name == code.co_name and (is_rewritten or _bytecode_hash(twin) == wanted):
            fitting = source.written[line]
            if len(fitting) > 1:
                fitting = [node for node in fitting if _encloses(node, twin)]
            # Of lambdas within lambdas, the innermost begins last.
            return max(fitting, key=lambda node: node.col_offset, default=None)
    return None


def _encloses(node: _Definition, code: CodeType) -> bool:
    if not isinstance(node, ast.Lambda):
        return node.name == code.co_name
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    places = [
        (step.positions.lineno or 0, step.positions.col_offset or 0)
        for step in dis.get_instructions(code)
        if step.positions and step.positions.end_col_offset and step.opname.startswith(_LOADS)
    ]
    return code.co_name == "<lambda>" and bool(places) and all(start <= p < end for p in places)


def _syntax(definition: _Definition) -> Iterator[str]:
    """The tree as words. Defaults and decorators are left out, since they count as values."""
    given = definition.args
    groups = given.posonlyargs + given.args, [given.vararg], given.kwonlyargs, [given.kwarg]
    for group in groups:
        yield ",".join(parameter.arg for parameter in group if parameter)
    body = definition.body
    stack: list[object] = [body if isinstance(body, list) else [ast.Return(body)]]
    while stack:
        item = stack.pop()
        if isinstance(item, ast.Constant):
            yield _constant(item.value)
        elif isinstance(item, ast.AST):
            # Later versions of Python add fields, which older syntax leaves empty.
            fields = {
                name: value
                for name, value in sorted(ast.iter_fields(item))
                if name not in _WITHOUT_EFFECT and value is not None and value != []
            }
            yield f"{type(item).__name__}({','.join(fields)})"
            if isinstance(item, ast.JoinedStr):
                stack.append([part for part in item.values if getattr(part, "value", 0) != ""])
            else:
                stack.extend(fields.values())
        elif isinstance(item, list):
            kept = list(_without_docstrings(item))
            yield f"[{len(kept)}]"
            stack.extend(kept)
        else:
            yield ascii(item)


def _without_docstrings(items: Iterable[object]) -> Iterator[object]:
    for item in items:
        if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)):
            yield item
