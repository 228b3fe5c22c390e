"""Rooms: what each side may do, what is kept, and the class's results."""

import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

import trendbandits as tb
from trendbandits.game.game import Game
from trendbandits.rooms import nicknames
from trendbandits.rooms import results as class_results
from trendbandits.rooms import room as limits
from trendbandits.rooms.database import Database
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.results import results
from trendbandits.rooms.room import Attempt, NoRoom
from trendbandits.rooms.student import Student, TooFast
from trendbandits.runtime.control import Control

DESIGN = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 6), policies=["greedy"], play={"seed": 106})


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path / "rooms.sqlite")


@pytest.fixture
def lecturer(database):
    return Lecturer.open(database, DESIGN)


@pytest.fixture
def join(database, lecturer):
    def join(name, token=None):
        student = Student(database, lecturer.room().code.lower(), token or name.ljust(16, "."))
        student.join(name)
        return student

    return join


def turn(student):
    return student.turn(student.seat().game, attempt(student).step)


def attempt(student):
    return student.seat().player.attempt


def test_a_repeated_or_overtaken_message_counts_once(lecturer, join):
    ann = join("Ann")
    join("Ann")
    assert ann.turn(1, 0) is None  # not started
    lecturer.start()
    first, twin = ann.turn(1, 0), ann.turn(1, 0)
    first.pull(1)
    twin.pull(0)
    assert ann.turn(1, 0) is None
    late = ann.turn(1, 1)
    lecturer.end()
    late.pull(0)
    lecturer.another_game()
    lecturer.start()
    assert ann.turn(1, 0) is None
    late.pull(0)
    assert [[p.attempt.moves for p in lecturer.players(n)] for n in (1, 2)] == [[b"\1"], [b""]]


def test_connections_that_race_share_one_room_and_pull_once(tmp_path, lecturer, join):
    join("Ann")
    lecturer.start()
    code = lecturer.room().code

    def play(_):
        ann = Student(Database(tmp_path / "rooms.sqlite"), code, "Ann".ljust(16, "."))
        for step in range(6):
            if mine := ann.turn(1, step):
                mine.pull(step % 2)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(play, range(4)))
    [player] = lecturer.players()
    assert (player.attempt.moves, player.attempt.step) == (bytes([0, 1] * 3), 6)
    dealt = Game.deal(DESIGN.problem, player.attempt.seed)
    assert player.attempt.score == dealt.with_moves([0, 1] * 3).score


def test_draws_are_secret_fresh_and_shared_only_if_chosen(lecturer, join):
    join("Ann")
    lecturer.start()
    join("Late")
    with pytest.raises(ValueError, match="only before a game starts"):
        lecturer.set_rules(same_draws=False)
    lecturer.end()
    lecturer.another_game()
    lecturer.set_rules(same_draws=False)
    lecturer.start()
    seeds = [[p.attempt.seed for p in lecturer.players(game)] for game in (1, 2)]
    assert [len(set(each)) for each in seeds] == [1, 2]
    assert len({*seeds[0], *seeds[1]}) == 3
    assert min(*seeds[0], *seeds[1]) > 10**6  # fails once in billions
    assert lecturer.room().design.play.seed != 106


def test_help_needs_the_lecturers_leave_and_is_counted(lecturer, join):
    ann = join("Ann")
    lecturer.start()
    turn(ann).pull(0)
    helps = {
        "undo": lambda: turn(ann).undo(),
        "hints": lambda: turn(ann).count_hint(),
        "autoplay": lambda: turn(ann).autoplay((1,) * 6),
    }
    for rule, use in helps.items():
        with pytest.raises(ValueError, match=f"not allowed {rule}"):
            use()
        lecturer.set_rules(**{rule: True})
        use()
    turn(ann).pull(0)  # one too many
    assert (attempt(ann).undos, attempt(ann).hints, attempt(ann).autoplayed) == (1, 1, 6)
    assert attempt(ann).moves == b"\1" * 6
    lecturer.end()
    lecturer.reveal()
    assert turn(ann) is None  # so no undo once the means are known


def test_only_the_key_of_a_room_controls_it(database, lecturer, join):
    ann = join("Ann")
    for key in ("", lecturer.room().code, "Ann".ljust(16, ".")):
        for action in ("players", "start", "reveal", "delete"):
            with pytest.raises(NoRoom):
                getattr(Lecturer(database, key), action)()
    Lecturer.open(database, DESIGN).remove(ann.seat().player.id)
    assert ann.seat().is_in_game
    lecturer.remove(ann.seat().player.id)
    assert not ann.seat().is_in_game
    Lecturer.open(database, DESIGN).let_back_in(ann.seat().player.id)
    assert lecturer.players() == []


def names(players):
    return [player.name for player in players]


