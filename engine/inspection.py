"""Runs one pass under whatever its author has asked for: printing, counting, a reproducer."""

import os
import shlex
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from time import perf_counter

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.printer import Printer
from xdsl.utils.exceptions import DiagnosticException, ShrinkException

from ..passes.analysis.cfg import ops_within
from ..support.diagnostics import Diagnostic, NewelError, SourceError
from .files import write_output
from .stages import Inspection, PassRun, listener, stage

ALL, CHANGED = "all", "changed"
"""What `Inspection.printed` may hold beside the names of passes."""

_MAX_FRAMES = 20


class Fault(NewelError):
    """A pass or a plug-in's front end has raised an exception."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic

    def __str__(self) -> str:
        return str(self.diagnostic)


class PassFault(Fault):
    """A pass's, which a reproducer can replay."""


def ir_text(module: ModuleOp, located: bool = False) -> str:
    Printer(text := StringIO(), print_debuginfo=located).print_op(module)
    return f"{text.getvalue()}\n"


def apply_pass(
    step: ModulePass, context: Context, module: ModuleOp, verifying: bool = False
) -> None:
    """From Python, where nobody listens, a pass's exception comes through as it is."""
    watch = listener()
    if watch is None:
        step.apply(context, module)
        return verify_after(step, module) if verifying else None
    wanted = watch.inspection
    before = _census(module) if wanted.runs is not None else Counter[str]()
    text = ir_text(module) if CHANGED in wanted.printed else ""
    with _reproducible(step, module, wanted):
        start = perf_counter()
        with stage(step.name):
            step.apply(context, module)
        if wanted.runs is not None:
            wanted.runs.append(PassRun(step.name, perf_counter() - start, before, _census(module)))
        # Ahead of the verifier, since IR that it refuses is the most worth seeing.
        if {ALL, step.name} & {*wanted.printed} or (text and text != ir_text(module)):
            wanted.show(f"// IR after {step.spec()}\n{ir_text(module)}")
        if verifying or wanted.verifying:
            verify_after(step, module)
    if wanted.after_pass:
        wanted.after_pass(step.name, module)


def verify_after(step: ModulePass | None, module: ModuleOp) -> None:
    from ..passes.verify import VerifyPass, verify

    try:
        with stage(VerifyPass.name):
            verify(module)
    except SourceError as error:
        if step:
            error.revise(lambda it: it._replace(help=f"`{step.name}` left it so"))
        raise


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Name whose exception it is. From Python, where nobody listens, it comes through as it is."""
    try:
        yield
    except (NewelError, RecursionError):
        raise
    except Exception as error:
        if listener() is None:
            raise
        notes = "; ".join(getattr(error, "__notes__", ()))
        raise Fault(Diagnostic("error", _failure(culprit, error), help=notes)) from error


def _failure(culprit: str, error: Exception) -> str:
    """With the calls that led there, the innermost first, but for the two that caught it."""
    frames = traceback.extract_tb(error.__traceback__)[2:][::-1]
    trail = [f"\n  at {it.filename}:{it.lineno}, in {it.name}" for it in frames[:_MAX_FRAMES]]
    rest = "\n  ..." * (len(frames) > _MAX_FRAMES)
    return f"{culprit} failed: {error!r}{''.join(trail)}{rest}"


def _census(module: ModuleOp) -> Counter[str]:
    return Counter(op.name for op in ops_within(module) if op is not module)


@contextmanager
def _reproducible(step: ModulePass, module: ModuleOp, wanted: Inspection) -> Iterator[None]:
    """The file is written first, so that it is also there if the pass hangs or kills Python."""
    path, words = wanted.reproducer, shlex.join([*wanted.replay_options, "-p", str(step.spec())])
    help = "`--reproducer FILE` saves the IR that it was given"
    if path:
        text = f"// RUN: newel-opt %s {words}\n{ir_text(module, located=True)}"
        write_output(path, text.encode())
        help = f"replay it with `newel-opt {shlex.quote(path)} {words}`"
    try:
        yield
    except SourceError as error:
        if path:
            both = "; ".join(filter(None, (error.diagnostic.help, help)))
            error.diagnostic = error.diagnostic._replace(help=both)
        raise
    except (NewelError, DiagnosticException, ShrinkException, RecursionError, OSError):
        raise
    except Exception as error:
        message = _failure(f"the pass `{step.name}`", error)
        raise PassFault(Diagnostic("error", message, help=help)) from error
    if path and os.path.isfile(path):
        os.unlink(path)
