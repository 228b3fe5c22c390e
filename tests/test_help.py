"""`help()` of every public name gives its arguments and an example, and the examples run."""

import dataclasses
import doctest
import inspect
import re

import pytest
import typer

import trendbandits as tb
from trendbandits import cli, plots
from trendbandits.advice import Advice
from trendbandits.advice.prospects import Prospects
from trendbandits.data.log import Log
from trendbandits.data.trend_fit import TrendFit
from trendbandits.evaluation.bound import Bound
from trendbandits.solver.estimate import Estimate
from trendbandits.solver.solution import Solution
from trendbandits_app import notebook

RESULTS = (Advice, Bound, Estimate, Log, Prospects, Solution, TrendFit)
PUBLIC = {
    **{module.__name__: module for module in (tb, plots)},
    **{result.__name__: result for result in RESULTS},
    **{
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (tb, tb.trends, plots, notebook)
        for name in module.__all__
        if name != "presets"  # a mapping has no docstring, so the package's describes it
    },
}
COMMANDS = typer.main.get_command(cli.app).commands


def parameters(thing):
    if dataclasses.is_dataclass(thing):
        return [field.name for field in dataclasses.fields(thing) if field.name[0] != "_"]
    if inspect.ismodule(thing) or thing is tb.Cancelled:
        return []
    if thing is tb.Scenario:
        return list(thing.model_fields)
    return list(inspect.signature(thing).parameters)


def unnamed(names, thing):
    """Those of the names that its docstring does not have in backticks."""
    return [name for name in names if not re.search(rf"`{name}\b", thing.__doc__)]


@pytest.mark.parametrize("name", PUBLIC)
def test_help_names_every_argument_and_has_an_example(name):
    thing = PUBLIC[name]
    assert ">>> " in (thing.__doc__ or "")
    assert unnamed(parameters(thing), thing) == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_run_by_themselves(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(examples, out=report.append)
    assert outcome.attempted and not outcome.failed, "".join(report)


def test_help_names_every_variable_of_the_datasets():
    problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=4)
    datasets = {
        tb.evaluate: tb.evaluate(problem, ["ucb1"], method="simulate", runs=10, spread=True),
        tb.gittins_errors: tb.gittins_errors(problem),
        tb.sweep: tb.sweep(tb.Scenario(problem=problem, runs=10), "horizon=2:3:2", spread=True),
    }
    for function, dataset in datasets.items():
        labels = [name for name in dataset.coords if name not in dataset.dims]
        assert unnamed([*dataset.data_vars, *labels, *dataset.attrs], function) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_explains_every_option_and_has_an_example(name):
    command = COMMANDS[name]
    assert [each.name for each in command.params if not each.help] == []
    examples = re.findall(rf"^\s*trendbandits {name}\b.*", command.help, re.MULTILINE)
    assert examples
    known = {flag for each in command.params for flag in each.opts}
    assert set(re.findall(r" (--?[a-z][a-z-]*)", " ".join(examples))) <= known
    assert not command.get_short_help_str(limit=63).endswith("...")  # as the overview cuts it
