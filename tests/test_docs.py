"""Every Python example in the manual runs, and every link between its pages leads somewhere."""

import re
import shutil
from pathlib import Path

import pytest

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
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_model_page_lists_every_family_and_policy():
    text = (ROOT / "docs" / "model.md").read_text("utf-8")
    assert [name for name in (*FAMILIES, *POLICIES) if f"`{name}`" not in text] == []
