"""The `newel-opt` command: `xdsl-opt`, with Newel's languages, passes, verifier and errors."""

import argparse
import inspect
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Any, NoReturn

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.arg_spec import parse_spec
from xdsl.utils.exceptions import ArgSpecParseError, DiagnosticException, ShrinkException
from xdsl.utils.target import Target
from xdsl.xdsl_opt_main import xDSLOptMain

from ..engine import compiler, pipelines, registry
from ..engine.files import write_output
from ..engine.inspection import PassFault, apply_pass, verify_after
from ..engine.stages import inspecting
from ..engine.units import TIERS, Origin
from ..frontends import mlir
from ..frontends.language import Wanted
from ..support.diagnostics import NewelError, SourceError, UsageError
from . import loading
from .pass_options import add_pass_options, inspection_of, report_statistics
from .process import run_command

_SPLIT = b"// -----"


@dataclass(frozen=True)
class LlvmTextTarget(Target):
    name = "llvm"

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        from ..lowering.llvm.text import llvm_text

        output.write(llvm_text(module, os.getcwd()))


def _describe_passes() -> str:
    docs = {
        name: inspect.getdoc(factory()) or "" for name, factory in registry.all_passes().items()
    }
    lines = [f"  {name:<24} {''.join(doc.splitlines()[:1])}" for name, doc in docs.items()]
    return "\n".join(["passes:", *lines, "", "xDSL's own passes work too: see `xdsl-opt --help`."])


class NewelOpt(xDSLOptMain):
    def register_all_dialects(self) -> None:
        for name, factory in registry.everything().dialects.items():
            self.ctx.register_dialect(name, factory)

    def register_all_frontends(self) -> None:
        # Only the names count: `_read` asks the languages themselves.
        self.available_frontends = dict.fromkeys(registry.installed(), NotImplemented)

    def register_all_passes(self) -> None:
        self.available_passes.update(registry.everything().passes)

    def register_all_targets(self) -> None:
        self.available_targets.update(registry.everything().targets)
        self.available_targets[LlvmTextTarget.name] = lambda: LlvmTextTarget

    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        passes, self.available_passes = (
            self.available_passes,
            dict.fromkeys(["listed below"], NotImplemented),
        )
        super().register_all_arguments(arg_parser)
        self.available_passes = passes
        arg_parser.add_argument(
            "--tier", choices=TIERS, help="first run this tier's passes, down to the core"
        )
        add_pass_options(arg_parser, verifies_anyway=True)
        loading.add_option(arg_parser)
        if {"-h", "--help"}.intersection(sys.argv):
            arg_parser.epilog = _describe_passes()
            arg_parser.formatter_class = argparse.RawDescriptionHelpFormatter

    def setup_pipeline(self) -> None:
        try:
            super().setup_pipeline()
        except (ValueError, ArgSpecParseError) as error:
            raise UsageError(str(error).strip()) from None
        try:
            spec = parse_spec(self.args.target)
            factory: Any = self.available_targets[spec.name]
            factory().from_spec(spec)
        except ValueError as error:
            raise UsageError(str(error).strip()) from None

    def run(self) -> None:
        self._inspection = inspection_of(self.args, self.available_passes)
        try:
            with inspecting(self._inspection):
                self._process_all()
        finally:
            report_statistics(self._inspection)

    def _process_all(self) -> None:
        name = self.args.input_file
        whole = (
            Origin.of_file(name)
            if name not in (None, "-")
            else Origin("stdin", "mlir", sys.stdin.buffer.read())
        )
        whole = whole._replace(language=self.args.frontend or whole.language)
        results, lines_before = [], 0
        for chunk in whole.data.split(_SPLIT) if self.args.split_input_file else [whole.data]:
            results.append(self._process(whole._replace(data=b"\n" * lines_before + chunk)))
            lines_before += len(re.findall(rb"\r\n?|\n", chunk))
        text = f"{_SPLIT.decode()}\n".join(results)
        if self.args.output_file:
            write_output(self.args.output_file, text.encode())
        else:
            sys.stdout.write(text)

    def _process(self, origin: Origin) -> str:
        try:
            with compiler.compiling(origin):
                self._step = "reading the input"
                module = self._read(origin)
                self._transform(module, origin)
                self._step = f"the target `{self.args.target}`"
                return self.output_resulting_program(module)
        except (SourceError, DiagnosticException) as error:
            if self.args.verify_diagnostics or self.args.parsing_diagnostics:
                return f"{error}\n"
            raise error if isinstance(error, SourceError) else NewelError(str(error)) from None
        except PassFault:
            if not self._inspection.reproducer:
                self._fail_again(origin)
            raise
        except (NewelError, ShrinkException):
            raise
        except Exception as error:
            # xDSL's targets meet IR that they do not expect with any exception.
            raise NewelError(f"{self._step} failed: {error!r}") from None

    def _read(self, origin: Origin) -> ModuleOp:
        if registry.language(origin.language) is mlir.MLIR:
            return mlir.parse(
                compiler.source_of(origin), self.ctx, not self.args.no_implicit_module
            )
        wanted = Wanted(shown=None, as_written=True)
        return compiler.translate(origin, wanted, verifying=False).module

    def _transform(self, module: ModuleOp, origin: Origin, quietly: bool = False) -> None:
        tier, verifying = self.args.tier, not self.args.disable_verify
        first = (
            pipelines.passes_for(pipelines.languages_in(module, origin.language), tier)
            if tier
            else []
        )
        self._step = "the verifier"
        if verifying:
            verify_after(None, module)
        if tier:
            mlir.require_code_in_functions(module)
        for before, step in pairwise([None, *first, *self.pipeline.passes, None]):
            if self.pipeline.callback and not quietly:
                # xDSL's callback prints and times. Its own verifier would only repeat ours, slowly.
                self.args.disable_verify = True
                self.pipeline.callback(before, module, step)
                self.args.disable_verify = not verifying
            if step:
                apply_pass(step, self.ctx, module, verifying)

    def _fail_again(self, origin: Origin) -> None:
        """With a reproducer this time, so that a run which succeeds need not pay for one."""
        path = os.path.join(tempfile.mkdtemp(prefix="newel-"), "reproducer.mlir")
        again = self._inspection._replace(printed=(), runs=None, reproducer=path)
        with inspecting(again), compiler.compiling(origin):
            self._transform(self._read(origin), origin, quietly=True)


def _command() -> int:
    loading.load_for_opt(sys.argv[1:])
    try:
        command = NewelOpt("Read a program or IR, run passes, and print IR.")
    except ArgSpecParseError as error:
        raise UsageError(str(error).strip()) from None
    try:
        command.run()
    except ShrinkException:
        return 0 if command.args.shrink else 1
    return 1 if command.args.shrink else 0


def main() -> NoReturn:
    run_command(_command)


if __name__ == "__main__":
    main()
