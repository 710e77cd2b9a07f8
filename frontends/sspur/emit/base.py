"""What every part of the emitter needs: variables, joins, comparisons and checks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, SSAValue

from ....dialects import sspur
from ....runtime.context import MAX_TRAP_VALUES
from ....support.source import Span
from ...ssa import SsaBuilder
from .. import syntax, types
from ..declarations import Declarations
from ..errors import Unsupported
from ..facts import Facts, Variable
from .values import SCALAR_TYPES, Text, Value, assembled, parts_of, scalars_of, split_text


class Diverged(Exception):
    """Control has left, so what remains of the expression or block is never run."""


class Join:
    """Where the sides of a choice meet, each with its value."""

    def __init__(self, emitter: "Emitter", type: types.Type, name: str = "") -> None:
        self._emitter = emitter
        self._variable = Variable(name, type)
        self._block = emitter.ir.label()

    def arrive(self, value: Value) -> None:
        self._emitter.write(self._variable, value)
        self._emitter.ir.jump(self._block)

    def side(self, start: Block, value: Callable[[], Value]) -> None:
        """Emit one side, if anything leads to its start."""
        with suppress(Diverged):
            self._emitter.enter(start)
            self.arrive(value())

    def leave(self) -> Value:
        """Go on after the choice, with the value of the side that ran."""
        self._emitter.enter(self._block)
        return self._emitter.read(self._variable)


class Emitter(ABC):
    ir: SsaBuilder

    def __init__(self, declarations: Declarations, facts: Facts, testing: bool) -> None:
        self.declarations = declarations
        self.facts = facts
        self.testing = testing
        self.calls: dict[syntax.Function, Span] = {}
        """The functions that have been called, and where first."""

    @abstractmethod
    def value(self, node: syntax.Node) -> Value:
        """Emit an expression or a statement. Raises `Diverged` if it never gives a value."""

    def scalar(self, node: syntax.Node) -> SSAValue:
        (scalar,) = scalars_of(self.value(node))
        return scalar

    @contextmanager
    def filling(self, function: FuncOp) -> Iterator[None]:
        self.ir = SsaBuilder(function.body, function.location)
        with suppress(Diverged):
            yield
        self.ir.finish()

    def ir_types(self, type: types.Type, where: Span) -> list[Attribute]:
        for _, part in parts_of(type):
            if part not in SCALAR_TYPES:
                raise Unsupported(self.declarations.feature_of(part), where)
        return [SCALAR_TYPES[part] for _, part in parts_of(type)]

    def write(self, variable: Variable, value: Value) -> None:
        paths = parts_of(variable.type, variable.name)
        for (path, _), scalar in zip(paths, scalars_of(value), strict=True):
            self.ir.write((variable, path), scalar, variable.name and path)

    def read(self, variable: Variable) -> Value:
        paths = parts_of(variable.type, variable.name)
        return assembled(variable.type, (self.ir.read((variable, path)) for path, _ in paths))

    def enter(self, block: Block) -> None:
        if not self.ir.enter(block):
            raise Diverged

    def compare(self, relation: str, left: Value, right: Value) -> SSAValue:
        """Tuples are compared item by item, and the first pair that differs decides."""
        ir, pairs = self.ir, list(zip(scalars_of(left), scalars_of(right), strict=True))
        if not pairs:
            return ir.constant(relation in ("==", "<=", ">="), sspur.BOOL)

        def test(relation: str, pair: tuple[SSAValue, SSAValue]) -> SSAValue:
            return ir.value(sspur.CompareOp, pair, sspur.BOOL, {"relation": StringAttr(relation)})

        result = test(relation, pairs.pop())
        for pair in reversed(pairs):
            if relation in ("==", "!="):
                link = arith.AndIOp if relation == "==" else arith.OrIOp
                result = ir.value(link, (test(relation, pair), result))
            else:
                result = ir.select(test("==", pair), result, test(relation, pair))
        return result

    def select(self, condition: SSAValue, if_true: Value, if_false: Value) -> Value:
        if isinstance(if_true, tuple) and isinstance(if_false, tuple):
            pairs = zip(if_true, if_false, strict=True)
            return tuple(self.select(condition, *pair) for pair in pairs)
        return self.ir.select(condition, *scalars_of((if_true, if_false)))

    def require(self, kind: str, condition: SSAValue, message: Text, where: Span) -> None:
        pieces, shown = split_text(message)
        if len(shown) > MAX_TRAP_VALUES:
            raise Unsupported(f"a check that reports over {MAX_TRAP_VALUES} scalars", where)
        properties = {"kind": StringAttr(kind), "pieces": sspur.pieces_attr(pieces)}
        self.ir.at(where).add(sspur.RequireOp, (condition, *shown), (), properties)
