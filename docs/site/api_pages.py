"""Writes a page for each public name into docs/api, and fits the docstrings to the site."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from pprint import pformat
from textwrap import indent
from types import ModuleType
from typing import TYPE_CHECKING, Any

import euclidean_gas

# The tests read the list of pages where Sphinx is not installed.
if TYPE_CHECKING:
    from sphinx.application import Sphinx

#: What a docstring says of a member that is public only to the package's other files.
INTERNAL = "for the package's own use"
#: A constant has no docstring.
CONSTANTS = {
    "STAGES": "The names of the stages of a step, in order.",
    "BY_NAME": "The module's ready-made classes, by the names that experiment files use.",
    "__version__": "The version of the package.",
}


def public_modules() -> list[ModuleType]:
    members = (getattr(euclidean_gas, name) for name in euclidean_gas.__all__)
    return [euclidean_gas, *filter(inspect.ismodule, members)]


def own_names(module: ModuleType) -> list[str]:
    """A module's public names, without those that have their page under the package itself."""
    return [
        name
        for name in module.__all__
        if not inspect.ismodule(value := getattr(module, name))
        and (module is euclidean_gas or getattr(euclidean_gas, name, None) is not value)
    ]


def heading(name: str) -> str:
    title = re.sub("^euclidean_gas", "eg", name).replace("_", r"\_")
    return f"{title}\n{'=' * len(title)}\n\n"


def name_page(module: ModuleType, name: str) -> str:
    value, start = getattr(module, name), f".. currentmodule:: {module.__name__}\n\n"
    if inspect.isclass(value):
        body = f".. autoclass:: {name}\n   :members:\n   :special-members: __call__\n"
        if value.__base__ not in (object, tuple):
            body += "   :show-inheritance:\n"
    elif callable(value):
        body = f".. autofunction:: {name}\n"
    else:
        shown = pformat(list(value) if isinstance(value, dict) else value, compact=True)
        body = f".. py:data:: {name}\n\n   {CONSTANTS[name]} ::\n\n{indent(shown, ' ' * 6)}\n"
    return heading(f"{module.__name__}.{name}") + start + body


def module_page(module: ModuleType) -> str:
    path, own = module.__name__, own_names(module)
    names = own if module is euclidean_gas else module.__all__
    rows = "".join(f"   ~{path if name in own else 'euclidean_gas'}.{name}\n" for name in names)
    pages = "".join(f"   {name} <../{page_name(module, name)}>\n" for name in own)
    return (
        f"{heading(path)}.. automodule:: {path}\n\n.. currentmodule:: None\n\n"
        f".. autosummary::\n   :signatures: none\n\n{rows}\n.. toctree::\n   :hidden:\n\n{pages}"
    )


def pages() -> Iterator[tuple[str, str]]:
    """Each page's name and text."""
    for module in public_modules():
        yield f"modules/{module.__name__}", module_page(module)
        for name in own_names(module):
            yield page_name(module, name), name_page(module, name)


def page_name(module: ModuleType, name: str) -> str:
    """The folder keeps eg.Ensemble apart from eg.ensemble where file names ignore case."""
    return f"{'classes' if name[0].isupper() else 'functions'}/{module.__name__}.{name}"


def write_pages(app: Sphinx) -> None:
    """Leaves unchanged pages alone, so that a second build is quick."""
    folder = Path(app.srcdir) / "api"
    wanted = {folder / f"{name}.rst": text for name, text in pages()}
    for stale in set(folder.rglob("*.rst")) - wanted.keys():
        stale.unlink()
    for path, text in wanted.items():
        if not path.exists() or path.read_text("utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")


def prepare_docstring(
    app: Sphinx, what: str, name: str, _: Any, options: Any, lines: list[str]
) -> None:
    """Runs before napoleon, which takes what precedes an attribute's first colon for its type."""
    if text := CONSTANTS.get(name.rpartition(".")[2]):
        lines[:] = [text]
    if what in ("attribute", "property") and lines and ":" in lines[0]:
        lines[0] = f": {lines[0]}"


def fit_docstring(
    app: Sphinx, what: str, name: str, _: Any, options: Any, lines: list[str]
) -> None:
    """Links to the manual and to names under ``eg``, and keeps the bars of |x| as they are."""
    for k, line in enumerate(lines):
        if line.lstrip().startswith((">>>", "...")):
            continue
        line = re.sub(r"``docs/([\w-]+)\.md``", r":doc:`/\1`", line)
        line = re.sub(r"(?<!`)`eg\.([\w.]+)`", r"`eg.\1 <euclidean_gas.\1>`", line)
        parts = re.split(r"(``.*?``)", line)
        parts[::2] = [part.replace("|", r"\|") for part in parts[::2]]
        lines[k] = "".join(parts)


def written_signature(app: Sphinx, what: str, name: str, value: Any, *_: Any) -> Any:
    """The signature as the source has it, since autodoc would expand the aliases."""
    if what not in ("class", "function", "method") or not callable(value):
        return None
    try:
        signature = inspect.signature(value)
    except ValueError:
        return None
    parameters = [
        parameter.replace(annotation=as_written(parameter.annotation))
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    returned = None if what == "class" else signature.return_annotation
    return str(inspect.Signature(parameters)), returned if isinstance(returned, str) else None


class Written(str):
    """Text that a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def as_written(annotation: Any) -> Any:
    text = getattr(annotation, "__forward_arg__", annotation)
    return Written(text) if isinstance(text, str) else annotation


def is_skipped(app: Sphinx, what: str, name: str, value: Any, *_: Any) -> bool | None:
    text = " ".join((getattr(value, "__doc__", None) or "").split())
    return name == "engine" or INTERNAL in text or text.startswith("Alias for field") or None


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-process-docstring", prepare_docstring, priority=0)
    app.connect("autodoc-process-docstring", fit_docstring)
    app.connect("autodoc-process-signature", written_signature)
    app.connect("autodoc-skip-member", is_skipped)
    return {"parallel_read_safe": True}
