"""Decides which functions C gets, in which forms, and by which names."""

import ctypes
from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ..dialects.attributes import callee_name, error_at
from ..dialects.functions import functions_of
from ..dialects.host import ExportOp
from ..frontends.language import ENTRY_POINT, Language
from ..lowering.c_forms import CForms
from ..support.diagnostics import NewelError
from .c_types import c_name, is_reserved
from .exports import export_name, exports_of, without_slot_form
from .units import Origin

_C_LIBRARY = "libm.so.6"
"""A search in it goes on in libc."""


def is_named_for_c(export: ExportOp) -> bool:
    return export.c_name is not None or export.typed_name is not None


def _is_taken(symbol: str) -> bool:
    """A function with a name of the C library's would get the calls that are meant for that."""
    return symbol == "main" or is_reserved(symbol) or hasattr(ctypes.CDLL(_C_LIBRARY), symbol)


def _free_name(wanted: str) -> str:
    name = f"_{wanted}" if wanted[:1].isdigit() else wanted
    while _is_taken(name):
        name += "_"
    return name


def name_for_c(
    origin: Origin, module: ModuleOp, names: Sequence[str], language: Language, are_named: bool
) -> tuple[dict[str, str], dict[str, CForms]]:
    """Gives the function of each C name that takes slots, and the forms of each that is typed."""
    functions, slotless = functions_of(module), without_slot_form(module)
    stated = {it: it.c_name.data for it in exports_of(module) if it.c_name}
    for export in exports_of(module):
        export.c_name = export.typed_name = None

    owners, over_slots, typed = dict[str, str](), dict[str, str](), dict[str, CForms]()

    def claim(symbol: str, name: str) -> StringAttr:
        if owners.setdefault(symbol, name) != name:
            raise NewelError(f"`{owners[symbol]}` and `{name}` would both be `{symbol}` in C")
        return StringAttr(symbol)

    for name, export in _longest(exports_of(module), names).items():
        if name == ENTRY_POINT:
            export.c_name, over_slots["main"] = claim("main", name), name
            continue
        symbol = stated.get(export) or _free_name(language.c_prefix + c_name(name))
        if export in stated and _is_taken(symbol):
            raise error_at(export, f"C or its library has a use of its own for `{symbol}`")
        forms = CForms(export, functions[callee_name(export) or ""].function_type)
        obstacle = forms.obstacle()
        if name not in slotless:
            export.c_name, over_slots[symbol] = claim(symbol, name), name
        if not obstacle and (language.typed_c or name in slotless):
            symbol = _free_name(f"call_{symbol}")
            export.typed_name, typed[symbol] = claim(symbol, name), forms
        if are_named and not is_named_for_c(export):
            raise _without_form(export, obstacle)
    if not owners:
        raise _nothing_left(origin)
    return over_slots, typed


def still_over_slots(
    origin: Origin, module: ModuleOp, symbols: Mapping[str, str], has_typed: bool, are_named: bool
) -> dict[str, str]:
    """Only once it is lowered does a language's own type show whether it is a scalar."""
    slotless = without_slot_form(module)
    for export in slotless.values():
        if are_named and export.typed_name is None:
            raise _without_form(export, "its values")
        export.c_name = None
    kept = {symbol: name for symbol, name in symbols.items() if name not in slotless}
    if not kept and not has_typed:
        raise _nothing_left(origin)
    return kept


def _without_form(export: ExportOp, what: str | None) -> NewelError:
    reason = f"which has no form for {what}"
    return error_at(export, f"`{export_name(export)}` cannot be exported to C, {reason}")


def _nothing_left(origin: Origin) -> NewelError:
    return NewelError(f"no function of {origin.name} takes and gives only what has a form in C")


def _longest(exports: Sequence[ExportOp], names: Sequence[str]) -> dict[str, ExportOp]:
    """Each function's export with the most parameters."""
    chosen: dict[str, ExportOp] = {}
    for export in exports:
        name = export_name(export)
        longer = name not in chosen or len(export.parameters) > len(chosen[name].parameters)
        if name in names and not export.resume and longer:
            chosen[name] = export
    return chosen
