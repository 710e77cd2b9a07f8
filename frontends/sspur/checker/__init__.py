"""Checks the types and effects of each definition on its own, against the signatures of the rest.

An expected type flows inward, and is an `Unknown` where nothing is expected yet.
"""

from .. import syntax, types
from ..declarations import Declarations, generics_of
from ..errors import Unsupported, warning
from ..facts import Facts, Variable
from ..types import Type
from .context import Setting
from .statements import BodyChecker

_IN_CONTRACT = Setting((), None, "E_IMPURE_CONTRACT", "a contract may not")
_IN_GUARD = Setting((), None, "E_EFFECT_NOT_ALLOWED", "a `when` may not")
_IN_TEST = Setting(None, types.BOOL)


def check_program(declarations: Declarations, definitions: list[syntax.Definition]) -> Facts:
    facts = Facts()
    for definition in definitions:
        generics = {} if isinstance(definition, syntax.Test) else generics_of(definition)
        checker = _DefinitionChecker(declarations, facts, generics)
        try:
            checker.definition(definition)
        except Unsupported as refusal:
            facts.refused[definition] = refusal
    for function in declarations.functions.values():
        for example in function.clauses_of("ex"):
            try:
                _DefinitionChecker(declarations, facts, {}).test(example.condition)
            except Unsupported as refusal:
                facts.refused[example] = refusal
    return facts


class _DefinitionChecker(BodyChecker):
    def definition(self, definition: syntax.Definition) -> None:
        match definition:
            case syntax.Function():
                self._function(definition)
            case syntax.Test(_, body):
                self.test(body)
            case syntax.TypeDefinition(body=syntax.Node() as base, where=syntax.Clause() as where):
                if self.generics:
                    raise Unsupported("generics", where.span)
                self._clause(where, "_", self.declarations.resolve(base, self.generics))

    def test(self, body: syntax.Node) -> None:
        self.setting = _IN_TEST
        self.check(body, types.BOOL)

    def _clause(self, clause: syntax.Clause, name: str = "", type: Type | None = None) -> None:
        """With a `type`, the clause sees the value that it checks under `name`."""
        self.setting = _IN_GUARD if clause.span.text == "when" else _IN_CONTRACT
        self.facts.mentions[clause] = self.read = set()
        with self.scopes.nested():
            if type is not None:
                self.declare(clause, Variable(name, type))
            self.check(clause.condition, types.BOOL)
        self.read = set()

    def _function(self, function: syntax.Function) -> None:
        parameter_types, result, effects = self.declarations.signature(function)
        parameters = list(zip(function.parameters, parameter_types, strict=True))
        for parameter, type in parameters:
            if parameter.where:
                self._clause(parameter.where, "_", type)
        for parameter, type in parameters:
            self.declare(parameter, Variable(parameter.span.text, type))
        for clause in function.clauses_of("pre"):
            self._clause(clause)
        for clause in function.clauses_of("post"):
            self._clause(clause, "r", result)

        subject = f"`{function.span.text}` does not declare"
        setting = Setting(effects, result, "E_EFFECT_MISSING", subject)
        if isinstance(function.body, syntax.Alt):
            self._alt(function.body, setting, result)
        else:
            self.setting = setting
            self.check(function.body, result)
        for written in function.effects:
            for effect in self.declarations.row([written], self.generics):
                if effect not in self.performed:
                    message = f"`{function.span.text}` never performs `{effect}`"
                    self.facts.warnings.append(warning("W_EFFECT_UNUSED", message, written.span))

    def _alt(self, alt: syntax.Alt, setting: Setting, result: Type) -> None:
        for body, guard in alt.branches:
            if guard:
                self._clause(guard)
            self.setting = setting._replace(in_alt=True)
            self.check(body, result)
