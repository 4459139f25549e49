"""Follows a name in a function, such as ``self.limits["far"]``, to the value that it stands for."""

from __future__ import annotations

import builtins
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


#: The class of a named tuple's fields, which has no public name.
_TUPLE_FIELD = type(Reached.value)


class Paths:
    """Follows names, and remembers the places that the code writes to."""

    def __init__(self, users_modules: frozenset[str]) -> None:
        self._users_modules = users_modules
        self._classes: dict[int, tuple[type, bool]] = {}
        #: The modules that were taken for the user's.
        self.modules: set[str] = set()
        #: By the id of an object, and a key in it or None for all of it. It keeps the object alive.
        self.written: dict[tuple[int, object], object] = {}
        #: The places that are state whatever they hold. The others are only while they are unset.
        self.updated: set[tuple[int, object]] = set()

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
        is_namespace = is_a(value, (SimpleNamespace, Namespace))
        return is_namespace or self.is_users_class(lookup.class_of(value))

    def is_written(self, owner: object, key: object = None) -> bool:
        return (id(owner), key) in self.written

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
        is_update = use.action == "update"
        if not use.steps:
            if use.scope == "global":
                self._mark(function.__globals__, use.root, is_update)
            elif use.root in function.__code__.co_freevars:
                self._mark(_cell(function, use.root), None, is_update)
            return
        last = use.steps[-1]
        owner, left = self.read(function, arguments, use._replace(steps=use.steps[:-1]))
        if is_a(owner, (Named, Bound)):
            return
        if not left and last.kind == "attribute":
            self._mark(holder(owner), last.key, is_update)
        elif not left and last != COMPUTED and is_a(owner, (dict, list)):
            self._mark(owner, last.key, is_update)
        elif _may_hit_any_part((*left, last)) and not self.has_named_parts(owner):
            self._mark(owner)

    def note_call(self, owner: object, steps: tuple[Step, ...]) -> None:
        """Marks an object if the steps end in a method that changes it."""
        if not steps or steps[-1].kind != "attribute":
            return
        *between, method = steps
        if is_a(owner, GENERATORS) and steps[0].key not in _NO_DRAWS:
            self._mark(owner)
        elif method.key in _MUTATORS and is_a(owner, _MUTABLE) and len(between) <= 1:
            # An object in a container may have an `update` of its own.
            targets = _members(owner) if between else [owner]
            if all(is_a(target, _MUTABLE) for target in targets):
                self._mark(owner, between[0].key if between else None)

    def _mark(self, owner: object, key: object = None, is_update: bool = True) -> None:
        self.written[id(owner), key] = owner
        if is_update:
            self.updated.add((id(owner), key))

    def _unless_state(self, owner: object, key: object, value: object) -> object:
        """The `value` at a place, or STATE. What is only assigned may be a setting."""
        is_unset = value is None or value is UNDEFINED
        is_state = (id(owner), key) in (self.written if is_unset else self.updated)
        return STATE if is_state else value

    def attribute(self, owner: object, name: str) -> object:
        """An attribute of a module, a class or an instance, with a method as a `Bound`."""
        value = _attribute(owner, name)
        if name not in lookup.namespace(owner):
            for base in lookup.bases(lookup.class_of(owner)):
                value = self._unless_state(base, name, value)
        return self._unless_state(holder(owner), name, value)

    def _root(self, function: FunctionType, arguments: Mapping[str, object], use: Use) -> object:
        variables = function.__globals__
        if use.scope == "import":
            return self._imported(use, dict.get(variables, "__package__"))
        if use.scope == "global":
            if use.root in _ABOUT_THE_FILE:
                return UNKNOWN
            missing = Named(f"builtins.{use.root}") if hasattr(builtins, use.root) else UNDEFINED
            return self._unless_state(variables, use.root, dict.get(variables, use.root, missing))
        if use.root not in function.__code__.co_freevars:
            return arguments.get(use.root, UNKNOWN)
        cell, value = _cell(function, use.root), UNDEFINED
        with suppress(ValueError):
            value = cell.cell_contents
        return self._unless_state(cell, None, value)

    def _imported(self, use: Use, package: object) -> object:
        """A module of the user's that a function imports as it runs, which it may not have yet."""
        with suppress(Exception, SystemExit):
            name = importlib.util.resolve_name(use.root, str(package))
            top = name.partition(".")[0]
            is_listed = any(module.partition(".")[0] == top for module in self._users_modules)
            if is_listed or lookup.is_users_package(top):
                # The first step may lead to a module in a package, which is then imported too.
                members = [str(step.key) for step in use.steps[:1]]
                __import__(name, fromlist=members)
                return sys.modules[name]
        return UNKNOWN

    def _step(self, value: object, step: Step) -> object:
        """The part that a step leads to, or UNKNOWN if the whole value has to count."""
        if is_a(value, (Named, Bound)) or step == COMPUTED:
            return UNKNOWN
        if step.kind == "item":
            return self._unless_state(value, step.key, _item(value, step.key))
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


def _item(container: object, key: object) -> object:
    if type(container) is dict:
        return container.get(key, UNDEFINED)
    if (type(container) is list or type(container) is tuple) and isinstance(key, int):
        return container[key] if -len(container) <= key < len(container) else UNDEFINED
    return UNKNOWN


def _attribute(owner: object, name: str) -> object:
    """As `getattr`, but without running a property or a ``__getattr__``."""
    kind = lookup.class_of(owner)
    found = lookup.definitions(kind, name)
    own = owner._member_map_ if is_a(owner, EnumType) else lookup.namespace(owner)
    if found and type(found[0]) is MemberDescriptorType:
        return UNDEFINED if owner is kind else lookup.attributes(owner).get(name, UNDEFINED)
    is_computed = bool(found) and is_a(found[0], (property, cached_property))
    if name in own and not is_computed:
        return own[name]
    if found:
        return bind(found[0], owner)
    has_fallback = "__getattr__" in own or lookup.definitions(type(owner), "__getattr__")
    return UNKNOWN if has_fallback else UNDEFINED


def bind(definition: object, owner: object) -> object:
    """What a class's definition becomes when it is read from an instance or from the class."""
    is_class = is_a(owner, type)
    if type(definition) is staticmethod:
        return definition.__func__
    if type(definition) is classmethod:
        return Bound(definition.__func__, (lookup.class_of(owner),))
    receiver = () if is_class else (owner,)
    if type(definition) is property:
        return Bound(definition.fget, receiver)
    if type(definition) is cached_property:
        return Bound(definition.func, receiver)
    if type(definition) is _TUPLE_FIELD and not is_class:
        return definition.__get__(owner)  # type: ignore[attr-defined]
    if type(definition) is partialmethod:
        return Bound(definition.func, (*receiver, *definition.args), definition.keywords)
    if lookup.definitions(type(definition), "__get__"):
        return Bound(definition, receiver)
    return definition


def _cell(function: FunctionType, name: str) -> CellType:
    return (function.__closure__ or ())[function.__code__.co_freevars.index(name)]


def _members(container: object) -> list[object]:
    return list(dict.values(container)) if is_a(container, dict) else elements(container) or []


def holder(owner: object) -> object:
    """What a write to an attribute changes. A module's attributes are its functions' globals."""
    return lookup.namespace(owner) if is_a(owner, ModuleType) else owner


def _may_hit_any_part(steps: tuple[Step, ...]) -> bool:
    """``wells[k] = 0`` may, while ``wells[k].hits = 0`` leaves the wells' other parts."""
    after = steps[steps.index(COMPUTED) :] if COMPUTED in steps else ()
    return not any(isinstance(step.key, str) for step in after)
