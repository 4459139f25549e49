"""Goes from functions to all that they read, and makes a graph of it."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType, MethodWrapperType, ModuleType
from typing import cast

import numpy as np

from . import installed, lookup, values
from .bytecode import parameters
from .code import digest, exact_hashes, outline_hash
from .graph import Node
from .lookup import is_a
from .paths import GENERATORS, STATE, UNDEFINED, UNKNOWN, Bound, Named, Paths, bind, holder
from .uses import REFLECTION, Step, Use, names, uses

#: A larger container of plain values gets one hash, and no node for each member.
_MOST_MEMBERS = 32
_LONGEST_LABEL = 100
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__"}
#: Special methods that play no part in a result.
_INCIDENTAL = {
    *("__repr__", "__str__", "__del__", "__init_subclass__", "__class_getitem__", "__set_name__"),
    *("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__annotate_func__"),
    "__hash__",
}
#: The installed base classes that call no methods of their subclasses but special ones.
_PASSIVE = ("builtins", "abc", "typing", "enum", "types", "argparse", "collections", lookup.PACKAGE)


class Walk:
    """Makes the graphs of functions that run together.

    Of an object that is passed around whole, those attributes count whose name is in any of the
    function's code.
    """

    def __init__(self, users_modules: frozenset[str]) -> None:
        self._paths, self._hasher = Paths(users_modules), values.Hasher()
        self.modules = self._paths.modules
        self._names: set[str] = set()
        #: By the ids in a value. Each holds on to its value, so that no other gets those ids.
        self._nodes: dict[object, tuple[Node, object]] = {}
        self._queue: deque[tuple[Node, object]] = deque()

    def graphs(self, functions: Mapping[str, object]) -> dict[str, Node]:
        """A name or a write may be met after its target, so it walks until none is new."""
        found: dict[str, set[str]] = {name: set() for name in functions}
        earlier_sizes = None
        while True:
            graphs = {name: self._graph(name, functions[name], found[name]) for name in functions}
            sizes = [len(self._paths.written), len(self._paths.updated), *map(len, found.values())]
            if sizes == earlier_sizes:
                return graphs
            earlier_sizes = sizes

    def _graph(self, label: str, function: object, known_names: set[str]) -> Node:
        self._names, self._nodes = known_names, {}
        root = self._node(label, function)
        while self._queue:
            node, value = self._queue.popleft()
            if type(value) is not Bound:
                self._object(node, value)
            elif type(value.function) is FunctionType:
                self._function(node, value.function, value)
            else:
                self._other_call(node, value)
        return root

    def _node(self, label: str, value: object) -> Node:
        """The node of a value. One that has parts waits in the queue for its hash and links."""
        if len(label) > _LONGEST_LABEL:
            label = "..." + label[-_LONGEST_LABEL // 2 :]
        if (number := values.shown(value)) is not None:
            return Node(label, number, is_number=True)
        if value is STATE or (self._paths.is_written(value) and not is_a(value, dict)):
            return Node(label, is_state=True)
        if type(value) is Named:
            return Node(label, digest(value.name))
        if not self._paths.has_named_parts(value) and (plain := self._hasher.single(value)):
            return Node(label, plain)
        value = self._as_call(value)
        key: object = id(value)
        if type(value) is Bound:
            keywords = [(name, id(part)) for name, part in value.keywords.items()]
            key = id(value.function), *map(id, value.positional), *keywords
        if key not in self._nodes:
            self._nodes[key] = Node(label), value
            self._queue.append(self._nodes[key])
        return self._nodes[key][0]

    def _link(self, node: Node, step: str, value: object, label: str | None = None) -> None:
        if value is not UNKNOWN:
            node.links[step] = self._node(label or node.label + step, value)

    def _as_call(self, value: object) -> object:
        """A function, a method or a partial as one `Bound`, and anything else as it is."""
        call = value if type(value) is Bound else Bound(value)
        while True:
            inner = call.function
            if type(inner) is MethodType:
                self._paths.note_call(inner.__self__, _method_step(inner.__func__))
                call = Bound(inner.__func__, (inner.__self__, *call.positional), call.keywords)
            elif is_a(inner, partial) and not self._paths.is_users_class(type(inner)):
                keywords = {**inner.keywords, **call.keywords}
                call = Bound(inner.func, (*inner.args, *call.positional), keywords)
            elif inner is value and type(inner) is not FunctionType:
                return value
            else:
                return call

    def _function(self, node: Node, function: FunctionType, call: Bound) -> None:
        code, paths = function.__code__, self._paths
        is_users, arguments = paths.is_users_function(function), _arguments(function, call)
        module = str(dict.get(function.__globals__, "__name__", "__main__"))
        for use in uses(code):
            # Of an installed function, only the closure may hold something of the user's.
            if not (is_users or (use.scope == "local" and use.root in code.co_freevars)):
                continue
            if use.action == "call":
                paths.note_call(*paths.read(function, arguments, use))
            elif use.action != "read":
                paths.note_write(function, arguments, use)
            else:
                value, left = paths.read(function, arguments, use)
                # An installed wrapper keeps its documentation in its closure.
                if is_users or not is_a(value, str):
                    self._link(node, str(use), value, _label(function, module, use, len(left)))

        held = lookup.attributes(function)
        if "__wrapped__" in held and (call.positional or not is_users):
            wrapped = Bound(held["__wrapped__"], call.positional[:1])
            self._link(node, "(wrapped)", wrapped, node.label)
        if not is_users:
            node.hash = digest(lookup.public_name(module, code.co_name))
            # The defaults of a dataclass's `__init__` are the user's too.
            own = arguments if paths.is_users_module(module) else _given(function, call)
            for name, value in sorted(own.items()):
                self._link(node, f"({name})", value, f"{name} of {node.label}")
            return
        self._names |= names(code)
        node.hash, node.exact = outline_hash(code), exact_hashes(code)
        if code.co_name != "<lambda>":
            node.label = _qualified(module, code.co_qualname.rpartition("<locals>.")[2])
        for name in sorted(held.keys() & self._names):
            self._link(node, f".{name}", paths.attribute(function, name))
        given = Named(",".join(sorted(arguments)))
        self._link(node, "(given)", given, f"the arguments of {node.label}")
        node.label = f"the code of {node.label}"

    def _other_call(self, node: Node, call: Bound) -> None:
        """Arguments that are bound to something other than a Python function."""
        node.hash = digest("call", len(call.positional), sorted(call.keywords))
        self._link(node, "(function)", call.function, node.label)
        wrapped = lookup.wrapped(call.function)
        if wrapped is not None:
            self._link(node, "(wrapped)", replace(call, function=wrapped), node.label)
            if not self._paths.has_named_parts(call.function):
                return
        for name, value in [*enumerate(call.positional), *sorted(call.keywords.items())]:
            self._link(node, f"({name})", value, f"argument {name} of {node.label}")

    def _object(self, node: Node, value: object) -> None:
        paths = self._paths
        if is_a(value, (BuiltinMethodType, MethodWrapperType)):
            owner = cast("BuiltinMethodType", value).__self__
            if not (owner is None or is_a(owner, ModuleType)):
                paths.note_call(owner, _method_step(value))
                self._link(node, "(self)", owner, node.label)
        if is_a(value, ModuleType):
            if paths.has_named_parts(value):
                node.hash = digest("module")
                self._named_parts(node, value, [])
            else:
                node.hash = digest(str(lookup.namespace(value).get("__name__")))
            return

        kind = lookup.class_of(value)
        users = [base for base in lookup.bases(kind) if paths.is_users_class(base)]
        nearest = next(base for base in lookup.bases(kind) if not paths.is_users_class(base))
        name = installed.name_of(nearest if users else value)
        if value is kind:
            node.hash = digest("class", name)
        else:
            node.hash = digest(name, self._hasher.single(value), self._members(node, value))
            for part_name, part in sorted(installed.contents(value, nearest).items()):
                if part_name == "__wrapped__":
                    self._link(node, "(wrapped)", part, node.label)
                elif not paths.is_written(value, part_name):
                    self._link(node, f".{part_name}", part)
        if paths.has_named_parts(value):
            self._named_parts(node, value, users)

    def _members(self, node: Node, value: object) -> object:
        """Links the members of a container. Returns what its own hash has to cover."""
        pairs = values.items(value)
        if pairs is not None and self._paths.is_written(value):
            # What the calls fill may hold settings too, under keys that the code names.
            named = [(key, part) for key, part in pairs if type(key) is str and key in self._names]
            self._pairs(node, value, named)
            return None
        members = values.elements(value)
        shape = np.asarray(value).shape if is_a(value, np.ndarray) else None
        is_large = len(pairs or members or ()) > _MOST_MEMBERS
        if is_large and (plain := self._hasher.members(value)):
            return shape, plain
        if pairs is not None:
            self._pairs(node, value, pairs)
        if members is None:
            return None
        if is_a(value, values.SETS):
            members.sort(key=self._order)
        for position, member in enumerate(members):
            is_state = self._paths.is_written(value, position)
            self._link(node, f"[{position}]", STATE if is_state else member)
        return shape, len(members)

    def _pairs(self, node: Node, owner: object, pairs: Sequence[tuple[object, object]]) -> None:
        """Links the values of a dictionary by the hashes of their keys."""
        found: dict[str, tuple[str, object]] = {}
        for position, (key, part) in enumerate(pairs):
            if (type(key) is str or type(key) is int) and self._paths.is_written(owner, key):
                continue
            step = self._hasher.whole(key)
            if step is None:
                step = f"at {position}"
                found[f"key {step}"] = f"a key of {node.label}", key
            text = repr(key) if type(key) is str else values.shown(key) or "..."
            found[step] = f"{node.label}[{text}]", part
        for step, (label, part) in sorted(found.items()):
            self._link(node, f"[{step}]", part, label)
        if not self._paths.is_written(owner):
            self._link(node, "(keys)", Named(digest(sorted(found))), f"the keys of {node.label}")

    def _order(self, member: object) -> str:
        """A place in a set that does not depend on addresses."""
        if type(member) is FunctionType:
            return outline_hash(member.__code__)
        held = lookup.attributes(member)
        plain = [(name, self._hasher.whole(held[name])) for name in sorted(held)]
        return self._hasher.whole(member) or digest(installed.name_of(member), plain)

    def _named_parts(self, node: Node, value: object, classes: list[type]) -> None:
        """Links the attributes and methods of a user's object that its functions may come to."""
        kind = lookup.class_of(value)
        own = {} if value is kind else lookup.attributes(value)
        bodies = [lookup.class_variables(base) for base in classes]
        # An installed base class may use any part, as one that calls `forward` does.
        has_active_base = any(
            lookup.package_of(base) not in _PASSIVE and not self._paths.is_users_class(base)
            for base in lookup.bases(kind)
        )
        all_count = has_active_base or not REFLECTION.isdisjoint(self._names)
        present = []
        for name in sorted({*own, *(name for body in bodies for name in body)}):
            defined = [body[name] for body in bodies if name in body]
            if name.startswith("__") and name.endswith("__"):
                counts = bool(defined) and self._is_special_method(name, defined[0], value is kind)
            else:
                counts = name in self._names or (all_count and not name.startswith("_abc"))
            if not counts or self._paths.is_written(holder(value), name):
                continue
            # A method that may never be called is not bound, lest a setter make state.
            may_be_used = name in own or name in self._names or name.endswith("__")
            part = self._paths.attribute(value if may_be_used else kind, name)
            if part is UNDEFINED or part is STATE or (has_active_base and is_a(part, GENERATORS)):
                continue
            self._link(node, f".{name}", part)
            if "super" in self._names:
                for depth, overridden in enumerate(defined[1:]):
                    self._link(node, f".{name}({depth})", bind(overridden, value))
            if not is_a(value, ModuleType):
                present.append(name)
        self._link(node, "(parts)", Named(",".join(present)), f"the attributes of {node.label}")

    def _is_special_method(self, name: str, definition: object, is_class: bool) -> bool:
        if name in _INCIDENTAL or (name in _CONSTRUCTORS and not is_class):
            return False
        function = definition.__func__ if type(definition) is staticmethod else definition
        if type(function) is FunctionType and self._paths.is_users_function(function):
            return True
        return name in ("__call__", "__init__")


