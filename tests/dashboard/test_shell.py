import threading

import trendbandits as tb
from trendbandits.scenario.files import to_link
from trendbandits.scenario.presets import DEFAULT
from trendbandits_app.jobs.pool import Job
from trendbandits_app.shell import Shell


def test_a_hidden_tab_draws_nothing_against_the_next_scenario():
    three = DEFAULT.replace(problem=tb.Problem([tb.Arm()] * 3, 4), means=None, policies=())
    shell = Shell({"s": to_link(three)})
    regret, drawn, finish = shell.view, [], threading.Event()
    regret.runner.request({("current", "ucb1"): Job("waits", lambda **_: finish.wait(30))})
    regret.draw = lambda: drawn.append(shell.store.scenario)
    regret.runner._reported = None  # as if a result had just arrived
    shell.store.open(DEFAULT.replace(tab="states"))
    finish.set()
    assert drawn == []
    shell.store.open(three)
    assert drawn == [three]
