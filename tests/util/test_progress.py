"""The progress bar, in a real Jupyter kernel."""

import nbformat
import pytest
from nbclient import NotebookClient

CELLS = {
    "setup": """
import sys, time
sys.modules["ipywidgets"] = None
import euclidean_gas as eg
config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
def run(seconds, **options):
    eg.Swarm(config, bowl, n=5).run(8, callback=lambda _: time.sleep(seconds / 8), **options)
""",
    "asked": "run(0.4, progress=True)",
    "long": "run(0.9)",
    "short": "run(0)",
    "declined": "run(0.6, progress=False)",
    "ensemble": "eg.ensemble(config, bowl, n=5, steps=4, seeds=2, progress=True);",
}


@pytest.fixture(scope="module")
def outputs():
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS.values()]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=60).execute()
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


@pytest.mark.parametrize("cell", ["asked", "long", "ensemble"])
def test_a_bar_leaves_one_output_with_its_final_count(outputs, cell):
    (output,) = outputs[cell]
    assert output.data["text/plain"].startswith("100%|█")
    assert " 8/8 " in output.data["text/plain"]


@pytest.mark.parametrize("cell", ["setup", "short", "declined"])
def test_without_a_bar_there_is_no_output(outputs, cell):
    assert outputs[cell] == []
