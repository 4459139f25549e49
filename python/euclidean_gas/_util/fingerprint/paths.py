"""Follows a name in a function, such as ``self.limits["far"]``, to the value that it stands for."""

from __future__ import annotations

import builtins
import importlib
import importlib.util
import random
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import EnumType
from functools import cached_property, partialmethod
from types import CellType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import NamedTuple

import numpy as np

from . import lookup
from .lookup import is_a
from .uses import COMPUTED, Step, Use
from .values import elements

GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
_MUTABLE = (list, dict, set, deque, bytearray, np.ndarray)
_MUTATORS = frozenset(
    {"append", "appendleft", "extend", "extendleft", "insert", "pop", "popleft", "popitem"}
    | {"remove", "discard", "clear", "add", "update", "setdefault", "move_to_end", "fill"}
)
#: What a generator has besides the methods that draw.
_NO_DRAWS = ("bit_generator", "state", "get_state", "getstate", "jumped", "seed_seq")
#: They tell where a file is, or what its comments say.
_ABOUT_THE_FILE = ("__file__", "__name__", "__doc__", "__package__", "__spec__")


@dataclass(frozen=True, eq=False)
class Bound:
    """A function with some of its arguments: a method, a property or a partial."""

    function: object
    positional: tuple[object, ...] = ()
    keywords: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Named:
    """Something that counts by its name alone."""

    name: str


UNDEFINED = Named("undefined")
#: In place of what the functions write to.
STATE = Named("state")
#: In place of what cannot be known before a call: an argument, or a module yet to be imported.
UNKNOWN = Named("unknown")


class Reached(NamedTuple):
    """The `value` up to which steps could be followed, and the steps that are `left`."""

    value: object
    left: tuple[Step, ...]


