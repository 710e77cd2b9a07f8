"""Many calls as one WASI command, so that they share a link and an engine's start.

Each goes through `run_program`, as an executable's entry point does. After it, a zero byte goes to
stderr, and one to stdout with a record: the exit status, whether it deopted, and the results.
"""

import struct
import tempfile
from functools import cache
from pathlib import Path

from newel.dialects.host import printer_of
from newel.engine import slots
from newel.engine.backend import to_llvm
from newel.engine.exports import signatures_of
from newel.engine.library import library_module, modules_of, with_needs
from newel.engine.linking import link
from newel.engine.machine_code import LlvmModule
from newel.engine.runner import Outcome
from newel.engine.targets import WASI
from newel.runtime import linked, wasi, wasi_libc
from newel.runtime.subset import symbol
from newel.runtime.values import BOOL, FLOAT, INT
from newel.support.diagnostics import Trap

_RECORD = struct.Struct("<8q")
_SLOTS = 15
_KINDS = {int: INT, float: FLOAT, bool: BOOL}

_MAIN = """
%call = type {{ ptr, ptr, [{slots} x i64] }}
@calls = private constant [{count} x %call] [{calls}]
@call = private global ptr null
@record = private global [9 x i64] zeroinitializer
{declarations}
declare void @"{printer}"(ptr, i64, i64)
declare i64 @"{run_program}"(ptr, ptr, ptr, i32, ptr)
declare i32 @write(i32, ptr, i32)

define private i64 @through(ptr %context, i32 %field) noinline {{
  %call = load ptr, ptr @call
  %place = getelementptr ptr, ptr %call, i32 %field
  %entry = load ptr, ptr %place
  %given = getelementptr %call, ptr %call, i32 0, i32 2
  %status = call i64 %entry(ptr %context, ptr %given, ptr getelementptr (i64, ptr @record, i32 3))
  ret i64 %status
}}

define private i64 @enter(ptr %context, ptr %0, ptr %1) {{
  %status = call i64 @through(ptr %context, i32 0)
  ret i64 %status
}}

define private i64 @resume(ptr %context, ptr %0, ptr %1) {{
  store i64 1, ptr getelementptr (i64, ptr @record, i32 2)
  %status = call i64 @through(ptr %context, i32 1)
  ret i64 %status
}}

define i32 @{main}(i32 %0, ptr %1) {{
start:
  br label %next
next:
  %index = phi i32 [0, %start], [%after, %next]
  %call = getelementptr %call, ptr @calls, i32 %index
  store ptr %call, ptr @call
  store [9 x i64] zeroinitializer, ptr @record
  %status = call i64 @"{run_program}"(ptr @enter, ptr @resume, ptr @"{printer}", i32 0, ptr null)
  store i64 %status, ptr getelementptr (i64, ptr @record, i32 1)
  call i32 @write(i32 1, ptr getelementptr (i8, ptr @record, i32 7), i32 65)
  call i32 @write(i32 2, ptr @record, i32 1)
  %after = add i32 %index, 1
  %is_last = icmp eq i32 %after, {count}
  br i1 %is_last, label %end, label %next
end:
  ret i32 0
}}
"""


def _is_dynamic(signature):
    return signature.grouped_result == "any"


def _slots(signature, arguments):
    """A value of any type is its kind, its bits, and an empty text."""
    found = []
    for value in arguments:
        bits = slots.to_bits(kind := _KINDS[type(value)], value)
        found += (kind, bits, 0, 0, 0) if _is_dynamic(signature) else (bits,)
    return found + [0] * (_SLOTS - len(found))


def build(modules, calls):
    """The command, and for each call the signatures of its entry and of its `resume` form."""
    forms = [{it.name: it for it in signatures_of(module)} for module in modules]
    called = [[form.get(entry) for form in (*forms, {})][:2] for entry, _ in calls]
    rows = []
    for signatures, (_, arguments) in zip(called, calls, strict=True):
        entries = ", ".join(f'ptr @"{it.symbol}"' if it else "ptr null" for it in signatures)
        given = ", ".join(f"i64 {it}" for it in _slots(signatures[0], arguments))
        rows.append(f"%call {{ {entries}, [{_SLOTS} x i64] [{given}] }}")
    symbols = [it.symbol for form in forms for it in form.values()]
    needed = [printer_of(modules[0]), symbol(linked.run_program), symbol(wasi.start)]
    text = _MAIN.format(
        slots=_SLOTS,
        count=len(rows),
        calls=",\n".join(rows),
        declarations="\n".join(f'declare i64 @"{it}"(ptr, ptr, ptr)' for it in symbols),
        printer=needed[0],
        run_program=needed[1],
        main=symbol(wasi_libc.program_main),
    )
    code = LlvmModule(text, "baseline", True, WASI.triple)
    for module in modules:
        part, undefined = to_llvm(module, "baseline", True, triple=WASI.triple)
        code.link(part.bitcode())
        needed += undefined
    for name in with_needs(modules_of(needed), WASI.triple):
        code.link(library_module(name, WASI.triple).bitcode)
    code.rename(symbol(wasi.start), wasi_libc.MAIN)
    code.hide_all_but([wasi_libc.MAIN])
    code.optimise()
    return link([code.object_code()], WASI, shared=False), called


@cache
def _engine():
    import wasmtime

    config = wasmtime.Config()
    config.parallel_compilation, config.cranelift_opt_level = False, "none"
    return wasmtime.Engine(config)


def _start(command):
    """What it writes to stdout and stderr, and the engine's trap if it ends with one."""
    import wasmtime

    with tempfile.TemporaryDirectory() as folder:
        system, store, linker = (
            wasmtime.WasiConfig(),
            wasmtime.Store(_engine()),
            wasmtime.Linker(_engine()),
        )
        system.stdout_file, system.stderr_file = files = f"{folder}/output", f"{folder}/errors"
        store.set_wasi(system)
        linker.define_wasi()
        crash = None
        try:
            linker.instantiate(store, wasmtime.Module(_engine(), command)).exports(store)["_start"](
                store
            )
        except wasmtime.Trap as trap:
            crash = trap
        return *(Path(it).read_bytes() for it in files), crash


def run(command, called):
    """The `Outcome` of each call. A trap's message is its whole report."""
    output, errors, crash = _start(command)
    at = 0
    for signatures, report in zip(called, errors.decode().split("\0"), strict=False):
        if (end := output.find(b"\0", at)) < 0:
            raise crash
        status, deopted, *results = _RECORD.unpack_from(output, end + 1)
        text, at = output[at:end].decode(), end + 1 + _RECORD.size
        if status or report:
            yield Outcome(None, bool(deopted), text, Trap(report.removesuffix("\n"), "", status))
        else:
            yield Outcome(_value(signatures[deopted], results), bool(deopted), text)


def _value(signature, results):
    if signature.tagged or _is_dynamic(signature):
        return slots.from_bits(*results[:2])
    return tuple(results[:2]) if signature.outputs[1:] else results[0]
