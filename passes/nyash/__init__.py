"""The passes that take the `box` dialect from "everything is a box" to known kinds."""

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute
from xdsl.passes import ModulePass

from ...dialects import nyash as box
from ...dialects.attributes import callee_name, error_at, symbol_reference
from ...dialects.functions import functions_of
from ...dialects.host import ExportOp
from ...dialects.nyash import boxes
from ...dialects.nyash.layouts import Layout, state_layouts
from ...dialects.nyash.types import LITERALS, SCALARS, Kinds, kinds_of, ordered
from ..analysis.cfg import ops_within
from ..editing import erase
from .cycles import FindCyclesPass
from .inference import Root, infer
from .meanings import uses_boxes
from .rewriting import Clones

__all__ = ["FindCyclesPass", "SpecialisePass"]


@dataclass(frozen=True)
class SpecialisePass(ModulePass):
    """Infer kinds over the whole program, clone functions by them, and make every call direct."""

    name = "box-specialise"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not uses_boxes(op):
            return
        functions = {name: it for name, it in functions_of(op).items() if _is_boxed(it)}
        types = boxes.declared_types(op)
        _verify_apart(op, functions)
        _verify_names(op, functions, types)
        exports = [it for it in op.ops if isinstance(it, ExportOp) and callee_name(it) in functions]
        clones, layouts, first_family = Clones(), list[Layout](), 0
        # What a call from outside may pass must not slow the program itself.
        for is_main in (True, False):
            alike = [it for it in exports if bool(it.main) == is_main]
            for resumes in (False, True):
                if not (group := [it for it in alike if bool(it.resume) == resumes]):
                    continue
                is_guessing = not resumes and boxes.RESUMABLE in op.attributes
                roots = [_root(functions[callee_name(it) or ""]) for it in group]
                facts, instances = infer(functions, types, roots, first_family, is_guessing)
                for export, instance in zip(group, instances, strict=True):
                    _verify_result(instance.function, instance.result)
                    export.callee = symbol_reference(clones.symbol_of(instance))
                clones.guesses = 0
                clones.emit_all(facts)
                layouts += facts.layouts()
                first_family = facts.families.end
                if not resumes and not clones.guesses:
                    for unused in (it for it in alike if it.resume):
                        erase(unused)
                    break
        for function in functions.values():
            erase(function)
        op.body.block.add_ops(clones.functions)
        for name in (boxes.TYPES, boxes.LINKED, boxes.RESUMABLE):
            op.attributes.pop(name, None)
        state_layouts(op, layouts)


def _is_boxed(function: FuncOp) -> bool:
    return any(op.name.startswith("box.") for op in ops_within(function))


def _root(function: FuncOp) -> Root:
    """From outside, `!box.any` is any literal."""
    type = function.function_type
    *parameters, result = (_exported(function, it) for it in (*type.inputs, *type.outputs))
    return Root(function.sym_name.data, tuple(parameters), result)


def _exported(function: FuncOp, type: Attribute) -> Kinds:
    kinds = kinds_of(type) or LITERALS
    if kinds != LITERALS and not (len(kinds) == 1 and kinds <= SCALARS):
        raise error_at(function, "an export takes and gives `i64`, `f64`, `i1` or `!box.any`")
    return kinds


def _verify_result(function: FuncOp, inferred: Kinds) -> None:
    declared = _exported(function, *function.function_type.outputs)
    if not inferred <= declared:
        found = ", ".join(map(str, ordered(inferred - declared)))
        raise error_at(function, f"this export cannot give {found}")


def _verify_apart(module: ModuleOp, boxed: Mapping[str, FuncOp]) -> None:
    for name, function in functions_of(module).items():
        if name in boxed and len(function.function_type.outputs) != 1:
            raise error_at(function, "a function of the `box` dialect must have one result")
        for op in () if name in boxed else ops_within(function):
            if callee_name(op) in boxed:
                raise error_at(op, "only `box.call` can call a function of the `box` dialect")


def _verify_names(
    module: ModuleOp, functions: Mapping[str, FuncOp], types: Mapping[str, boxes.BoxType]
) -> None:
    if boxes.ANYTHING not in types:
        raise error_at(module, "`box-link-library` must run first")
    for type in types.values():
        for symbol in (
            *filter(None, [type.birth]),
            *(s for it in type.methods.values() for s in it),
        ):
            if symbol not in functions or not functions[symbol].args:
                raise error_at(module, f"@{type.symbol} needs a function @{symbol} of a receiver")
    for op in ops_within(module):
        if not isinstance(op, box.CallOp) or op.method.data == boxes.BLANK:
            continue
        type = types.get(op.target("box_type") or "")
        symbol = type.birth if type else op.target("callee")
        if symbol is not None and symbol not in functions:
            raise error_at(op, f"there is no function @{symbol} of the `box` dialect")
        if symbol is not None and len(functions[symbol].args) != len(op.arguments) + bool(type):
            raise error_at(op, f"the call has not as many arguments as @{symbol} takes")
