"""Cuts, classes and derived features: a small part of Python's grammar, parsed and never executed."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np

from jetloom.errors import JetloomError, suggest
from jetloom.ragged import Array, Ragged
from jetloom.table import Table, node_kind

MAX_LENGTH, MAX_DEPTH = 4000, 100

_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: (getattr(np, name), 1) for name in ("abs", "sqrt", "log", "log10", "log1p", "exp", "sign", "isfinite")},
    **{name: (getattr(np, name), 1) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsinh")},
    **{name: (getattr(np, name), 2) for name in ("minimum", "maximum", "hypot", "arctan2")},
    "where": (np.where, 3),
    "clip": (np.clip, 3),
}
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.float_power,
}
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_CONSTANTS = {"pi": np.pi, "true": True, "false": False}


def _extreme(choose: Any) -> Callable[[Ragged, Array], Array]:
    def per_row(nodes: Ragged, values: Array) -> Array:
        found, filled = np.zeros(nodes.n_rows), nodes.counts > 0
        found[filled] = choose.reduceat(values, nodes.offsets[:-1][filled])
        return found

    return per_row


# Each gives one number for a jet's nodes, and zero for a jet that has none.
_REDUCTIONS: dict[str, Callable[[Ragged, Array], Array]] = {
    "sum": Ragged.sum,
    "count": lambda nodes, values: nodes.sum(values != 0),
    "any": lambda nodes, values: nodes.sum(values != 0) > 0,
    "mean": lambda nodes, values: nodes.sum(values) / np.maximum(nodes.counts, 1),
    "max": _extreme(np.maximum),
    "min": _extreme(np.minimum),
}


@dataclass(frozen=True)
class Expression:
    """`kind` is the kind of node that it gives a value for, or None for one value a jet."""

    compute: Callable[[Table], Any]
    columns: frozenset[str] = frozenset()
    kind: str | None = None

    def __call__(self, table: Table, kind: str | None = None) -> Array:
        """One value for each node of `kind`, or for each jet."""
        with np.errstate(all="ignore"):
            values = self._spread(table, kind)
        return np.broadcast_to(values, table.nodes[kind].n_items if kind else table.n_rows)

    def _spread(self, table: Table, kind: str | None) -> Any:
        values = self.compute(table)
        return values[table.nodes[kind].row] if kind and not self.kind and np.ndim(values) else values

    def holds(self, table: Table, kind: str | None = None) -> Array:
        return self(table, kind).astype(bool)


@cache
def parse(text: str) -> Expression:
    """Read an expression.

    >>> jets = Table(3, {"pt": np.array([15.0, 30.0, 300.0])})
    >>> parse("20 < pt < 250").holds(jets).tolist()
    [False, True, False]
    """
    if len(text) > MAX_LENGTH:
        raise JetloomError(
            f"An expression has {len(text)} characters; the limit is {MAX_LENGTH}. Name parts as features."
        )
    try:
        tree = ast.parse(" ".join(text.split()), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise JetloomError(
            f"Cannot read the expression {text!r}. Compare with ==, !=, <, >; join with and, or, not; "
            "close every bracket; give no units."
        ) from error
    return _build(tree.body, 0)


def _build(node: ast.expr, depth: int) -> Expression:
    if depth > MAX_DEPTH:
        raise JetloomError(f"An expression nests more than {MAX_DEPTH} deep. Name parts of it as features.")

    def apply(function: Callable[..., Any], *operands: ast.expr) -> Expression:
        return _combine(function, [_build(operand, depth + 1) for operand in operands])

    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e300:
            return Expression(lambda _: value if abs(value) < 2**63 else float(value))
        case ast.Name(id=name) if name in _CONSTANTS:
            return Expression(lambda _: _CONSTANTS[name])
        case ast.Name(id=name):
            return Expression(lambda table: table[name], frozenset([name]), node_kind(name))
        case ast.UnaryOp(op=ast.Not() | ast.Invert(), operand=operand):
            return apply(np.logical_not, operand)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return apply(lambda value: (-1 if isinstance(sign, ast.USub) else 1) * _widen(value), operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
            return apply(lambda a, b: _ARITHMETIC[type(op)](_widen(a), _widen(b)), left, right)
        case ast.BinOp(left=left, op=ast.BitAnd() | ast.BitOr() as op, right=right):
            if not (_is_condition(left) and _is_condition(right)):
                raise JetloomError(
                    f"In {ast.unparse(node)!r}, & and | bind more tightly than comparisons. Write `and` and `or`."
                )
            return apply(np.logical_and if isinstance(op, ast.BitAnd) else np.logical_or, left, right)
        case ast.BoolOp(op=join, values=values):
            both = np.logical_and if isinstance(join, ast.And) else np.logical_or
            return apply(lambda *flags: reduce(both, flags), *values)
        case ast.Compare(
            left=left,
            ops=[ast.In() | ast.NotIn() as test],
            comparators=[ast.Tuple(elts=options) | ast.List(elts=options) | ast.Set(elts=options)],
        ) if options:
            return apply(lambda value, *all_of: _among(value, all_of) != isinstance(test, ast.NotIn), left, *options)
        case ast.Compare(left=left, ops=ops, comparators=rest) if all(type(op) in _COMPARISONS for op in ops):
            return apply(lambda *values: _chain(ops, values), left, *rest)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return _call(name, [_build(argument, depth + 1) for argument in arguments])
    hint = " Write ** for a power." if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor) else ""
    raise JetloomError(
        f"{ast.unparse(node)!r} is not allowed in an expression: use columns, numbers, arithmetic, comparisons, "
        f"and, or, not, in, and functions such as abs.{hint}"
    )


def _is_condition(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.BitAnd | ast.BitOr)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not | ast.Invert)
    return isinstance(node, ast.Compare | ast.BoolOp)


def _widen(value: Any) -> Any:
    """Flags and 8-bit counts would wrap around in arithmetic, and give half-precision logarithms."""
    return value.astype(np.int64) if isinstance(value, np.ndarray) and value.dtype.kind in "biu" else value


def _among(value: Any, options: tuple[Any, ...]) -> Any:
    return reduce(np.logical_or, [value == option for option in options])


def _chain(ops: list[ast.cmpop], values: tuple[Any, ...]) -> Any:
    return reduce(np.logical_and, [_COMPARISONS[type(op)](*values[i : i + 2]) for i, op in enumerate(ops)])


def _combine(function: Callable[..., Any], operands: list[Expression]) -> Expression:
    kinds = sorted({operand.kind for operand in operands if operand.kind})
    if len(kinds) > 1:
        raise JetloomError(
            f"{kinds[0]}_* and {kinds[1]}_* columns cannot be combined. Reduce one first, as with sum()."
        )
    kind = kinds[0] if kinds else None
    columns = frozenset().union(*(operand.columns for operand in operands))
    return Expression(lambda table: function(*(operand._spread(table, kind) for operand in operands)), columns, kind)


def _call(name: str, arguments: list[Expression]) -> Expression:
    if name in _REDUCTIONS:
        if len(arguments) != 1 or not (kind := arguments[0].kind):
            raise JetloomError(
                f"{name}() takes one track_* or part_* expression. For two values, write minimum() or maximum()."
            )
        inner = arguments[0]
        return Expression(lambda table: _REDUCTIONS[name](table.nodes[kind], inner(table, kind)), inner.columns)
    if name not in _FUNCTIONS:
        raise JetloomError(f"Unknown function {name!r}. {suggest(name, [*_FUNCTIONS, *_REDUCTIONS])}")
    function, arity = _FUNCTIONS[name]
    if len(arguments) != arity:
        raise JetloomError(f"{name}() takes {arity} argument{'s' * (arity > 1)}, not {len(arguments)}.")
    return _combine(lambda *values: function(*map(_widen, values)), arguments)