def test_a_removed_player_keeps_their_earlier_games_and_can_be_let_back_in(lecturer, join):
    ann = join("Ann")
    bob = join("Bob")
    for game in (1, 2):
        lecturer.another_game()
        lecturer.start()
        for student in (ann, bob):
            turn(student).pull(game - 1)
        if game == 1:
            lecturer.end()
    before = lecturer.players()
    under_way = turn(ann)
    lecturer.remove(before[0].id)
    under_way.pull(0)
    assert turn(ann) is None
    assert [names(lecturer.players(game)) for game in (1, 2)] == [["Ann", "Bob"], ["Bob"]]
    assert [bob.standing(lecturer.room(), game, 0).players for game in (1, 2)] == [2, 1]
    assert ann.seat(1).player.attempt.moves == b"\0"

    lecturer.remove(before[0].id, from_game=1)
    assert names(lecturer.players(1)) == ["Bob"]
    assert ann.seat(1).game == 2
    assert ann.earlier_scores(lecturer.room(), ann.seat().player) == {}
    lecturer.set_rules(joining=False)
    lecturer.let_back_in(before[0].id)
    assert lecturer.players() == before


def test_a_removed_player_joins_again_only_by_another_nickname(lecturer, join, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PLAYERS", 1)
    rude = join("Rude")
    player_id = rude.seat().player.id
    lecturer.remove(player_id)
    lecturer.start()
    with pytest.raises(ValueError, match="removed that nickname"):
        rude.join("rude")
    rude.join("Polite")
    turn(rude).pull(1)
    assert [(p.id, p.name, p.attempt.moves) for p in lecturer.players()] == [
        (player_id, "Polite", b"\1")
    ]
    lecturer.remove(player_id)
    join("Bob")  # the place is free
    with pytest.raises(ValueError, match="full"):
        lecturer.let_back_in(player_id)


def test_another_game_reveals_nothing_by_itself(lecturer):
    for _ in range(2):
        lecturer.start()
        lecturer.end()
        lecturer.another_game()
    lecturer.start()
    lecturer.reveal(3)
    lecturer.end()
    for _ in range(2):  # a second click must not reveal the present game
        lecturer.reveal(2)
    assert [lecturer.room().phase_of(game) for game in (1, 2, 3)] == ["ended", "revealed", "ended"]


def test_both_sides_learn_what_became_of_a_room(database, monkeypatch):
    def fates(lecturer, code):
        found = set()
        for ask in (lecturer.room, Student(database, code, "t" * 16).seat):
            with pytest.raises(NoRoom) as refusal:
                ask()
            found.add(refusal.value.fate)
        return found

    def opened():
        lecturer = Lecturer.open(database, DESIGN)
        return lecturer, lecturer.room().code

    monkeypatch.setattr(limits, "MAX_ROOMS", 1)
    monkeypatch.setattr(limits, "MAX_FORMER_ROOMS", 2)
    displaced = opened()
    deleted = opened()
    deleted[0].delete()
    expired = opened()
    later = time.time() + limits.LIFETIME_DAYS * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert fates(*displaced) == {"displaced"}
    assert fates(*expired) == {"expired"}
    opened()  # this erases the expired room, and forgets the oldest fate
    assert fates(*displaced) == {"unknown"}
    assert fates(*deleted) == {"deleted"}
    assert fates(*expired) == {"expired"}


def test_nicknames(lecturer, join):
    assert nicknames.cleaned("  Zoë \u202e\x00 <b>\n") == "Zoë <b>"
    join("Ann")
    for name, why in ("ＡＮＮ", "has that nickname"), ("\u200b ", "1 to 24"), ("x" * 25, "1 to 24"):
        with pytest.raises(ValueError, match=why):
            join(name)
    lecturer.set_rules(joining=False)
    with pytest.raises(ValueError, match="closed"):
        join("Bob")


INVISIBLE = "\u3164\u115f\u1160\uffa0\u2800\u034f\u17b4\u180b\u200d\u2060\ufe0f\ufffc\U000e0100"


def test_a_nickname_must_be_seen_and_look_like_no_other(join):
    join("Ann")
    for letter in INVISIBLE:
        with pytest.raises(ValueError, match="can be seen"):
            join(letter * 2)
        with pytest.raises(ValueError, match="has that nickname"):
            join(f"Ann{letter}")
    with pytest.raises(ValueError, match="can be seen"):
        join("\u0301")  # an accent on nothing
    for name in ("민준", "李", "می\u200cنا", "❤\ufe0f", "👩\u200d🔬", "\U0001fae8", "प्रिया", "?"):
        assert join(name).seat().player.name == name


def test_limits(database, lecturer, join, monkeypatch):
    for name in ("MAX_PLAYERS", "MAX_GAMES"):
        monkeypatch.setattr(limits, name, 1)
    monkeypatch.setattr(limits, "MAX_ROOMS", 2)
    ann = join("Ann")
    with pytest.raises(ValueError, match="full"):
        join("Bob")
    empty = Lecturer.open(database, DESIGN)
    used = Lecturer.open(database, DESIGN)  # the empty room makes way
    with pytest.raises(NoRoom):
        empty.room()
    Student(database, used.room().code, "t" * 16).join("Cy")
    with pytest.raises(ValueError, match="its 2 rooms"):
        Lecturer.open(database, DESIGN)
    with pytest.raises(ValueError, match="2 to 10 arms"):
        Lecturer.open(database, DESIGN.replace(problem=tb.Problem([tb.Arm()] * 11, 6)))

    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    lecturer.set_rules(hints=True)
    lecturer.start()
    with pytest.raises(TooFast):
        for _ in range(limits.MOVES_AT_ONCE + 2):
            turn(ann).count_hint()
    assert attempt(ann).hints >= limits.MOVES_AT_ONCE
    now += 1
    turn(ann).pull(0)
    lecturer.end()
    with pytest.raises(ValueError, match="Open another"):
        lecturer.another_game()

    now += limits.LIFETIME_DAYS * 86_400
    with pytest.raises(NoRoom):
        ann.seat()
    Lecturer.open(database, DESIGN)
    assert database.read("SELECT * FROM players") == database.read("SELECT * FROM attempts") == []


def test_a_helper_that_is_out_of_reach_is_refused(database):
    lecturer = Lecturer.open(database, DESIGN.replace(problem=tb.Problem([tb.Arm()] * 4, 300)))
    with pytest.raises(ValueError):
        lecturer.set_rules(helper="optimal", hints=True)
    assert not lecturer.room().rules.hints


@pytest.mark.parametrize(
    ("script", "why"),
    [("PRAGMA user_version = 99", "newer"), ("PRAGMA application_id = 7", "another program")],
)
def test_a_file_of_another_version_or_program_is_left_alone(tmp_path, lecturer, script, why):
    other = sqlite3.connect(tmp_path / "rooms.sqlite")
    assert other.execute("PRAGMA user_version").fetchall() == [(2,)]
    assert lecturer.key not in "".join(other.iterdump())
    other.executescript(script)
    with pytest.raises(ValueError, match=why):
        Lecturer.open(Database(tmp_path / "rooms.sqlite"), DESIGN)
    assert other.execute("SELECT count(*) FROM rooms").fetchall() == [(1,)]
    other.close()


@cache
def q_value(counts, arm, left):
    """Uniform priors and no trend. `counts` has each arm's pulls and successes."""
    pulls, won = counts[arm]
    chance, total = (won + 1) / (pulls + 2), 0
    for outcome, weight in (1, chance), (0, 1 - chance):
        after = tuple((pulls + 1, won + outcome) if k == arm else c for k, c in enumerate(counts))
        rest = max(q_value(after, k, left - 1) for k in range(len(counts))) if left > 1 else 0
        total += weight * (outcome + rest)
    return total


@pytest.mark.parametrize("same_draws", [True, False])
def test_the_results_are_those_of_the_definitions(same_draws):
    rng = np.random.default_rng(3)
    attempts = [
        Attempt(5 if same_draws else k, bytes(rng.integers(0, 2, 6 if k else 2).tolist()))
        for k in range(25)
    ]
    found = results(DESIGN, attempts, Control())
    lost, times, totals, shares = Counter(), Counter(), [], np.zeros((6, 2))
    for each in attempts:
        game, counts = Game.deal(DESIGN.problem, each.seed).with_moves(each.moves), [(0, 0)] * 2
        totals.append(0)
        for played, (arm, won) in enumerate(zip(each.moves, game.outcomes.tolist(), strict=True)):
            q = [q_value(tuple(counts), k, 6 - played) for k in range(2)]
            totals[-1] += max(q) - q[arm]
            lost[counts[arm], counts[1 - arm]] += max(q) - q[arm]
            times[counts[arm], counts[1 - arm]] += 1
            shares[played, arm if same_draws else int(arm != game.means.argmax())] += 1
            counts[arm] = counts[arm][0] + 1, counts[arm][1] + won
    np.testing.assert_allclose(found.costs, totals, atol=1e-12)
    np.testing.assert_allclose(found.shares, shares / shares.sum(axis=1, keepdims=True))
    worst, mistake = max((k for k in lost if times[k] > 1), key=lost.get), found.mistake
    made = tuple((mistake.pulls[k], mistake.successes[k]) for k in (mistake.pulled, mistake.best))
    assert (made, mistake.players) == (worst, times[worst])
    assert mistake.cost * mistake.players == pytest.approx(lost[worst])
    assert found.finished.tolist() == [False] + [True] * 24
    game = found.games[-1]
    assert found.regrets[-1] == pytest.approx(6 * game.means.max() - game.pulls[-1] @ game.means)
    assert [rival.scores.size for rival in found.rivals.values()] == [1 if same_draws else 25] * 2


def test_what_would_take_too_long_is_left_out_with_a_reason(monkeypatch):
    monkeypatch.setattr(class_results, "MOST_SECONDS", 0)
    found = results(DESIGN, [Attempt(1, b"\0\1")], Control())
    assert (found.costs, found.mistake, found.rivals, len(found.gaps)) == (None, None, {}, 3)
