"""Integer ops as terms of unbounded arithmetic, in which z3 is far quicker than in bit-vectors.

An `i1` is a `Bool`. What cannot be said exactly is left out, and its result is then free.
"""

from collections.abc import Sequence

from xdsl.ir import Operation

from ...dialects.builder import INTEGER_PREDICATES, predicate_of
from ...dialects.traits import Interval
from .solver import number

_MAX_EASY_DIVISOR = 1024
_ON_BOOLS = {"arith.andi": "and", "arith.ori": "or", "arith.xori": "xor"}
_ARITHMETIC = {"arith.addi": "+", "arith.subi": "-", "arith.muli": "*"}
_RELATIONS = {"eq": "=", "ne": "distinct", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def on_bools(op: Operation, operands: Sequence[str]) -> str | None:
    """For an op whose first operand is an `i1`."""
    if op.name in _ON_BOOLS:
        return f"({_ON_BOOLS[op.name]} {operands[0]} {operands[1]})"
    if op.name == "arith.select":
        return f"(ite {' '.join(operands)})"
    if op.name in ("arith.extui", "arith.extsi"):
        return f"(ite {operands[0]} {number(1 if op.name == 'arith.extui' else -1)} 0)"
    if (
        op.name == "arith.cmpi"
        and (predicate := predicate_of(op, INTEGER_PREDICATES)) in _RELATIONS
    ):
        return f"({_RELATIONS[predicate]} {operands[0]} {operands[1]})"
    return None


def comparison(op: Operation, operands: Sequence[str], width: int) -> str:
    predicate = predicate_of(op, INTEGER_PREDICATES)
    sides = [_unsigned(it, width) if predicate[0] == "u" else it for it in operands]
    return f"({_RELATIONS[predicate[-2:]]} {sides[0]} {sides[1]})"


def _unsigned(term: str, width: int) -> str:
    return f"(ite (< {term} 0) (+ {term} {1 << width}) {term})"


def _magnitude(term: str, size: Interval) -> str:
    return term if size[0] >= 0 else f"(abs {term})"


def exact_term(
    name: str, operands: Sequence[str], sizes: Sequence[Interval], width: int
) -> str | None:
    """An op's result before it wraps. For a division it holds only if the divisor is not 0."""
    a, b = operands[0], operands[-1]
    constant = sizes[-1][0] if sizes[-1][0] == sizes[-1][1] else None
    natural = all(size[0] >= 0 for size in sizes)
    name = name[:-2] + "si" if natural and name.endswith("ui") else name
    match name:
        case _ if name in _ARITHMETIC:
            return f"({_ARITHMETIC[name]} {a} {b})"
        case "arith.divsi":
            # SMT-LIB's division is Euclidean, which is truncation only without negative numbers.
            size = f"(div {_magnitude(a, sizes[0])} {_magnitude(b, sizes[1])})"
            return size if natural else f"(ite (= (< {a} 0) (< {b} 0)) {size} (- {size}))"
        case "arith.remsi":
            size = f"(mod {_magnitude(a, sizes[0])} {_magnitude(b, sizes[1])})"
            return size if sizes[0][0] >= 0 else f"(ite (< {a} 0) (- {size}) {size})"
        case "arith.minsi" | "arith.maxsi":
            return f"(ite ({'<' if name == 'arith.minsi' else '>'} {a} {b}) {a} {b})"
        case "math.absi":
            return f"(abs {a})"
        case "arith.extsi" | "arith.trunci" | "arith.index_cast":
            return a
        case "arith.extui":
            return _unsigned(a, width)
        case "arith.shli" if constant is not None and 0 <= constant < width:
            return f"(* {a} {1 << constant})"
        case "arith.shrsi" | "arith.shrui" if constant is not None and 0 <= constant < width:
            return f"(div {a if name == 'arith.shrsi' else _unsigned(a, width)} {1 << constant})"
        case "arith.andi" if (
            constant is not None and constant >= 0 and (constant + 1).bit_count() == 1
        ):
            return f"(mod {a} {constant + 1})"
        case "arith.andi" if constant is not None and constant < 0 and constant.bit_count() == 1:
            return f"(- {a} (mod {a} {-constant}))"
        case "arith.xori" if constant == -1:
            return f"(- (- {a}) 1)"
        case _:
            return None


def is_linear(name: str, sizes: Sequence[Interval]) -> bool:
    """A division by a large constant is linear, but sets z3 as hard a search as one that is not."""
    if name[6:9] in ("div", "rem"):
        return sizes[-1][0] == sizes[-1][1] and abs(sizes[-1][0]) <= _MAX_EASY_DIVISOR
    return name != "arith.muli" or any(low == high for low, high in sizes)


def lemmas(name: str, result: str, operands: Sequence[str]) -> list[str]:
    """Linear facts about a result, which z3 would be slow to find or has no term for."""
    a, b = operands[0], operands[-1]
    match name:
        case "arith.muli":
            return [
                f"(=> (and (>= {x} 0) (> {y} 0)) (>= {result} {x}))" for x, y in ((a, b), (b, a))
            ]
        case "arith.divsi":
            return [
                f"(=> (and (>= {a} 0) (> {b} 0)) (<= 0 {result} {a}))",
                f"(=> (and (> {a} 0) (> {b} 1)) (< {result} {a}))",
                f"(=> (>= {a} {b} 1) (>= {result} 1))",
            ]
        case "arith.remsi":
            return [
                f"(=> (> {b} 0) (< (- {b}) {result} {b}))",
                f"(=> (>= {a} 0) (<= 0 {result} {a}))",
            ]
        case "arith.shrsi" | "arith.shrui":
            return [f"(=> (>= {a} 0) (<= 0 {result} {a}))"]
        case "arith.andi":
            return [f"(=> (>= {it} 0) (<= 0 {result} {it}))" for it in (a, b)]
        case "arith.ori" | "arith.xori":
            least = f"(>= {result} {a}) (>= {result} {b})" if name == "arith.ori" else ""
            return [f"(=> (and (>= {a} 0) (>= {b} 0)) (and (<= 0 {result} (+ {a} {b})) {least}))"]
        case _:
            return []


def rounded_down(product: str, dividend: str, divisor: str) -> str:
    """The lemma for `dividend / divisor * divisor`."""
    near = f"(< (- {dividend} {divisor}) {product} (+ {dividend} 1))"
    return f"(=> (and (>= {dividend} 0) (> {divisor} 0)) {near})"
