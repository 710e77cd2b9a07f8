"""SSPUR: all of it is parsed, and each function over scalars and tuples is compiled."""

from ...dialects.sspur import Sspur
from ...lowering.sspur import TRAP_PREFIX, ConvertSspurToCorePass
from ...support.diagnostics import Diagnostic, Trap
from ...support.source import Source
from ..language import ENTRY_POINT, Language, Services, Translation
from .checker import check_program
from .declarations import Declarations
from .emit import ModuleEmitter
from .facts import Facts
from .parser import parse


def _checked(source: Source) -> tuple[Declarations, Facts]:
    definitions = parse(source)
    declarations = Declarations(definitions)
    return declarations, check_program(declarations, definitions)


def _translate(source: Source, services: Services) -> Translation:
    declarations, facts = _checked(source)
    emitter = ModuleEmitter(declarations, facts, testing=False)
    refusals = sorted({**facts.refused, **emitter.refused}.items(), key=lambda it: it[0].span.start)
    remarks = [*facts.warnings, *dict.fromkeys(refusal.diagnostic for _, refusal in refusals)]
    refused: dict[str, Diagnostic | Trap] = {
        function.span.text: refusal.diagnostic for function, refusal in emitter.refused.items()
    }
    main = declarations.functions.get("main")
    if main is None or main.parameters:
        message = "'main' must take no parameters" if main else "no 'main' function"
        refused[ENTRY_POINT] = Trap(TRAP_PREFIX + message)
    elif "main" in refused:
        refused[ENTRY_POINT] = refused["main"]
    return Translation(emitter.program(), remarks, refused)


def _translate_tests(source: Source, services: Services) -> Translation:
    declarations, facts = _checked(source)
    return Translation(ModuleEmitter(declarations, facts, testing=True).tests(), facts.warnings)


SSPUR = Language(_translate, [Sspur], [ConvertSspurToCorePass], "sspur_", _translate_tests)
