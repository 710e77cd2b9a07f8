"""Whole functions, with their contracts, and tests."""

from contextlib import suppress
from functools import partial

from xdsl.dialects import func
from xdsl.ir import Block

from ....dialects import sspur
from ....dialects.attributes import location, symbol_name
from ....dialects.functions import new_function
from ....support.source import Span
from .. import syntax
from ..reprint import reprint
from .base import Diverged, Join
from .control import BodyEmitter
from .values import Text, Value, assembled, joined, scalars_of


class FunctionEmitter(BodyEmitter):
    def function(self, function: syntax.Function) -> func.FuncOp:
        self._require_checked(function)
        name, variables = function.span.text, self.facts.variables
        parameters = [(it, variables[it].type) for it in function.parameters]
        result = self.declarations.signature(function).result
        op = new_function(
            symbol_name(name),
            [it for parameter, type in parameters for it in self.ir_types(type, parameter.span)],
            self.ir_types(result, (function.result or function).span),
            location(function.span.place),
        )
        with self.filling(op):
            arguments = iter(op.args)
            for parameter, type in parameters:
                self.write(variables[parameter], assembled(type, arguments))
            self._entry_checks(function)
            if isinstance(function.body, syntax.Alt):
                value = self._alt(name, function.body)
            else:
                value = self.body(function.body)
            self._alias_checks("post", function.result, f"result of {name}", value)
            for clause in function.clauses_of("post"):
                self.write(variables[clause], value)
                text = f"post {reprint(clause.condition)} in {name} (r = "
                self._contract("post", clause, [text, value, ")"])
            self.ir.at(function.span).add(func.ReturnOp, scalars_of(value))
        return op

    def _require_checked(self, node: syntax.Node) -> None:
        if node in self.facts.refused:
            raise self.facts.refused[node]

    def _entry_checks(self, function: syntax.Function) -> None:
        name, variables = function.span.text, self.facts.variables
        for parameter in function.parameters:
            subject = f"parameter '{parameter.span.text}' of {name}"
            value = self.read(variables[parameter])
            self._alias_checks("pre", parameter.type, subject, value)
            if parameter.where:
                self._refinement("pre", parameter.where, subject, value)
        for clause in function.clauses_of("pre"):
            shown = joined(
                [f"{variable.name} = ", self.read(variable)]
                for parameter in function.parameters
                if (variable := variables[parameter]) in self.facts.mentions[clause]
            )
            text = f"pre {reprint(clause.condition)} in {name}"
            self._contract("pre", clause, [text, " (", *shown, ")"] if shown else [text])

    def _alias_checks(
        self, kind: str, type: syntax.Node | None, subject: str, value: Value
    ) -> None:
        for alias, clause in self.declarations.refinements(type):
            self._require_checked(self.declarations.types[alias])
            self._refinement(kind, clause, f"type {alias} in {subject}", value)

    def _refinement(self, kind: str, clause: syntax.Clause, subject: str, value: Value) -> None:
        self.write(self.facts.variables[clause], value)
        text = f"{subject} where {reprint(clause.condition)} (value = "
        self._contract(kind, clause, [text, value, ")"])

    def _contract(self, kind: str, clause: syntax.Clause, message: Text) -> None:
        holds = self.scalar(clause.condition)
        self.require(kind, holds, ["contract violated: ", *message], clause.span)

    def _alt(self, name: str, alt: syntax.Alt) -> Value:
        """The first branch whose guard holds gives the result."""
        ir, join = self.ir, Join(self, self.facts.types[alt.branches[0][0]], "r")
        for index, (_, guard) in enumerate(alt.branches):
            taken, skipped = ir.label(), ir.label()
            self._branch_on_guard(guard, taken, skipped)
            join.side(taken, partial(self._alt_branch, name, alt, index))
            if not ir.enter(skipped):
                break
        return join.leave()

    def _alt_branch(self, name: str, alt: syntax.Alt, index: int) -> Value:
        """Under test, each later branch whose guard holds must give the same."""
        ir, value = self.ir, self.body(alt.branches[index][0])
        later = list(enumerate(alt.branches))[index + 1 :] if self.testing else []
        for other, (body, guard) in later:
            taken, skipped = ir.label(), ir.label()
            self._branch_on_guard(guard, taken, skipped)
            with suppress(Diverged):
                self.enter(taken)
                agrees = self.compare("==", value, self.body(body))
                message = f"alt branches {index + 1} and {other + 1} of {name} disagree"
                self.require("alt", agrees, [message], body.span)
                ir.jump(skipped)
            self.enter(skipped)
        return value

    def _branch_on_guard(self, guard: syntax.Clause | None, taken: Block, skipped: Block) -> None:
        if guard:
            self.branch_on(guard.condition, taken, skipped)
        else:
            self.ir.jump(taken)

    def test(self, symbol: str, test: syntax.Test | syntax.Clause) -> func.FuncOp:
        """A function that traps, with the reason as its message, unless the test passes."""
        self._require_checked(test)
        body = test.body if isinstance(test, syntax.Test) else test.condition
        op = new_function(symbol, [], [], location(test.span.place))
        with self.filling(op):
            (passed,) = scalars_of(self.body(body, self._explained))
            self.require("test", passed, ["evaluated to false"], test.span)
            self.ir.add(func.ReturnOp)
        return op

    def _explained(self, node: syntax.Node) -> Value:
        """A test's value. A false comparison that settles it traps at once, with its sides."""
        match node:
            case syntax.Binary(span, left, right) if span.text == "and":
                self._explained(left)
                return self._explained(right)
            case syntax.Binary(span, left, right) if span.text in syntax.COMPARISONS:
                sides = self.value(left), self.value(right)
                holds = self.compare(span.text, *sides)
                self.require("test", holds, ["left ", sides[0], ", right ", sides[1]], span)
            case _:
                holds, failed = self.ir.label(), self.ir.label()
                self.branch_on(node, holds, failed)
                self.exit.side(failed, partial(self.ir.constant, False, sspur.BOOL))
                self.enter(holds)
        return self.ir.constant(True, sspur.BOOL)

    def failing_test(self, symbol: str, reason: str, where: Span) -> func.FuncOp:
        op = new_function(symbol, [], [], location(where.place))
        with self.filling(op):
            self.require("test", self.ir.constant(False, sspur.BOOL), [reason], where)
            self.ir.add(func.ReturnOp)
        return op
