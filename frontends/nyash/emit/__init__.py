"""From a program's syntax to the `box` dialect."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from xdsl.dialects.builtin import ArrayAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from ....dialects import nyash as box
from ....dialects.attributes import location, symbol_name
from ....dialects.functions import new_function
from ....dialects.nyash import boxes
from ....dialects.nyash.boxes import APPLY, NEW, BoxType
from ....dialects.nyash.builder import word
from ....dialects.nyash.types import ANY
from ....support.source import Span
from ...ssa import Diverged
from ..hierarchy import Shape
from ..program import Program
from ..syntax import Routine, Variable
from .base import Guard
from .statements import StatementEmitter

_MADE = f"{boxes.HIDDEN}made"
"""The field of a static box that is null until its first use."""


class ModuleEmitter:
    """Emits each function when it is first asked for."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.functions: list[FuncOp] = []
        self.types: dict[str, BoxType] = {}
        self.weak_fields = {
            symbol_name(field.span.text)
            for shape in program.shapes.values()
            for field in shape.box.fields
            if field.is_weak
        }
        self.observers = {
            *(APPLY, NEW, "birth", "fini", "toString", "weak_to_strong"),
            *(symbol_name(name) for shape in program.shapes.values() for name in shape.methods),
        }
        """The methods during which a weak reference may be looked at."""
        self.depth = 0
        """In the syntax tree."""
        self._symbols: dict[Routine | Shape, str] = {}
        self._closures: dict[Routine, tuple[str, list[Variable]]] = {}
        self._waiting: list[Callable[[], object]] = []

    def drain(self) -> None:
        while self._waiting:
            self._waiting.pop(0)()

    @contextmanager
    def building(
        self, symbol: str, count: int, span: Span
    ) -> Iterator[tuple[StatementEmitter, FuncOp]]:
        """A function of `count` values. It gives null unless it has returned."""
        function = new_function(symbol, [ANY] * count, [ANY], location(span.place))
        if self.program.is_library:
            function.attributes[boxes.TRUSTED] = UnitAttr()
        self.functions.append(function)
        emitter = StatementEmitter(self, function)
        # An argument is held until the call returns, even if its parameter is assigned.
        for argument in function.args if self.program.uses_weak else ():
            emitter.ir.write(argument, argument)
            emitter.held.append(argument)
        with suppress(Diverged):
            yield emitter, function
        if emitter.ir.is_open:
            emitter.ir.add(box.ReturnOp, [emitter.ir.literal(None)])
        emitter.finish()

    def symbol_of(self, routine: Routine) -> str:
        if routine not in self._symbols:
            holder, _, name = routine.name.rpartition(".")
            if routine.box:
                symbol = f"{self.program.symbol(routine.box.span.text)}.{symbol_name(name)}"
                if routine not in routine.box.methods and routine is not routine.box.constructor:
                    symbol += f".{routine.span.start}$"
                elif self.program.is_library:
                    symbol += f".{len(routine.parameters)}"
            elif holder:
                symbol = f"{self.program.symbol(holder)}.{symbol_name(name)}.static"
            else:
                symbol = self.program.symbol(name)
            self._symbols[routine] = symbol
            self._waiting.append(lambda: self._routine(routine, symbol))
        return self._symbols[routine]

    def _routine(self, routine: Routine, symbol: str) -> None:
        variables = [*filter(None, [routine.receiver]), *routine.parameters]
        with self.building(symbol, len(variables), routine.span) as (emitter, function):
            if self.program.is_library and any(routine.annotations):
                types = [it and self.program.type_symbol(it) for it in routine.annotations]
                function.attributes[boxes.ACCEPTS] = ArrayAttr(map(word, types))
            for variable, argument in zip(variables, function.args, strict=True):
                emitter.declare(variable, argument)
            emitter.run(routine.body)

    def closure(self, routine: Routine) -> tuple[str, list[Variable]]:
        """Its type, and the variables that a box of that type is made of."""
        if routine not in self._closures:
            symbol = f"fn${len(self._closures)}"
            self._closures[routine] = symbol, []
            with self.building(symbol, 1 + len(routine.parameters), routine.span) as (emitter, op):
                emitter.closure, *arguments = op.args
                for variable, argument in zip(routine.parameters, arguments, strict=True):
                    emitter.declare(variable, argument)
                emitter.leave_with(emitter.value_of(routine.body))
            self._closures[routine] = symbol, list(emitter.captures)
            self.types[symbol] = BoxType(
                symbol,
                list(emitter.captures.values()),
                ancestors=[boxes.CLOSURE],
                methods={APPLY: [symbol]},
                generic=True,
            )
        return self._closures[routine]

    def box_type(self, shape: Shape) -> BoxType:
        """The type with no methods as yet."""
        program, symbol = self.program, self.program.symbol(shape.name)
        declared = [field for it in shape.lineage for field in it.fields]
        named = [it.span for it in shape.lineage[:-1]]
        named += [interface for it in shape.lineage for interface in it.interfaces]
        type = self.types[symbol] = BoxType(
            symbol,
            [program.member(name) for name in shape.fields],
            [symbol_name(it.span.text) for it in declared if it.is_weak],
            [symbol_name(it.span.text) for it in declared if it.is_private],
            list(dict.fromkeys(program.symbol(it.text) for it in named)),
            static=shape.box.is_static,
        )
        if self.maker_of_static(shape):
            type.fields.append(_MADE)
        elif initialisers := initialisers_of(shape):
            type.birth = f"{symbol}.new$"
            with self.building(type.birth, 1 + shape.arity, shape.box.span) as (emitter, function):
                for initialiser in initialisers:
                    emitter.call(self.symbol_of(initialiser), function.args[0])
                if shape.constructor:
                    emitter.call(self.symbol_of(shape.constructor), *function.args)
        elif shape.constructor:
            type.birth = self.symbol_of(shape.constructor)
        return type

    def users_type(self, shape: Shape) -> None:
        type = self.box_type(shape)
        type.ancestors += [boxes.USERS, *[boxes.INSTANCES] * (not type.static)]
        for name, (method,) in shape.methods.items():
            type.methods[symbol_name(name)] = [self.symbol_of(method)]
        if shape.constructor:
            type.methods["birth"] = [self.symbol_of(shape.constructor)]
        if "str" in shape.methods and not shape.methods["str"][0].parameters:
            type.methods.setdefault("toString", type.methods["str"])
        if self.program.uses_fini:
            self._finaliser(shape, type)

    def maker_of_static(self, shape: Shape) -> str | None:
        """The function that gives a static box, if its first use must run something."""
        steps = [*initialisers_of(shape), *shape.box.static_blocks]
        if not shape.box.is_static or not steps:
            return None
        symbol = self.program.symbol(shape.name)

        def emit() -> None:
            with self.building(f"{symbol}.instance$", 0, shape.box.span) as (emitter, _):
                me, done = emitter.make(symbol), emitter.ir.label()
                emitter.ir.go_on_if(emitter.is_null(emitter.load(me, _MADE)), done)
                emitter.store(me, _MADE, emitter.ir.literal(True))
                for step in steps:
                    emitter.call(self.symbol_of(step), me)
                emitter.ir.jump(done)
                emitter.ir.enter(done)
                emitter.leave_with(me)

        if shape not in self._symbols:
            self._symbols[shape] = f"{symbol}.instance$"
            self._waiting.append(emit)
        return self._symbols[shape]

    def _finaliser(self, shape: Shape, type: BoxType) -> None:
        own = [it for it in shape.methods.get("fini", ()) if not it.parameters]
        strong = [it for it in type.fields if it not in (*type.weak, _MADE)]
        with self.building(f"{type.symbol}.fini$", 1, shape.box.span) as (emitter, function):
            ir, (me,) = emitter.ir, function.args
            failed, done = ir.label(), ir.label()

            def end(*error: SSAValue) -> None:
                emitter.sure("clear", me)
                emitter.store(me, boxes.LIFE, ir.literal(True))
                emitter.rethrow(*error) if error else ir.jump(done)

            emitter.ir.go_on_if(emitter.is_null(emitter.load(me, boxes.LIFE)), done)
            emitter.store(me, boxes.LIFE, ir.literal(0))
            with emitter.within(Guard(failed, None, 0)):
                for method in own:
                    emitter.call(self.symbol_of(method), me)
                for field in reversed(strong):
                    part, skipped = emitter.load(me, field), ir.label()
                    emitter.ir.go_on_if(emitter.is_a(part, boxes.INSTANCES), skipped)
                    emitter.invoke(part, "fini")
                    ir.jump(skipped)
                    ir.enter(skipped)
            end()
            if ir.enter(failed):
                end(*emitter.take_error())
            ir.enter(done)
        type.fields.append(boxes.LIFE)
        others = [] if own else type.methods.get("fini", [])
        type.methods["fini"] = [function.sym_name.data, *others]


def initialisers_of(shape: Shape) -> list[Routine]:
    return [routine for it in shape.lineage for routine in it.initialisers]
