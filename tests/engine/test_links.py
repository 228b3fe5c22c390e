import json
from urllib.parse import quote

import pytest

import trendbandits as tb
from trendbandits.cli import main
from trendbandits.scenario.presets import PRESETS, UNLISTED

GAP = tb.presets["Crossing the gap"]
SHORT = GAP.replace(problem=tb.Problem(GAP.problem.arms, 3), policies=["greedy"], pin=GAP)


def test_every_preset_has_a_name_of_its_own_and_comes_back_from_its_link():
    assert len(tb.presets) == sum(map(len, PRESETS.values())) + len(UNLISTED)
    assert all(tb.load_scenario(preset.link()) == preset for preset in tb.presets.values())


def test_a_link_shows_nothing_to_the_server_and_survives_mail():
    link = SHORT.link("https://example.org/bandits/?s=old#s=older")
    page, fragment = link.split("#")
    assert page == "https://example.org/bandits/"
    for mailed in link, f" {link[:70]}\r\n{link[70:]}\n", f"{page}#{quote(fragment)}":
        assert tb.load_scenario(mailed) == SHORT


def test_a_link_cut_inside_its_pin_opens_its_scenario():
    with pytest.warns(UserWarning, match="pin is left out: damaged"):
        assert tb.load_scenario(SHORT.link()[:-40]) == SHORT.replace(pin=None)
    with pytest.raises(ValueError, match="link: damaged"):
        tb.load_scenario(SHORT.link()[:100])
    with pytest.raises(ValueError, match="holds no scenario"):
        tb.load_scenario("http://localhost:5006/")


def test_run_takes_a_link_and_gives_one(capsys, tmp_path):
    options = ["-p", "ucb1", "--link", "--dashboard", "http://hall:80/", "-o", f"{tmp_path}/a.csv"]
    for more, read in (
        ([], lambda out: out.split()[-1]),
        (["--json"], lambda out: json.loads(out)["link"]),
    ):
        with pytest.raises(SystemExit, match="0"):
            main(["run", SHORT.link(), *options, *more])
        link = read(capsys.readouterr().out)
        assert link.startswith("http://hall:80/#s=")
        assert tb.load_scenario(link) == SHORT.replace(policies=["ucb1"])
