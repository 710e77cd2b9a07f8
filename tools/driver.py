"""The `newel` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from ..engine.claims import entry_points_of
from ..engine.importing import importing_compiler
from ..engine.stages import inspecting
from ..engine.units import EMITS, Origin, Selection
from ..support.diagnostics import NewelError, UsageError
from . import loading
from .command_line import DEFAULT_TIER, parse
from .pass_options import inspection_of, report_statistics
from .process import report, run_command, status_of
from .timings import watched

if TYPE_CHECKING:
    from ..engine.runner import Outcome, Runner
    from .toolchains import Toolchain

_STDOUT = 1


class TiersDiffer(NewelError):
    """A fault in Newel, or in a plug-in's pass."""

    exit_status = 70


def _toolchain(path: str) -> "Toolchain | None":
    """That of the file's extension, or of the nearest project around a folder."""
    installed = entry_points_of("newel.toolchains")
    if os.path.splitext(path)[1][1:] not in installed and not os.path.isdir(path):
        return None
    from .toolchains import find

    return find(path, installed)


def _act(options: argparse.Namespace, path: str) -> int:
    if toolchain := _toolchain(path):
        from .toolchains import request_of

        return toolchain.execute(request_of(options, path))
    for name in ("lint", "map", "tool_option"):
        if getattr(options, name, None):
            raise UsageError(f"the language of {path} has no use for `--{name.replace('_', '-')}`")
    defaults = {"file": path, "tier": getattr(options, "tier", None) or DEFAULT_TIER}
    return _ACTIONS[options.command](argparse.Namespace(**{**vars(options), **defaults}))


def _run(options: argparse.Namespace) -> int:
    if options.device == "cuda":
        from ..engine.devices import require_gpu

        require_gpu()
    if options.threads is None:
        return _run_program(options)
    from ..engine.devices import using_threads

    with using_threads(options.threads):
        return _run_program(options)


def _run_program(options: argparse.Namespace) -> int:
    from ..engine.runner import Runner

    if options.call == "":
        raise UsageError("`--call` needs the name of a function")
    if options.verify and options.tier == "interp":
        raise UsageError("`--verify` compares a native tier with the interpreter")
    origin = Origin.of_file(options.file).limited_to(options.recursion_limit).on(options.device)
    selection = Selection(options.call or "", shown=bool(options.call))
    origin = origin._replace(passes=",".join(options.passes)).linked_with(options.link)
    recorder = None
    if options.profile is not None:
        from ..engine.profiles import Recorder

        recorder = Recorder(origin, options.tier, options.verify, options.profile)
    runner = recorder or Runner(origin.guided_by(options.use_profile), options.tier, options.verify)
    for warning in runner.code(selection).unit.warnings:
        report(warning)

    outcome = _invoke(runner, selection, options, None if options.verify else _STDOUT)
    if options.verify:
        reference = Runner(origin._replace(device="cpu", passes=""), "interp", verifying=True)
        _compare(outcome, _invoke(reference, selection, options, None))
        sys.stdout.buffer.write(outcome.output.encode())
        sys.stdout.flush()
    if recorder:
        recorder.save(selection)
    value = outcome.unwrap().value
    return 0 if options.call else value or 0


def _invoke(
    runner: "Runner", selection: Selection, options: argparse.Namespace, descriptor: int | None
) -> "Outcome":
    from ..engine import slots
    from ..engine.runner import Outcome

    signatures = runner.signatures(selection, selection.name or "")
    if not signatures:
        return Outcome(0, deopted=False)
    runner.words, arguments = (
        [os.fsencode(word) for word in options.program_arguments],
        options.arguments,
    )
    signature = slots.choose(signatures, len(arguments))
    if signature.grouped_result is None:
        given = list(map(slots.scalar_from_text, arguments, signature.inputs))
    else:
        from ..engine.literals import from_text

        given = from_text(signature, arguments)
    return runner.invoke(selection, signature, given, descriptor, show_result=bool(selection.name))


def _compare(native: "Outcome", interpreted: "Outcome") -> None:
    if differences := native.differences(interpreted):
        raise TiersDiffer(f"the native run differs from the interpreter's{differences}")


def _check(options: argparse.Namespace) -> int:
    with importing_compiler():
        from ..engine import check

    remarks = check(options.file)
    for remark in remarks:
        report(remark)
    return int(any(remark.severity == "error" for remark in remarks))


def _prove(options: argparse.Namespace) -> int:
    with importing_compiler():
        from .proof_report import print_proofs

    print_proofs(Origin.of_file(options.file), options.json, options.loops)
    return 0


def _explore(options: argparse.Namespace) -> int:
    from ..engine.exploring import explore
    from .explore import write_page

    return write_page(options.file, options.output, lambda: explore(Origin.of_file(options.file)))


def _test(options: argparse.Namespace) -> int:
    from ..engine.testing import Suite

    suite = Suite(options.file, options.tier, options.recursion_limit)
    for warning in suite.unit.warnings:
        report(warning)
    failed = 0
    for name, failure in suite:
        failed += failure is not None
        if failure is not None or options.full:
            print(f"pass  {name}" if failure is None else f"FAIL  {name}: {failure}", flush=True)
    print(f"{len(suite.unit.signatures) - failed} passed, {failed} failed", flush=True)
    return int(failed > 0)


def _build(options: argparse.Namespace) -> int:
    with importing_compiler():
        from ..engine import build
        from ..engine.registry import language

    if options.output is None or options.emit not in EMITS:
        # The options that are right depend on the language, so an unknown one is reported first.
        language(Origin.of_file(options.file).language)
        wrong = f"--emit: invalid choice: {options.emit!r} (choose from {', '.join(EMITS)})"
        missing = "the following arguments are required: -o"
        raise UsageError(f"{missing if options.emit in EMITS else wrong}; see `newel build --help`")
    choices = options.emit, options.cpu, options.export, options.recursion_limit
    choices += options.use_profile, options.target, options.device, options.link
    for warning in build(options.file, options.output, *choices):
        report(warning)
    return 0


_ACTIONS = {
    "run": _run,
    "check": _check,
    "prove": _prove,
    "test": _test,
    "build": _build,
    "explore": _explore,
}


def execute(words: Sequence[str]) -> int:
    """Carry out a command line, and give its exit status. Raises `NewelError`."""
    options = parse(list(words))
    if options.command == "new":
        from .new import write_plugin

        return write_plugin(options.name)
    loading.load_files(getattr(options, "load", ()))
    paths = options.files if options.command == "check" else [options.file]
    if options.watch:
        from .watch import watch

        watch(words, {path: _toolchain(path) for path in paths}, getattr(options, "output", None))
    if options.command != "check":
        inspection = inspection_of(options)
        try:
            with watched("timings" in options and options.timings), inspecting(inspection):
                return _act(options, options.file)
        finally:
            report_statistics(inspection)
    with inspecting(inspection_of(options)):
        return max([status_of(lambda path=path: _act(options, path)) for path in paths])


def main() -> NoReturn:
    run_command(lambda: execute(sys.argv[1:]))


if __name__ == "__main__":
    main()
