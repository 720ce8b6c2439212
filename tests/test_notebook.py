from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "docs/basin-total.ipynb"
# Drawing a version's figures takes longer than all the rest.
BEFORE = "from snowdepth_training.versions import build; build.draw_figures = lambda inputs: []"
AFTER = "print(*totals.iloc[0][['lower_m3', 'upper_m3']])"


@pytest.mark.system
def test_the_notebook_runs_to_a_total_that_holds_the_truth(tmp_path, monkeypatch):
    for name in ("TMPDIR", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    before, after = map(nbformat.v4.new_code_cell, (BEFORE, AFTER))
    notebook.cells = [before, *notebook.cells, after]
    NotebookClient(notebook, timeout=280, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / "run.ipynb")
    shown = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output.text for output in shown if output.get("name") == "stderr"]
    lower, upper = map(float, shown[-1].text.split())
    assert lower < float(shown[-2].data["text/plain"]) < upper
    assert sum("mathjax_ignore" in x.get("data", {}).get("text/html", "") for x in shown) == 3
