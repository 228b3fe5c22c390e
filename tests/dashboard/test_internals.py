"""The private parts of libraries that `internals.py` uses. These tests fail when one changes."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import panel as pn
from bokeh.document import Document
from panel.custom import JSComponent
from panel.io import document as panels_documents
from pyviz_comms import Comm

from trendbandits_app import internals
from trendbandits_app.forms.form import Form

ROOT = Path(__file__).parents[2]


def test_a_callback_runs_before_python_waits_for_its_threads():
    code = """
import threading
from trendbandits_app import internals

ending = threading.Event()
internals.before_threads_are_joined(ending.set)
threading.Thread(target=lambda: print(ending.wait(30))).start()
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ended.stdout == "True\n"


def test_panel_still_asks_whether_a_page_is_connected_where_we_mark_it():
    document = Document()
    internals.mark_connected(document)
    assert pn.state._connected[document]
    assert "state._connected.get(doc)" in inspect.getsource(panels_documents)


def test_the_browser_cannot_change_a_components_parameters():
    assert isinstance(inspect.getattr_static(JSComponent, "_linked_properties"), property)
    form = Form()
    model = form.get_root(Document())
    model.data.tree = "[1]"
    assert form.tree == "[]"


def test_a_component_learns_that_a_notebook_shows_it():
    form = Form()
    shown = []
    form.shown_in_notebook = shown.append
    form.get_root(Document())
    notebook = Document()
    form.get_root(notebook, Comm())
    assert shown == [notebook]


def test_no_other_module_reaches_into_a_library():
    sources = [*ROOT.glob("dashboard/**/*.py"), *ROOT.glob("engine/trendbandits/plots/*.py")]
    reaches = []
    for source in sources:
        for node in ast.walk(ast.parse(source.read_text("utf-8"))):
            if not isinstance(node, ast.Attribute) or source.name == "internals.py":
                continue
            is_private = node.attr.startswith("_") and not node.attr.endswith("__")
            is_of_a_named_tuple = node.attr in ("_asdict", "_replace", "_fields")
            if is_private and not is_of_a_named_tuple and ast.unparse(node.value) != "self":
                reaches.append(f"{source.name}: {ast.unparse(node)}")
    assert reaches == []
