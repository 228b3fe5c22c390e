"""Typed formulas in n, evaluated in floating point so that no input can run for long."""

import ast
import operator
import sys
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from simpleeval import SimpleEval

_UNARY: dict[str, Callable[..., Any]] = {
    "exp": np.exp,
    "log": np.log,
    "ln": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "abs": np.abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": np.round,
}
FUNCTIONS = {
    **_UNARY,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
_CONSTANTS = {"pi": np.pi, "e": np.e}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: np.logical_not,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_STRUCTURE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.IfExp, ast.Load)
_AS_PYTHON = str.maketrans({"^": "**", "×": "*", "·": "*", "−": "-", "≤": "<=", "≥": ">="})


class _ArrayEval(SimpleEval):
    """Evaluates all pulls at once. Every branch is computed, and each pull takes its own."""

    def _eval(self, node: ast.AST) -> np.ndarray:
        return np.asarray(super()._eval(node), dtype=float)

    def _eval_ifexp(self, node: ast.IfExp) -> np.ndarray:
        return np.where(self._eval(node.test), self._eval(node.body), self._eval(node.orelse))

    def _eval_boolop(self, node: ast.BoolOp) -> np.ndarray:
        values = map(self._eval, node.values)
        if isinstance(node.op, ast.And):
            return reduce(lambda left, right: np.where(left, right, left), values)
        return reduce(lambda left, right: np.where(left, left, right), values)

    def _eval_compare(self, node: ast.Compare) -> np.ndarray:
        pairs = pairwise(map(self._eval, [node.left, *node.comparators]))
        links = (self.operators[type(op)](*pair) for op, pair in zip(node.ops, pairs, strict=True))
        return reduce(np.logical_and, links)


def parse(text: str) -> ast.expr:
    """The formula's syntax tree, or a ValueError that says what to change."""
    if "#" in text:  # Python would drop the rest in silence
        raise ValueError("the formula may not hold a #")
    try:
        tree = ast.parse(text.strip().lower().translate(_AS_PYTHON), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):  # the last is the parser's own depth limit
        raise ValueError(
            "the formula cannot be read; write it like 1 - 0.8*exp(-n/16), with * for every product"
        ) from None
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        if node not in called:
            _check(node)
    return tree


def _check(node: ast.AST) -> None:
    match node:
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in FUNCTIONS:
            if (len(node.args) == 1) != (name in _UNARY) or not node.args:
                wanted = "one argument" if name in _UNARY else "two or more arguments"
                raise ValueError(f"{name}() takes {wanted}")
        case ast.Call():
            raise ValueError(f"the formula may call only {', '.join(FUNCTIONS)}")
        case ast.Name(id=name):
            if name != "n" and name not in _CONSTANTS:
                raise ValueError(f"the formula uses '{name}', but may use only n, pi and e")
        case ast.Constant(value=int() | float() as number):
            if number > sys.float_info.max:
                raise ValueError("the formula holds a number that is too large")
        case ast.Tuple():
            raise ValueError("the formula has a stray comma; write decimals with a point")
        case _ if not isinstance(node, _STRUCTURE) and type(node) not in _OPERATORS:
            raise ValueError("the formula may hold only numbers, n, arithmetic and comparisons")


def tabulate(text: str, n: np.ndarray) -> np.ndarray:
    """The formula at each n. Overflow and 0/0 come back as inf and nan."""
    evaluator = _ArrayEval(operators=_OPERATORS, functions=FUNCTIONS, names={**_CONSTANTS, "n": n})
    with np.errstate(all="ignore"):
        return np.full(n.shape, evaluator.eval(text, previously_parsed=parse(text)))
