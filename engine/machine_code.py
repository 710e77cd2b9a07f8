"""LLVM's optimiser and code generator."""

import os
import re
import threading
from collections.abc import Container
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from .stages import stage
from .units import Cpu

NVPTX = "nvptx64-nvidia-cuda"
_GPU = "sm_70", "+ptx70"
"""The first whose threads run on their own, as a lock and a barrier after a failure both need."""
_LEAST_CASES_IN_TABLE = 9
"""Below that, comparisons lose less to a table on random data than they gain on other."""
_LEAST_CASES_FOR_INLINER = 4
"""LLVM's own number, by which the inliner judges what a switch costs."""

LOCK = threading.RLock()
"""Held while code is compiled or loaded, never while it runs."""
# A child that was forked in the middle of another thread's compilation could never take it.
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


@cache
def initialise() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # The terms of a float sum are then worked out in lanes, and still added one by one in order.
    llvm.set_option("", "-force-ordered-reductions")
    # It turns `min` and `max` on a loop's longest chain into branches, which data seldom suits.
    llvm.set_option("", "-x86-cmov-converter=false")
    # All of an object's code then lies in one section, which `interrupts` must find.
    llvm.set_option("", "-profile-guided-section-prefix=false")


@cache
def describe(cpu: Cpu) -> tuple[str, str, str]:
    """The triple, the processor's name and its features."""
    if cpu == "baseline":
        return llvm.get_process_triple(), "", ""
    features = ",".join(sorted(llvm.get_host_cpu_features().flatten().split(",")))
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def has_wide_vectors(cpu: Cpu, foreign: str = "") -> bool:
    """Whether its vectors compare 64-bit integers, round doubles, and fuse their products."""
    triple, _, features = (foreign, "", "") if foreign else describe(cpu)
    return {"+avx2", "+fma"} <= set(features.split(",")) or triple.startswith(("aarch64", "arm64"))


def has_permutes(cpu: Cpu, foreign: str = "") -> bool:
    """Whether it has wide vectors, and one instruction puts 256 bits in any order of words."""
    return not foreign and has_wide_vectors(cpu) and "+avx2" in describe(cpu)[2].split(",")


def has_widest_vectors(cpu: Cpu, foreign: str = "") -> bool:
    """Whether one instruction moves, or takes the least of, eight 64-bit integers."""
    return not foreign and "+avx512f" in describe(cpu)[2].split(",")


@cache
def _machine(cpu: Cpu, level: int, foreign: str) -> Any:
    initialise()
    if foreign:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
    triple, name, features = (foreign, "", "") if foreign else describe(cpu)
    name, features = _GPU if foreign == NVPTX else (name, features)
    relocation = "static" if triple.startswith("wasm") else "pic"
    return llvm.Target.from_triple(triple).create_target_machine(
        name, features, opt=level, reloc=relocation, codemodel="small"
    )


class LlvmModule:
    def __init__(self, text: str, cpu: Cpu, optimised: bool, triple: str = "") -> None:
        """Without a `triple` it is for this machine."""
        self._machine = _machine(cpu, 3 if optimised else 1, triple)
        # A context keeps all that was ever made in it, so each module has its own.
        self._context = llvm.create_context()
        self._target = f'target datalayout = "{self._machine.target_data}"\n'
        self._target += f'target triple = "{self._machine.triple}"\n'
        self._module: Any = llvm.parse_assembly(self._target + text, self._context)
        self._module.verify()

    @stage("LLVM: linking")
    def link(self, bitcode: bytes, only_to_inline: bool = False) -> None:
        """With `only_to_inline`, calls that are not inlined still go to the other's object."""
        other = llvm.parse_bitcode(bitcode, self._context)
        for function in other.functions if only_to_inline else ():
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = llvm.Linkage.available_externally
                if b"noinline" in b" ".join(function.attributes).split():
                    # Only its attributes matter here, and its body would be optimised in vain.
                    function.add_function_attribute("optnone")
        self._module.link_in(other)

    def rename(self, function: str, name: str) -> None:
        self._module.get_function(function).name = name

    def define_word(self, function: str) -> None:
        """As a function that gives the address of a word of the module's own."""
        text = f"@word = private global i64 0\ndefine ptr @{function}() {{ ret ptr @word }}"
        self._module.link_in(llvm.parse_assembly(self._target + text, self._context))

    def undefined(self) -> list[str]:
        """The functions that it leaves to other objects."""
        names = [it.name for it in self._module.functions if it.is_declaration]
        return [it for it in names if not it.startswith("llvm.")]

    def hide_all_but(self, visible: Container[str]) -> None:
        for function in self._module.functions:
            if not function.is_declaration and function.name not in visible:
                function.linkage = llvm.Linkage.internal

    def drop_unused(self) -> None:
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        with llvm.create_pass_builder(
            self._machine, llvm.create_pipeline_tuning_options()
        ) as builder:
            passes.run(self._module, builder)

    @stage("LLVM: optimiser")
    def optimise(self, level: int = 3) -> None:
        self._use_tables_from(_LEAST_CASES_FOR_INLINER)
        options = llvm.create_pipeline_tuning_options(level)
        options.slp_vectorization = level > 1
        # A pass manager that runs a second time aborts the process.
        with llvm.create_pass_builder(self._machine, options) as builder:
            builder.getModulePassManager().run(self._module, builder)

    @stage("LLVM: code generator")
    def object_code(self) -> bytes:
        return self._generator().emit_object(self._module)

    @stage("LLVM: code generator")
    def hasty_object_code(self) -> bytes:
        """For this CPU, in a tenth of the time. The code keeps its values in memory."""
        return _machine("native", 0, "").emit_object(self._module)

    @stage("LLVM: code generator")
    def assembly(self) -> str:
        def joined(match: re.Match[str]) -> str:
            return f'{match[1]}"{os.path.join(match[2], match[3])}"'

        # Before DWARF 5, GNU `as` takes a file and its folder only as one path.
        directive = r'(?m)^(\s*\.file\s+\d+ )"((?:\\.|[^"\\])*)" "(.*)"$'
        return re.sub(directive, joined, self._generator().emit_assembly(self._module))

    def _generator(self) -> Any:
        self._use_tables_from(_LEAST_CASES_IN_TABLE)
        return self._machine

    def _use_tables_from(self, cases: int) -> None:
        """It holds for the whole process, so each stage sets it, or would depend on the last."""
        # WebAssembly's target sets it too, to the two that suit it.
        least = 2 if self._machine.triple.startswith("wasm") else cases
        llvm.set_option("", f"-min-jump-table-entries={least}")

    def bitcode(self) -> bytes:
        return self._module.as_bitcode()

    def text(self) -> str:
        return str(self._module)