def _method_step(function: object) -> tuple[Step, ...]:
    """The step to a method from its object. Only a compiled class is safe to ask for a name."""
    is_safe = lookup.is_compiled(type(function))
    return (Step("attribute", getattr(function, "__name__", None) if is_safe else None),)


def _qualified(module: str, name: str) -> str:
    return name if module in ("__main__", "__mp_main__") else f"{module}.{name}"


def _label(function: FunctionType, module: str, use: Use, left: int) -> str:
    """What a message calls a value, when so many steps of its use were `left` over."""
    text = str(use._replace(steps=use.steps[: len(use.steps) - left]))
    is_module = is_a(dict.get(function.__globals__, use.root), ModuleType)
    return _qualified(module, text) if use.scope == "global" and not is_module else text


def _given(function: FunctionType, call: Bound) -> dict[str, object]:
    """The arguments of a call, by the names of the parameters that take them."""
    code = function.__code__
    count = code.co_argcount
    named = parameters(code)[: count + code.co_kwonlyargcount]
    starred = parameters(code)[len(named) :]
    given = dict(zip(named[:count], call.positional, strict=False))
    given |= {name: value for name, value in call.keywords.items() if name in named}
    if starred and call.positional[count:]:
        given[starred[0]] = call.positional[count:]
    others = {name: value for name, value in call.keywords.items() if name not in named}
    if starred and others:
        given[starred[-1]] = others
    return given


def _arguments(function: FunctionType, call: Bound) -> dict[str, object]:
    """The arguments of a call, and the defaults of the others."""
    named = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = dict(zip(reversed(named), reversed(function.__defaults__ or ()), strict=False))
    return defaults | (function.__kwdefaults__ or {}) | _given(function, call)