class Paths:
    """Follows names, and remembers the places that the code writes to."""

    def __init__(self, users_modules: frozenset[str]) -> None:
        self._users_modules = users_modules
        self._classes: dict[int, tuple[type, bool]] = {}
        #: The modules that were taken for the user's.
        self.modules: set[str] = set()
        #: By the id of an object, and a key in it or None for all of it. It keeps the object alive.
        self.written: dict[tuple[int, object], object] = {}

    def is_users_module(self, name: str) -> bool:
        is_users = name in self._users_modules or not lookup.is_installed(name)
        if is_users:
            self.modules.add(name)
        return is_users

    def is_users_class(self, kind: type) -> bool:
        if id(kind) not in self._classes:
            is_users = not lookup.is_compiled(kind) and self.is_users_module(lookup.module_of(kind))
            self._classes[id(kind)] = kind, is_users
        return self._classes[id(kind)][1]

    def is_users_function(self, function: FunctionType) -> bool:
        # The methods that `dataclass` writes claim the user's module.
        if function.__code__.co_qualname.startswith("__create_fn__"):
            return False
        module = dict.get(function.__globals__, "__name__")
        if lookup.is_installed_file(function.__code__.co_filename):
            return module in self._users_modules
        return not isinstance(module, str) or self.is_users_module(module)

    def has_named_parts(self, value: object) -> bool:
        """Whether only those attributes of an object count that some code names."""
        if is_a(value, ModuleType):
            return self.is_users_module(str(lookup.namespace(value).get("__name__")))
        if is_a(value, type):
            return self.is_users_class(value)
        return is_a(value, (SimpleNamespace, Namespace)) or self.is_users_class(type(value))

    def is_written(self, owner: object, key: object = None) -> bool:
        return (id(owner), key) in self.written

    def mark(self, owner: object, key: object = None) -> None:
        self.written[id(owner), key] = owner

    def read(self, function: FunctionType, arguments: Mapping[str, object], use: Use) -> Reached:
        """How far a use in a function leads."""
        value = self._root(function, arguments, use)
        for position, step in enumerate(use.steps):
            part = UNKNOWN if self.is_written(value) else self._step(value, step)
            if part is UNKNOWN:
                return Reached(value, use.steps[position:])
            value = part
        return Reached(value, ())

    def note_write(self, function: FunctionType, arguments: Mapping[str, object], use: Use) -> None:
        """Marks the target of an assignment."""
        if not use.steps:
            if use.scope == "global":
                self.mark(function.__globals__, use.root)
            elif use.root in function.__code__.co_freevars:
                self.mark(_cell(function, use.root))
            return
        *way, last = use.steps
        owner, left = self.read(function, arguments, use._replace(steps=tuple(way)))
        if is_a(owner, (Named, Bound)):
            return
        if not left and last.kind == "attribute":
            self.mark(_holder(owner), last.key)
        elif not left and last != COMPUTED and is_a(owner, (dict, list)):
            self.mark(owner, last.key)
        elif _is_all_of_it((*left, last)) and not self.has_named_parts(owner):
            self.mark(owner)

    def note_call(self, owner: object, steps: tuple[Step, ...]) -> None:
        """Marks an object if the steps end in a method that changes it."""
        if not steps or steps[-1].kind != "attribute":
            return
        *way, method = steps
        if is_a(owner, GENERATORS) and steps[0].key not in _NO_DRAWS:
            self.mark(owner)
        elif method.key in _MUTATORS and is_a(owner, _MUTABLE) and len(way) <= 1:
            # An object in a container may have an `update` of its own.
            targets = _members(owner) if way else [owner]
            if all(is_a(target, _MUTABLE) for target in targets):
                self.mark(owner, way[0].key if way else None)

    def attribute(self, owner: object, name: str) -> object:
        """An attribute of a module, a class or an instance, with a method as a `Bound`."""
        if self.is_written(_holder(owner), name):
            return STATE
        kind = owner if is_a(owner, type) else type(owner)
        found = lookup.definitions(kind, name)
        own: Mapping[str, object] = {} if owner is kind else lookup.namespace(owner)
        if is_a(owner, EnumType):
            own = owner._member_map_
        if found and type(found[0]) is MemberDescriptorType:
            return UNDEFINED if owner is kind else lookup.attributes(owner).get(name, UNDEFINED)
        is_computed = bool(found) and is_a(found[0], (property, cached_property))
        if name in own and not is_computed:
            return own[name]
        if any(self.is_written(base, name) for base in lookup.bases(kind)):
            return STATE
        if found:
            return bind(found[0], owner)
        has_fallback = "__getattr__" in own or lookup.definitions(type(owner), "__getattr__")
        return UNKNOWN if has_fallback else UNDEFINED

    def _root(self, function: FunctionType, arguments: Mapping[str, object], use: Use) -> object:
        variables = function.__globals__
        if use.scope == "import":
            return self._imported(use, dict.get(variables, "__package__"))
        if use.scope == "global":
            if use.root in _ABOUT_THE_FILE:
                return UNKNOWN
            if self.is_written(variables, use.root):
                return STATE
            missing = Named(f"builtins.{use.root}") if hasattr(builtins, use.root) else UNDEFINED
            return dict.get(variables, use.root, missing)
        if use.root not in function.__code__.co_freevars:
            return arguments.get(use.root, UNKNOWN)
        cell = _cell(function, use.root)
        if self.is_written(cell):
            return STATE
        with suppress(ValueError):
            return cell.cell_contents
        return UNDEFINED

    def _imported(self, use: Use, package: object) -> object:
        """A module that a function imports as it runs."""
        with suppress(Exception):
            name = importlib.util.resolve_name(use.root, str(package))
            # The other fingerprint looked into it, so this one must, even before any call.
            for module in sorted(self._users_modules):
                if f"{name}{''.join(map(str, use.steps))}.".startswith(f"{module}."):
                    importlib.import_module(module)
            if name in sys.modules and self.is_users_module(name):
                return sys.modules[name]
        return UNKNOWN

    def _step(self, value: object, step: Step) -> object:
        """The part that a step leads to, or UNKNOWN if the whole value has to count."""
        if is_a(value, (Named, Bound)) or step == COMPUTED:
            return UNKNOWN
        if step.kind == "item":
            if self.is_written(value, step.key):
                return STATE
            if type(value) is dict:
                return value.get(step.key, UNDEFINED)
            if (type(value) is list or type(value) is tuple) and isinstance(step.key, int):
                return value[step.key] if -len(value) <= step.key < len(value) else UNDEFINED
            return UNKNOWN
        name = str(step.key)
        if name in _ABOUT_THE_FILE:
            return STATE
        if not self.has_named_parts(value):
            # Of a function or an installed class's object, only what it holds itself is known.
            is_held = name in lookup.namespace(value) or self.is_written(value, name)
            is_known = is_held and not is_a(value, (ModuleType, type))
            return self.attribute(value, name) if is_known else UNKNOWN
        part = self.attribute(value, name)
        # A compiled method or field of a base class, such as `append`, works on the whole object.
        if type(part) is Bound and not is_a(part.function, FunctionType):
            return part if lookup.namespace(part.function) else UNKNOWN
        return part


def bind(definition: object, owner: object) -> object:
    """What a class's definition becomes when it is read from an instance or from the class."""
    is_class = is_a(owner, type)
    if type(definition) is staticmethod:
        return definition.__func__
    if type(definition) is classmethod:
        return Bound(definition.__func__, (owner if is_class else type(owner),))
    receiver = () if is_class else (owner,)
    if type(definition) is property:
        return Bound(definition.fget, receiver)
    if type(definition) is cached_property:
        return Bound(definition.func, receiver)
    if type(definition) is partialmethod:
        return Bound(definition.func, (*receiver, *definition.args), definition.keywords)
    if lookup.definitions(type(definition), "__get__"):
        return Bound(definition, receiver)
    return definition


def _cell(function: FunctionType, name: str) -> CellType:
    return (function.__closure__ or ())[function.__code__.co_freevars.index(name)]


def _members(container: object) -> list[object]:
    return list(dict.values(container)) if is_a(container, dict) else elements(container) or []


def _holder(owner: object) -> object:
    """A module's attributes are also its functions' globals."""
    return lookup.namespace(owner) if is_a(owner, ModuleType) else owner


def _is_all_of_it(steps: tuple[Step, ...]) -> bool:
    """Whether a write may hit any part. ``wells[k].hits = 0`` leaves the wells' other parts."""
    after = steps[steps.index(COMPUTED) :] if COMPUTED in steps else ()
    return not any(isinstance(step.key, str) for step in after)
