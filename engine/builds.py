"""Ahead-of-time builds: executables, objects, libraries, and their code as text."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from ..dialects.host import ExportOp
from ..frontends.language import C_LIBRARY, ENTRY_POINT, CLibrary, Wanted
from ..runtime import wasi, wasi_libc
from ..runtime.linked import library_word
from ..runtime.subset import symbol as symbol_of
from ..support.diagnostics import Diagnostic, NewelError, RefusedError, Trap, UsageError
from . import c_header, compiler, pipelines, registry, targets
from .backend import is_worth_cutting, to_llvm
from .c_names import is_named_for_c, name_for_c, still_over_slots
from .exports import export_name, exports_of, keep_exports, signatures_of
from .files import Output, guarding_inputs, is_device, require_no_input, write_output, write_outputs
from .library import library_module, modules_of, with_needs
from .linking import link
from .machine_code import LlvmModule
from .runner import unknown_function
from .stages import stage
from .targets import Target
from .units import CPUS, EMITS, Cpu, Device, Emit, Origin, require_choice


@stage("reading and writing")
@guarding_inputs()
def build(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    emit: Emit = "exe",
    cpu: Cpu = "baseline",
    functions: Sequence[str] = (),
    recursion_limit: int | None = None,
    use_profile: str | os.PathLike[str] | None = None,
    target: str | None = None,
    device: Device = "auto",
    libraries: Sequence[str | os.PathLike[str]] = (),
) -> list[Diagnostic]:
    """Build a file, and give its warnings. Nothing is written unless the whole build succeeds.

    `exe` and `wasm` run the entry point. `obj` and `so` hold a C function for each of `functions`,
    by default all, and come with a header beside `output`. `asm` and `llvm` hold both.
    `ptx` holds their code for a GPU, and `qasm` the circuits that the entry point runs.
    """
    require_choice("`emit`", emit, EMITS)
    require_choice("the CPU", cpu, CPUS)
    if isinstance(functions, str) or ENTRY_POINT in (functions := list(functions)):
        raise UsageError("the functions to export must be a list of names, none of them empty")
    machine = targets.choose(target, emit, cpu)
    # All that can be done with a WASI module is to run it.
    is_program = emit == "exe" or machine == targets.WASI
    if emit == "qasm" and (functions or machine.triple):
        raise UsageError("`--emit qasm` runs the entry point here; it takes no export or target")
    if functions and is_program:
        raise UsageError("an executable exports no functions; it runs the entry point")
    origin = Origin.of_file(path).limited_to(recursion_limit).guided_by(use_profile)
    # A library's functions must not change their signatures with the machine that builds it.
    is_for_cpu = device == "auto" and (emit != "exe" or machine.triple)
    origin = origin._replace(cpu=cpu, triple=machine.triple).on("cpu" if is_for_cpu else device)
    origin = origin.linked_with(libraries)
    if libraries and emit not in ("exe", "so", "wasm"):
        raise UsageError(f"`--emit {emit}` links nothing, and so takes no library")
    if device == "cuda" and machine.triple and machine.is_static:
        raise UsageError(f"a program for {machine.name} cannot load the driver of a GPU")
    if not os.path.basename(output) or os.path.isdir(output):
        raise UsageError(f"the output must be a file, not the folder `{os.fspath(output)}`")
    output = Path(output)
    header = output.with_suffix(".h") if emit in ("obj", "so") and not is_device(output) else None
    _check_destinations(output, header)

    if emit == "ptx":
        return _write_ptx(origin.on("cuda"), output, functions)
    if emit == "qasm":
        from .qasm import export

        text, warnings = export(origin)
        write_output(output, text)
        return warnings

    with compiler.compiling(origin):
        language = registry.language(origin.language)
        if language.c_library and emit in ("obj", "so") and not functions:
            code, declarations, remarks = _c_library(origin, cpu, machine, language.c_library())
        else:
            kind = "exe" if is_program else emit
            code, declarations, remarks = _functions(origin, cpu, machine, kind, functions)
        if isinstance(code, list):
            parts = code
        elif emit in ("asm", "llvm"):
            parts = [(code.assembly() if emit == "asm" else code.text()).encode()]
        else:
            parts = [code.object_code()]

    data = parts[0]
    if emit in ("exe", "so", "wasm"):
        with stage("linker"):
            data = link(parts, machine, shared=emit == "so", libraries=origin.libraries)
    headers = [Output(header, c_header.header(declarations).encode())] if header else []
    write_outputs([*headers, Output(output, data, executable=emit in ("exe", "so"))])
    return [remark for remark in remarks if remark.severity == "warning"]


_Built = tuple[LlvmModule | list[bytes], str, Sequence[Diagnostic]]
"""The code or its objects, its declarations in C, and the language's remarks."""


