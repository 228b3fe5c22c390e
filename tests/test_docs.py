"""Every Python example in the manual runs, and every link between its pages leads somewhere."""

import re
import shutil
from pathlib import Path

import pytest

import trendbandits as tb
from trendbandits.model.trend import FAMILIES
from trendbandits.policies import POLICIES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)
        printed = capsys.readouterr().out
        for promised in re.findall(r"# prints (.*)", example):
            assert promised in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_their_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in anchors, name


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("model.md", FAMILIES),
        ("policies.md", POLICIES),
        ("python.md", set(tb.__all__) - {"Cancelled"}),
    ],
)
def test_the_reference_lists_every_name(page, names):
    text = (ROOT / "docs" / page).read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_lesson_names_presets_that_exist():
    text = (ROOT / "docs" / "teach.md").read_text("utf-8")
    assert set(re.findall(r"\*\*(.+?)\*\*", text)) <= set(tb.presets)
