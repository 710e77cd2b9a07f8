"""Takes programs and library modules from the core to machine code."""

from collections.abc import Iterable
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ..lowering.llvm import ConvertCoreToLlvmPass
from ..lowering.llvm.text import llvm_text, undefined_symbols
from ..passes.analysis.calls import CallGraph
from ..passes.analysis.cfg import ops_within
from ..passes.profiles.sites import users_functions
from ..runtime.subset import symbol
from . import fingerprints, pipelines
from .compiler import compiling, prepare, run_passes
from .exports import may_run_long, signatures_of
from .inspection import apply_pass
from .library import LibraryModule, library_module, modules_of
from .machine_code import LlvmModule, has_permutes
from .stages import listening, stage
from .units import Cpu, Origin, Selection, Tier, Unit

MIN_FUNCTIONS = 100
"""A program whose source has fewer is compiled whole, which gives the best code."""
_MAX_OPTIMISED_IN_DEV = 1200
"""Ops, for which LLVM's optimiser takes about as long as the compiler's imports."""


def to_llvm(
    module: ModuleOp,
    cpu: Cpu,
    optimised: bool,
    line_tables_from: str | None = None,
    triple: str = "",
    flat_recursion: bool = False,
) -> tuple[LlvmModule, list[str]]:
    """The module in LLVM's hands, and the symbols that it needs from outside."""
    if any(op.name == "gpu.module" for op in module.ops):
        from .ptx import compile_kernels

        compile_kernels(module)
    is_wasm = triple.startswith("wasm")
    if is_wasm:
        from ..lowering.llvm.wasi import refuse_what_wasi_lacks

        refuse_what_wasi_lacks(CallGraph(module))
    if not has_permutes(cpu, triple):
        # The IR may have been written for another machine.
        for drain in (it for it in ops_within(module) if it.name == "par.drain"):
            drain.properties.pop("by_table", None)
    conversion = ConvertCoreToLlvmPass(flat_recursion or is_wasm, optimised, not is_wasm)
    apply_pass(conversion, Context(), module)
    if is_wasm:
        from ..lowering.llvm.wasi import use_stand_ins

        use_stand_ins(module)
    with stage("LLVM: text"):
        code = LlvmModule(llvm_text(module, line_tables_from), cpu, optimised, triple)
    return code, undefined_symbols(module)


def _link_to_inline(code: LlvmModule, undefined: list[str], triple: str = "") -> list[str]:
    """Gives the modules that the code may call once it has inlined what it can of them."""
    needs = modules_of(undefined)
    for library in [library_module(name, triple) for name in needs]:
        if set(undefined).intersection(library.inlined):
            code.link(library.bitcode, only_to_inline=True)
            needs += library.needs
    return list(dict.fromkeys(needs))


def optimised_code(
    module: ModuleOp, cpu: Cpu, line_tables_from: str | None = None
) -> tuple[LlvmModule, list[str]]:
    code, undefined = to_llvm(module, cpu, True, line_tables_from)
    needs = _link_to_inline(code, undefined)
    code.optimise()
    return code, needs


def native_code(module: ModuleOp, tier: Tier, is_piece: bool = False) -> tuple[bytes, list[str]]:
    """An object for this CPU, and the modules of the run-time library that it needs."""
    if tier not in ("dev", "auto"):
        code, needs = optimised_code(module, "native")
        return code.object_code(), needs
    optimises = tier == "dev" and not is_piece and _is_small_but_runs_long(module)
    code, undefined = to_llvm(module, "native", optimised=False)
    needs = _link_to_inline(code, undefined) if optimises else modules_of(undefined)
    if optimises:
        code.optimise(level=1)
    return code.object_code() if tier == "dev" else code.hasty_object_code(), needs


def _is_small_but_runs_long(module: ModuleOp) -> bool:
    is_small = len(ops_within(module)) <= _MAX_OPTIMISED_IN_DEV
    return is_small and bool(may_run_long(CallGraph(module)))


def with_code(unit: Unit, code: bytes, needs: list[str]) -> Unit:
    # A library may lie in another package than its language, and may have been inlined.
    unit.plugins.update(
        {name: fingerprints.of_plugin(name) for name in needs if not name.startswith("newel.")}
    )
    return unit._replace(code=code, needs=tuple(needs))


def is_worth_cutting(module: ModuleOp, included: Iterable[str]) -> bool:
    """Whether to compile it in pieces, so that most of them outlive an edit."""
    return (
        len(module.body.block.ops) >= MIN_FUNCTIONS
        and len(users_functions(module, CallGraph(module), included)) >= MIN_FUNCTIONS
    )


def compile_unit(origin: Origin, selection: Selection, tier: Tier, verifying: bool) -> Unit:
    with compiling(origin):
        unit, module = prepare(origin._replace(device="cpu"), selection, "interp", verifying)
        if not unit.signatures:
            return unit
        if origin.device != "cuda" and is_worth_cutting(module, unit.inputs):
            from .incremental import unit_in_pieces

            if pieced := unit_in_pieces(unit, module, tier, verifying):
                return pieced
        run_passes(module, pipelines.optimisations(tier, origin), verifying)
        unit = unit._replace(signatures=signatures_of(module))
        return with_code(unit, *native_code(module, tier))


def _is_inlined(member: object, module: str) -> bool:
    return hasattr(member, "is_inline") and member.__module__ == module


def compile_library(name: str, triple: str = "") -> LibraryModule:
    from ..frontends.python import compile_library_module

    library = import_module(name)
    with compiling(), stage("run-time library"), listening(None):
        cpu: Cpu = "native" if getattr(library, "FOR_THIS_CPU", False) else "baseline"
        code, undefined = to_llvm(compile_library_module(library), cpu, True, triple=triple)
        needs = _link_to_inline(code, undefined, triple)
        code.optimise(level=2)
        inlined = [symbol(it) for it in vars(library).values() if _is_inlined(it, name)]
        bitcode = code.bitcode()
        return LibraryModule(b"" if triple else code.object_code(), bitcode, needs, inlined)
