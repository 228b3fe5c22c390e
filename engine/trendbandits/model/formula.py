"""Typed formulas in n, evaluated in floating point so that no input can run for long."""

import ast
import operator
from collections.abc import Callable
from functools import lru_cache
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
FUNCTIONS = {**_UNARY, "min": min, "max": max}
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
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_STRUCTURE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.IfExp, ast.Load)
_AS_PYTHON = str.maketrans({"^": "**", "×": "*", "·": "*", "−": "-", "≤": "<=", "≥": ">="})


class _FloatEval(SimpleEval):
    def _eval(self, node: ast.AST) -> np.float64:
        return np.float64(super()._eval(node))


def parse(text: str) -> ast.expr:
    """The formula's syntax tree, or a ValueError that says what to change."""
    try:
        tree = ast.parse(text.strip().lower().translate(_AS_PYTHON), mode="eval").body
    except (SyntaxError, ValueError):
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
        case ast.Constant(value=int() | float()):
            pass
        case ast.Tuple():
            raise ValueError("the formula has a stray comma; write decimals with a point")
        case _ if not isinstance(node, _STRUCTURE) and type(node) not in _OPERATORS:
            raise ValueError("the formula may hold only numbers, n, arithmetic and comparisons")


@lru_cache(maxsize=64)
def tabulate(text: str, count: int) -> tuple[float, ...]:
    """The formula at n = 1 … count. Overflow and 0/0 come back as inf and nan."""
    tree = parse(text)
    names = dict(_CONSTANTS)
    evaluator = _FloatEval(operators=_OPERATORS, functions=FUNCTIONS, names=names)
    values = []
    with np.errstate(all="ignore"):
        for n in range(1, count + 1):
            names["n"] = n
            try:
                values.append(float(evaluator.eval(text, previously_parsed=tree)))
            except OverflowError:  # a typed integer beyond the largest float
                values.append(np.inf)
    return tuple(values)
