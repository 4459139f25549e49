"""Every example in the docs and the docstrings runs."""

import doctest
import importlib
import pkgutil
import re
import runpy

import pytest

import euclidean_gas as eg
from support import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PRINTED = re.compile(r"^```text\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(eg.__path__, "euclidean_gas.")
    if not module.name.endswith("__main__")
]


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, capsys):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        lines_before = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(lines_before + block[1], page, "exec"), namespace)
    if page.name == "tutorial.md":
        assert capsys.readouterr().out == "".join(PRINTED.findall(text))
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", text):
        assert (page.parent / target).exists(), f"broken link to {target}"


@pytest.mark.parametrize("name", ["euclidean_gas", *MODULES])
def test_docstrings_run_with_nothing_but_their_own_imports(name):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(importlib.import_module(name), globs={}, optionflags=flags).failed == 0


def test_the_site_has_a_page_for_every_public_name():
    pages = dict(runpy.run_path(str(ROOT / "docs" / "site" / "api_pages.py"))["pages"]())
    assert len({name.lower() for name in pages}) == len(pages)
    documented = {name.split("/")[1] for name in pages}
    private = re.compile(r"\._|\.legacy")
    packages = [name for name in ["euclidean_gas", *MODULES] if not private.search(name)]
    assert set(packages) <= documented
    for package in packages:
        for name in importlib.import_module(package).__all__:
            assert {f"{package}.{name}", f"euclidean_gas.{name}"} & documented
