"""SSPUR: all of it is parsed, and each function over scalars and tuples is compiled."""

from ...dialects.sspur import Sspur
from ...lowering.sspur import TRAP_PREFIX, ConvertSspurToCorePass
from ...support.diagnostics import Diagnostic
from ...support.source import Source
from ..language import ENTRY_POINT, Language, Services, Translation
from .checker import check_program
from .declarations import Declarations
from .emit import ModuleEmitter
from .parser import parse


def _translate(source: Source, services: Services) -> Translation:
    definitions = parse(source)
    declarations = Declarations(definitions)
    facts = check_program(declarations, definitions)
    emitter = ModuleEmitter(declarations, facts, testing=False)
    refused = {it.span.text: refusal.diagnostic for it, refusal in emitter.refused.items()}
    remarks = [*facts.warnings, *refused.values()]
    main = declarations.functions.get("main")
    if main is None or main.parameters:
        message = "'main' must take no parameters" if main else "no 'main' function"
        refused[ENTRY_POINT] = Diagnostic("error", TRAP_PREFIX + message)
    elif "main" in refused:
        refused[ENTRY_POINT] = refused["main"]
    return Translation(emitter.program(), remarks, refused)


SSPUR = Language(_translate, [Sspur], [ConvertSspurToCorePass], c_prefix="sspur_")
