import gc
import json
import subprocess
import sys
import weakref

import pytest

import trendbandits as tb
from trendbandits.scenario.files import from_json
from trendbandits.scenario.presets import DEFAULT, PRESETS
from trendbandits_app.captions import as_it_stands
from trendbandits_app.header import Header
from trendbandits_app.shell import Dashboard
from trendbandits_app.state import Store
from trendbandits_app.tabs import TABS


def test_a_hidden_tab_draws_nothing_against_the_next_scenario(open_page):
    three = DEFAULT.replace(problem=tb.Problem([tb.Arm()] * 3, 4), means=None, policies=["ucb1"])
    page = open_page(three.replace(policies=()))
    regret = page.view
    drawn = []
    with page.pool.paused():
        page.store.open(three)
        regret.draw = lambda: drawn.append(page.store.scenario)
        page.store.open(DEFAULT.replace(tab="states"))
        regret.runner.run()  # its result then arrives behind the other tab
    assert regret.runner.results and drawn == []
    page.store.open(three)
    assert drawn == [three]


def test_every_preset_opens_from_the_menu_and_ends_a_comparison(inline_pool, monkeypatch):
    monkeypatch.setattr(inline_pool, "start", lambda job, task: None)  # other tests compute them
    shell = Dashboard(DEFAULT.replace(pin=DEFAULT))
    for group, presets in PRESETS.items():
        for number, preset in enumerate(presets):
            shell.header.bar.act(f"{group}/{number}")
            assert shell.store.scenario == preset
            assert json.loads(shell.header.banner.tree)[0]["value"] == preset.note
            assert shell.view.problems() == []
    assert shell.store.pinned is None
    shell.close()


def test_a_presets_note_goes_when_it_no_longer_holds_and_a_users_stays():
    edited = DEFAULT.replace(means=(0.1, 0.2), policies=())
    header = Header(Store(edited), lambda: None)
    header.show()
    assert "Crossing the gap (edited)" in header.banner.tree
    assert DEFAULT.note not in header.banner.tree
    header.banner.act("button:Back to the preset")
    assert header.store.scenario == DEFAULT

    assert as_it_stands(edited) == edited.replace(name="Crossing the gap (edited)", note="")
    for unchanged in edited.replace(note="Mine"), DEFAULT.replace(policies=["greedy"], tab="lab"):
        assert as_it_stands(unchanged) == unchanged


def test_no_page_can_meet_pandas_half_imported_by_a_worker():
    code = "import sys, trendbandits_app.startup; sys.modules['pandas'].DataFrame"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_saved_file_holds_the_pin_and_only_a_true_note():
    edited = DEFAULT.replace(means=(0.1, 0.2))
    header = Header(Store(edited.replace(pin=DEFAULT)), lambda: None)
    saved = []
    header.bar.download = lambda name, content: saved.append(from_json(content))
    header.show()
    header.bar.act("button:Save to a file")
    assert saved == [edited.replace(name="Crossing the gap (edited)", note="", pin=DEFAULT)]


def test_a_name_shows_without_a_note():
    header = Header(Store(DEFAULT.replace(name="Mine", note="")), lambda: None)
    header.show()
    assert json.loads(header.banner.tree)[0]["lead"] == "Mine"


def test_opening_a_page_changes_no_setting_of_the_process():
    code = """
import gc, sys
import panel as pn
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.settings import settings
from panel.io.resources import Resources

def now():
    process = sys.getswitchinterval(), gc.get_freeze_count(), gc.get_threshold()
    classes = dict(vars(PropertyDescriptor)), dict(vars(Resources))
    return process, classes, repr(pn.config.param.values()), settings.perform_document_validation()

before = now()
from trendbandits_app.page import create_page
create_page()[-1].receive({"address": "", "first": True})
assert now() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("tab", TABS)
def test_a_closed_dashboard_is_forgotten(tab, inline_pool):
    shell = Dashboard(DEFAULT.replace(tab=tab, problem=tb.Problem([tb.Arm()] * 2, 5)))
    shell.close()
    store = weakref.ref(shell.store)
    del shell
    gc.collect()
    assert store() is None


def test_the_opening_note_comes_with_a_way_to_the_trend_until_it_is_edited(open_page):
    page = open_page(DEFAULT.replace(policies=()))
    assert page.controls()["button:Show the trend"]["style"] == "opens-designer"
    page.act("slider:Horizon", 9)
    assert "button:Show the trend" not in page.controls()
