"""The `newel` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from ..engine.claims import entry_points_of
from ..engine.importing import importing_compiler
from ..engine.stages import inspecting
from ..engine.units import CPUS, DEVICES, EMITS, TIERS, Origin, Selection
from ..support.diagnostics import NewelError, UsageError
from . import loading
from .pass_options import add_pass_options, inspection_of, report_statistics
from .process import report, run_command, status_of
from .timings import watched

if TYPE_CHECKING:
    from ..engine.runner import Outcome, Runner
    from .toolchains import Toolchain

_STDOUT = 1
_DEFAULT_TIER = "release"


class TiersDiffer(NewelError):
    """A fault in Newel, or in a plug-in's pass."""

    exit_status = 70


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="newel", description="Check, prove, run, test and build programs.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="run a program's entry point, or one function",
        usage="%(prog)s FILE [--call NAME [ARG ...]] [--tier TIER] [--verify] [-p PASS,...]"
        " [--threads N] [--device DEVICE] [--recursion-limit N] [--timings]"
        " [--profile FILE | --use-profile FILE] [--watch] [--load FILE.py]"
        " [--link FILE] [--tool-option WORD] [-- ARG ...]",
    )
    run.add_argument("file", metavar="FILE", nargs="?", help="its extension picks the language")
    run.add_argument(
        "--call", metavar="NAME", help="call it with the ARGs that follow, and print its result"
    )
    run.add_argument(
        "--verify", action="store_true", help="also run the interpreter, and fail if the two differ"
    )
    help = "also run these passes, which `newel-opt --help` lists"
    run.add_argument("-p", "--passes", metavar="PASS,...", action="append", default=[], help=help)
    run.set_defaults(action=_run)

    check = commands.add_parser("check", help="report errors, and what can be compiled")
    check.add_argument("files", metavar="FILE", nargs="+")
    check.add_argument("--lint", action="store_true", help="also run the language's linter")
    check.set_defaults(action=_check)

    prove = commands.add_parser("prove", help="say of each check whether it is erased, and why")
    prove.add_argument("file", metavar="FILE")
    prove.add_argument("--json", action="store_true", help="print the checks as JSON")
    prove.add_argument("--loops", action="store_true", help="have the JSON list the loops too")
    prove.set_defaults(action=_prove)

    test = commands.add_parser("test", help="run a program's own tests")
    test.add_argument("file", metavar="FILE")
    test.add_argument("--full", action="store_true", help="also list the tests that pass")
    test.set_defaults(action=_test)

    build = commands.add_parser("build", help="write an executable, an object or a library")
    build.add_argument("file", metavar="FILE")
    build.add_argument("-o", dest="output", metavar="OUT")
    help = f"{', '.join(EMITS)}, or a form of the language's own; default: %(default)s"
    build.add_argument("--emit", metavar="FORM", default="exe", help=help)
    build.add_argument("--map", metavar="FILE", help="where the source map of a translation goes")
    build.add_argument("--cpu", choices=CPUS, default="baseline", help="default: %(default)s")
    build.add_argument("--target", metavar="TRIPLE", help="such as aarch64-linux-gnu")
    build.add_argument(
        "--export",
        metavar="NAME",
        action="append",
        default=[],
        help="export only this function; may be repeated",
    )
    build.set_defaults(action=_build)

    explore = commands.add_parser("explore", help="show the source beside each stage, as a page")
    explore.add_argument("file", metavar="FILE")
    explore.add_argument("-o", dest="output", metavar="PAGE", help="default: FILE's name + .html")
    explore.set_defaults(action=_explore)

    for it in (run, test):
        it.add_argument("--tier", choices=TIERS, help=f"default: {_DEFAULT_TIER}")
    for it in (run, test, build):
        help = "how many calls may be active; default: the language's own limit"
        it.add_argument("--recursion-limit", metavar="N", type=int, help=help)
        help = "report the time of each stage, and what was reused"
        it.add_argument("--timings", action="store_true", help=help)
    run.add_argument("--threads", metavar="N", type=int, help="default: the CPUs available")
    for it in (run, build):
        add_pass_options(it)
        help = "where parallel work runs; default: %(default)s, which takes a GPU that repays it"
        it.add_argument("--device", choices=DEVICES, default="auto", help=help)
        help = "a library with C functions that the program calls; may be repeated"
        it.add_argument("--link", metavar="FILE", action="append", default=[], help=help)
    profiling = run.add_mutually_exclusive_group()
    profiling.add_argument("--profile", metavar="FILE", help="record the run's profile there")
    for it in (profiling, build):
        it.add_argument("--use-profile", metavar="FILE", help="optimise as that profile says")
    for it in (run, check, test, build):
        help = "pass this on to a language's own compiler; may be repeated"
        it.add_argument("--tool-option", metavar="WORD", action="append", default=[], help=help)
    for it in (run, check, prove, test, build, explore):
        it.add_argument("--watch", action="store_true", help="do it again whenever FILE is saved")
        loading.add_option(it)

    new = commands.add_parser("new", help="write a working plug-in to start a language from")
    new.add_argument("name", metavar="NAME", help="of the language, its folder and its extension")
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    end = words.index("--") if "--" in words and words[0] in ("run", "test") else len(words)
    options = argparse.Namespace(program_arguments=words[end + 1 :])
    if words[:1] != ["run"]:
        return _parser().parse_args(words[:end], options)
    words, arguments = _without_arguments(words[:end])
    _parser().parse_args(words, options)
    if options.file is None and not arguments:
        raise UsageError("`newel run` needs a FILE; see `newel run --help`")
    options.file = arguments.pop() if options.file is None else options.file
    options.arguments = arguments
    return options


def _without_arguments(words: list[str]) -> tuple[list[str], list[str]]:
    """Set apart what follows `--call NAME`: argparse would take `-inf` or `-1e9` for an option."""
    calls = [at for at, word in enumerate(words) if word.partition("=")[0] == "--call"]
    if len(calls) > 1:
        raise UsageError("`--call` can be given only once")
    start = end = calls[0] + (2 if words[calls[0]] == "--call" else 1) if calls else len(words)
    while end < len(words) and not words[end].startswith("--") and words[end] not in ("-h", "-p"):
        end += 1
    return words[:start] + words[end:], words[start:end]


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
    defaults = {"file": path, "tier": getattr(options, "tier", None) or _DEFAULT_TIER}
    return options.action(argparse.Namespace(**{**vars(options), **defaults}))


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


def execute(words: Sequence[str]) -> int:
    """Carry out a command line, and give its exit status. Raises `NewelError`."""
    options = _parse(list(words))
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