def _functions(
    origin: Origin, cpu: Cpu, target: Target, emit: Emit, functions: Sequence[str]
) -> _Built:
    language, wanted = registry.language(origin.language), ENTRY_POINT if emit == "exe" else None
    translation = compiler.translate(origin, Wanted(wanted))
    module, remarks, refused = translation[:3]
    names = _names_to_build(origin, exports_of(module), refused, emit, functions)
    symbols, typed = name_for_c(origin, module, names, language, are_named=bool(functions))
    keep_exports(module, lambda it: is_named_for_c(it) or (bool(it.main) and ENTRY_POINT in names))
    _give_meaning(module, origin)
    may_be_cut = emit == "exe" and not target.triple and origin.device != "cuda"
    if may_be_cut and is_worth_cutting(module, translation.inputs):
        from .incremental_builds import objects_in_pieces

        if pieced := objects_in_pieces(module, cpu):
            return pieced, "", remarks
    _optimise(module, origin)
    symbols = still_over_slots(origin, module, symbols, bool(typed), are_named=bool(functions))
    signatures = {it.name: it for it in signatures_of(module)}
    declared = {symbol: signatures[name] for symbol, name in symbols.items() if name}
    if target == targets.WASI:
        renamed = {"main": symbol_of(wasi_libc.program_main)}
        code = _whole_program(module, cpu, target, renamed, {wasi_libc.MAIN: wasi.start})
        code.hide_all_but([wasi_libc.MAIN])
    else:
        code = _whole_program(module, cpu, target, {}, {})
        code.hide_all_but({*symbols, *typed})
    code.optimise()
    return code, c_header.of_functions(declared, typed, language.c_prefix), remarks


def _c_library(origin: Origin, cpu: Cpu, target: Target, library: CLibrary) -> _Built:
    module, remarks = compiler.translate(origin, Wanted(C_LIBRARY))[:2]
    _give_meaning(module, origin)
    _optimise(module, origin)
    entries = {it.entry_symbol(): export_name(it) for it in exports_of(module, helpers=True)}
    offered = {it.__name__: it for it in library.functions}
    # A stack for a deep recursion would cost each call the start of a thread.
    code = _whole_program(module, cpu, target, entries, offered, flat_recursion=True)
    code.define_word(symbol_of(library_word))
    code.hide_all_but(offered)
    code.optimise()
    return code, library.declarations, remarks


def _give_meaning(module: ModuleOp, origin: Origin) -> None:
    compiler.to_core(module, origin._replace(device="cpu"), "interp")
    compiler.require_definitions(module, c_functions=False)


def _optimise(module: ModuleOp, origin: Origin) -> None:
    compiler.run_passes(module, pipelines.optimisations("release", origin), False)


def _whole_program(
    module: ModuleOp,
    cpu: Cpu,
    target: Target,
    renamed: Mapping[str, str],
    offered: Mapping[str, Callable[..., object]],
    flat_recursion: bool = False,
) -> LlvmModule:
    """With its own copy of the library, which calls the program's functions as they are `renamed`,
    and some of whose own are `offered` by other names."""
    # The true folder would make the bytes depend on where they were built.
    folder = None if target == targets.WASI else os.curdir
    code, undefined = to_llvm(module, cpu, True, folder, target.triple, flat_recursion)
    for old, new in renamed.items():
        code.rename(old, new)
    needed = modules_of([*undefined, *map(symbol_of, offered.values())])
    for name in with_needs(needed, target.triple):
        code.link(library_module(name, target.triple).bitcode)
    for name, function in offered.items():
        code.rename(symbol_of(function), name)
    return code


def _write_ptx(origin: Origin, output: Path, functions: Sequence[str]) -> list[Diagnostic]:
    from .ptx import compile_kernels

    with compiler.compiling(origin):
        module, remarks, refused = compiler.translate(origin)[:3]
        if functions:
            _names_to_build(origin, exports_of(module), refused, "ptx", functions)
            keep_exports(module, lambda it: export_name(it) in functions)
        compiler.to_core(module, origin, "release")
        if not (text := compile_kernels(module)):
            raise NewelError(f"{origin.name} has no kernel or loop that can run on a GPU")
    write_output(output, text.encode())
    return [remark for remark in remarks if remark.severity == "warning"]


def _check_destinations(output: Path, header: Path | None) -> None:
    require_no_input(output)
    if header and os.path.realpath(header) == os.path.realpath(output):
        raise UsageError(f"the output and its header would both be {output}")
    if (
        header
        and os.path.exists(header)
        and not (header.is_file() and header.read_bytes().startswith(c_header.BANNER.encode()))
    ):
        raise UsageError(f"the header would replace {header}, which Newel did not write")


def _names_to_build(
    origin: Origin,
    exports: Sequence[ExportOp],
    refused: Mapping[str, Diagnostic | Trap],
    emit: Emit,
    functions: Sequence[str],
) -> list[str]:
    available = list(dict.fromkeys(map(export_name, exports)))
    for name in [ENTRY_POINT] if emit == "exe" else functions:
        if name in refused:
            raise RefusedError(str(refused[name]))
        if name == ENTRY_POINT and name not in available:
            raise NewelError(
                f"{origin.name} has no entry point; `--emit obj` or `so` builds its functions"
            )
        if name not in available:
            raise unknown_function(origin, name, list(filter(None, available)))
    if emit == "exe":
        return [ENTRY_POINT]
    names = list(functions) or [it for it in available if it or emit in ("asm", "llvm")]
    if not names:
        raise NewelError(
            f"{origin.name} has no function that can be compiled; `newel check` says why"
        )
    return names
