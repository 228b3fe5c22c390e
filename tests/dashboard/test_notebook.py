from pathlib import Path

import nbformat
import pytest
from bokeh.document import Document
from nbclient import NotebookClient

import trendbandits as tb
from trendbandits_app.notebook import tab
from trendbandits_app.tabs import TABS

TOUR = Path(__file__).parents[2] / "docs" / "tour.ipynb"
SMALL = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 4), lab={"rounds": 4, "runs": 9})


def test_the_example_runs_and_shows_its_plots_and_tabs(tmp_path):
    tour = nbformat.read(TOUR, 4)
    NotebookClient(tour, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in tour.cells for output in cell.get("outputs", ())]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    results = [output.data for output in outputs if output.output_type == "execute_result"]
    assert sum("docs_json" in result.get("text/html", "") for result in results) == 5
    assert (tmp_path / "regret.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", TABS)
def test_any_tab_stands_alone_with_its_export_and_follows_its_store(name):
    view = tab(name, SMALL)
    asked = []
    view.refresh = asked.append
    alone = view.__panel__()
    assert alone.get_root(Document()).references()
    assert "Report as HTML" in alone[0].tree
    view.store.update(seed=1)
    assert [scenario.seed for scenario in asked] == [0, 1]
