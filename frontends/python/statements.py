"""The subset's functions and statements."""

import ast
from collections.abc import Callable
from typing import Any

from xdsl.dialects import func
from xdsl.ir import Block

from ...dialects import raw
from ...dialects.functions import new_function
from ...runtime.subset import symbol
from ...support.source import Source
from ..ssa import SsaBuilder, UndefinedVariable
from .expressions import ExpressionCompiler
from .memory import refusing, signature, span_of
from .types import Typed, Unsupported, machine_types, members, split, type_name


class FunctionCompiler(ExpressionCompiler):
    def __init__(self, function: Callable[..., Any], node: ast.FunctionDef, source: Source) -> None:
        self._node = node
        self._parameters, self._result = signature(function)
        inputs = [part for it in self._parameters for part in machine_types(it)]
        self._op = new_function(symbol(function), inputs, machine_types(self._result), public=True)
        super().__init__(SsaBuilder(self._op.body), source, function)
        self._loops: list[tuple[Block, Block]] = []

    def compile(self) -> func.FuncOp:
        self._op.location = self.builder.at(span_of(self._node, self.source)).location
        parts = list(self._op.args)
        for parameter, type in zip(self._node.args.args, self._parameters, strict=True):
            count = len(machine_types(type))
            self.assign(parameter.arg, self.widen(type, parts[:count]))
            del parts[:count]
        try:
            self._block(self._node.body)
            if self.builder.is_open:
                self._return(Typed(None, []))
            self.builder.finish()
        except UndefinedVariable as error:
            name, _ = error.args[0]
            raise Unsupported(f"variables that may be unassigned, as `{name}` is") from None
        return self._op

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if self.builder.is_open:
                self.builder.at(span_of(statement, self.source))
                with refusing(statement, self.source):
                    self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self.expression(value)
            case ast.Assign([target], value):
                self._store(target, self.expression(value))
            case ast.AugAssign(ast.Name(name), operator, value):
                self.assign(name, self.binary(self.read(name), operator, self.expression(value)))
            case ast.AugAssign(target, operator, value):
                address, type = self.place(target)
                result = self.binary(self.load(address, type), operator, self.expression(value))
                self.builder.add(raw.StoreOp, (*self.narrow(result, type), address))
            case ast.Return(value):
                self._return(self.expression(value) if value else Typed(None, []))
            case ast.If(test, if_true, if_false):
                self._if(test, if_true, if_false)
            case ast.While(test, body, []):
                self._while(test, body)
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [end], []), body, []):
                self._for(name, end, body)
            case ast.Break() | ast.Continue():
                self.builder.jump(self._loops[-1][isinstance(node, ast.Break)])
            case _:
                raise Unsupported("such statement")

    def _store(self, target: ast.expr, value: Typed) -> None:
        if isinstance(target, ast.Name):
            self.assign(object() if target.id == "_" else target.id, value)
        elif isinstance(target, ast.Tuple):
            if len(members(value.type) or ()) != len(target.elts):
                raise Unsupported(f"such unpacking of `{type_name(value.type)}`")
            for item, member in zip(target.elts, split(value), strict=True):
                self._store(item, member)
        else:
            address, type = self.place(target)
            self.builder.add(raw.StoreOp, (*self.narrow(value, type), address))

    def _return(self, value: Typed) -> None:
        if value.type is None and self._result is not None:
            raise Unsupported("path that ends without the function's result")
        self.builder.add(func.ReturnOp, self.narrow(value, self._result))

    def _if(self, test: ast.expr, *sides: list[ast.stmt]) -> None:
        starts, done = [self.builder.label() for _ in sides], self.builder.label()
        self.branch_on(test, starts[0], starts[1])
        for start, side in zip(starts, sides, strict=True):
            self.builder.enter(start)
            self._block(side)
            self.builder.jump(done)
        self.builder.enter(done)

    def _while(self, test: ast.expr, body: list[ast.stmt]) -> None:
        header, done = self.builder.start_loop(), self.builder.label()
        if not (isinstance(test, ast.Constant) and test.value is True):
            inside = self.builder.label()
            self.branch_on(test, inside, done)
            self.builder.enter(inside)
        self._loop_body(body, header, done)

    def _for(self, name: str, end: ast.expr, body: list[ast.stmt]) -> None:
        (limit,), counter = self.narrow(self.expression(end), int), object()
        self.assign(counter, self.literal(0))
        header, inside, done = self.builder.start_loop(), self.builder.label(), self.builder.label()
        index = self.read(counter)
        self.builder.fork(self.builder.compare("slt", index.only, limit), inside, done)
        self.builder.enter(inside)
        self.assign(name, index)
        self.assign(counter, self.binary(index, ast.Add(), self.literal(1)))
        self._loop_body(body, header, done)

    def _loop_body(self, body: list[ast.stmt], header: Block, done: Block) -> None:
        self._loops.append((header, done))
        self._block(body)
        self._loops.pop()
        self.builder.jump(header)
        self.builder.enter(done)
