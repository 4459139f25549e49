"""Looks into objects without running any of their code, and tells users' from installed ones."""

from __future__ import annotations

import importlib.util
import os
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any, TypeGuard, TypeVar, cast

_Kind = TypeVar("_Kind")
PACKAGE = __name__.partition(".")[0]
_STANDARD_LIBRARY = os.path.realpath(sysconfig.get_path("stdlib"))
_IS_HEAP_TYPE = 1 << 9
_IS_IMMUTABLE_TYPE = 1 << 8


def is_a(value: object, kind: type[_Kind] | tuple[type[_Kind], ...]) -> TypeGuard[_Kind]:
    """As `isinstance`, which would ask the value for its ``__class__``."""
    return issubclass(type(value), kind)


def class_of(value: object) -> type:
    """The class of an instance. A class stands for itself."""
    return value if is_a(value, type) else type(value)


def _of_class(kind: type, name: str) -> Any:
    """A class's own attribute, past any ``__getattribute__`` of its metaclass."""
    return vars(type)[name].__get__(kind)


def bases(kind: type) -> tuple[type, ...]:
    """A class and its ancestors, in the order in which attributes are looked up."""
    return tuple(_of_class(kind, "__mro__"))


def class_variables(kind: type) -> Mapping[str, object]:
    """What the body of one class defines."""
    return cast("Mapping[str, object]", _of_class(kind, "__dict__"))


def definitions(kind: type, name: str) -> list[object]:
    """What a class and its ancestors define under a name. The first is the one in force."""
    return [body[name] for body in map(class_variables, bases(kind)) if name in body]


def namespace(value: object) -> dict[str, object]:
    """The ``__dict__`` of an object that is no class, or an empty one."""
    for descriptor in definitions(type(value), "__dict__"):
        if isinstance(descriptor, GetSetDescriptorType | MemberDescriptorType):
            found = descriptor.__get__(value)
            return found if is_a(found, dict) else {}
    return {}


def attributes(value: object) -> dict[str, object]:
    """What an object holds itself, in its ``__dict__`` and its slots."""
    found = {name: part for name, part in list(dict.items(namespace(value))) if type(name) is str}
    for body in map(class_variables, bases(type(value))):
        if "__slots__" in body:
            for name, slot in body.items():
                if type(slot) is MemberDescriptorType:
                    with suppress(AttributeError):
                        found[name] = slot.__get__(value)
    return found


def wrapped(value: object) -> object:
    """The function inside a decorator's result, or None."""
    found = namespace(value).get("__wrapped__")
    # What `jax.jit` returned loses that attribute in a pickle.
    if found is None and class_name(type(value)) == "PjitFunction":
        state = value.__getstate__()
        return state.get("fun") if isinstance(state, dict) else None
    return found


def module_of(kind: type) -> str:
    """The name of the module that defines a class."""
    with suppress(AttributeError):
        name = _of_class(kind, "__module__")
        return name if type(name) is str else ""
    return ""


def package_of(kind: type) -> str:
    return module_of(kind).partition(".")[0]


def class_name(kind: type) -> str:
    return str(_of_class(kind, "__name__"))


def public_name(module: str, name: str) -> str:
    """An installed thing's name, without the private modules among which a release may move it."""
    package, *inside = module.split(".")
    public = takewhile(lambda part: not part.startswith("_"), inside)
    return ".".join([package.lstrip("_"), *public, name])


def is_compiled(kind: type) -> bool:
    flags = _of_class(kind, "__flags__")
    return bool(flags & _IS_IMMUTABLE_TYPE or not flags & _IS_HEAP_TYPE)


def is_installed(module: str) -> bool:
    """Whether a module came with Python or from a package, and is not among the user's files."""
    if module.partition(".")[0] == PACKAGE:
        return True
    if module == "__main__":
        return False
    variables = namespace(sys.modules[module]) if module in sys.modules else {}
    file = variables.get("__file__")
    if isinstance(file, str):
        return is_installed_file(file)
    # A built-in module has no file, nor has a folder without ``__init__.py``.
    package = module.partition(".")[0]
    if package != module and is_a(sys.modules.get(package), ModuleType):
        return is_installed(package)
    return package in sys.stdlib_module_names


def is_users_package(name: str) -> bool:
    """Whether a top-level module, imported or not, is among the user's files."""
    if name in sys.modules:
        return not is_installed(name)
    spec = importlib.util.find_spec(name)
    if spec is None or name in sys.stdlib_module_names:
        return False
    return not any(map(is_installed_file, spec.submodule_search_locations or [spec.origin or ""]))


@lru_cache(maxsize=4096)
def is_installed_file(file: str) -> bool:
    if file.startswith("<"):
        return file.startswith("<frozen")
    path = Path(os.path.realpath(file))
    if {"site-packages", "dist-packages"} & {*path.parts} or path.is_relative_to(_STANDARD_LIBRARY):
        return True
    folders = [Path(os.path.realpath(entry)) for entry in sys.path if isinstance(entry, str)]
    return any(
        path.relative_to(folder).parts[0] in _installed_in(folder)
        for folder in folders
        if folder in path.parents
    )


@lru_cache(maxsize=256)
def _installed_in(folder: Path) -> set[str]:
    """The packages that an installer has put into a folder, as ``pip install --target`` does."""
    found: set[str] = set()
    with suppress(OSError):
        for record in folder.glob("*.dist-info/RECORD"):
            lines = record.read_text("utf-8", "replace").splitlines()
            found |= {line.partition(",")[0].partition("/")[0] for line in lines}
    return found
