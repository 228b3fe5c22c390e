"""Typed formulas in n, evaluated in floating point so that no input can run for long."""

import ast
import operator
import sys
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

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
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **_UNARY,
    "min": np.minimum,
    "max": np.maximum,
}
_CONSTANTS = {"pi": np.pi, "e": np.e}
_OPERATORS: dict[type, Callable[..., Any]] = {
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
            if name in _UNARY and len(node.args) != 1:
                raise ValueError(f"{name}() takes one argument")
            if name not in _UNARY and len(node.args) < 2:
                raise ValueError(f"{name}() takes two or more arguments")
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
    with np.errstate(all="ignore"):
        return np.full(n.shape, _value(parse(text), n))


def _value(node: ast.expr, n: np.ndarray) -> np.ndarray:
    """A checked node at all pulls at once. Each branch is computed, and a pull takes its own."""
    result: Any
    match node:
        case ast.Constant(value=number):
            result = number
        case ast.Name(id=name):
            result = n if name == "n" else _CONSTANTS[name]
        case ast.UnaryOp(op=sign, operand=operand):
            result = _OPERATORS[type(sign)](_value(operand, n))
        case ast.BinOp(left=left, op=sign, right=right):
            result = _OPERATORS[type(sign)](_value(left, n), _value(right, n))
        case ast.Call(func=ast.Name(id=name), args=[argument]):
            result = FUNCTIONS[name](_value(argument, n))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            result = reduce(FUNCTIONS[name], (_value(argument, n) for argument in arguments))
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            result = np.where(_value(test, n), _value(body, n), _value(otherwise, n))
        case ast.BoolOp(op=sign, values=parts):
            join = _and if isinstance(sign, ast.And) else _or
            result = reduce(join, (_value(part, n) for part in parts))
        case ast.Compare(left=left, ops=signs, comparators=others):
            sides = pairwise(_value(side, n) for side in (left, *others))
            result = True
            for sign_between, (first, second) in zip(signs, sides, strict=True):
                result = result & _OPERATORS[type(sign_between)](first, second)
    return np.asarray(result, dtype=float)


def _and(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where(left, right, left)


def _or(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where(left, left, right)
