"""What holds for the package as a whole: its public names, and its privacy."""

import ast
import inspect
import re
import shutil
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

import euclidean_gas as eg
from support import ROOT

SOURCES = sorted(Path(eg.__file__).parent.rglob("*.py"))


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def defined_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.id if isinstance(node, ast.Name) else node.attr


def test_no_file_uses_the_private_names_of_another():
    trees = {path: ast.parse(path.read_text(encoding="utf-8")) for path in SOURCES}
    own = {path: set(filter(is_private, defined_names(tree))) for path, tree in trees.items()}
    modules = {part for path in SOURCES for part in (path.stem, path.parent.name)}
    ours = set().union(*own.values()) - modules
    for path, tree in trees.items():
        used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        used |= {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
        assert not (used & ours) - own[path], path


def test_every_name_in_the_docs_is_reachable_from_a_bare_import():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    names = sorted(set(re.findall(r"\beg(?:\.\w+)+", text)))
    assert {"eg.StoreError", "eg.regions.Ball", "eg.storage.check"} <= set(names)
    subprocess.run(
        [sys.executable, "-c", "import euclidean_gas as eg;" + ";".join(names)], check=True
    )


def test_help_explains_each_field_of_the_configuration():
    fields = eg.GasConfig(2).to_dict()
    parameters = inspect.signature(eg.GasConfig).parameters
    assert set(parameters) == set(fields)
    for name, value in fields.items():
        assert name == "d" or parameters[name].default == value
        assert re.search(rf"^\s*(\w+, )*{name}\b.*\n\s+\S", eg.GasConfig.__doc__, re.MULTILINE), (
            name
        )


@pytest.mark.parametrize("name", ["Swarm", "Swarm.run", "ensemble", "load", "resume", "minimize"])
def test_signatures_are_readable(name):
    signature = inspect.signature(reduce(getattr, name.split("."), eg))
    assert not re.search(r"numpy\._typing|euclidean_gas\._| at 0x", str(signature))
    assert signature.return_annotation not in ("Any", inspect.Signature.empty)


@pytest.mark.parametrize("crate", ["base", "core", "minimize"])
def test_a_published_crate_has_the_licence(crate):
    assert (ROOT / "rust" / crate / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Cargo")
def test_the_wheel_has_the_licence_of_each_crate_in_it():
    command = "cargo tree --package euclidean-gas-bindings --edges normal --prefix none"
    tree = subprocess.check_output(command.split(), cwd=ROOT, text=True)
    used = set(re.findall(r"^(?!euclidean-gas)(\S+) v(\S+)", tree, re.MULTILINE))
    licences = (ROOT / "THIRD-PARTY-LICENSES.yml").read_text(encoding="utf-8")
    listed = set(re.findall(r"package_name: (\S+)\s+package_version: (\S+)", licences))
    assert "pyo3" in dict(used)
    assert not used - listed, "run platforms/write-licenses"
