"""The `newel` command."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from ..engine.units import EMITS, TIERS, Origin, Selection
from ..support.diagnostics import NewelError, UsageError
from .process import run_command

if TYPE_CHECKING:
    from ..engine.runner import Outcome, Runner

_STDOUT = 1


class TiersDiffer(NewelError):
    """A fault in Newel, or in a plug-in's pass."""

    exit_status = 70


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="newel", description="Check, run and build programs.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run", help="run a program's entry point, or one function", allow_abbrev=False
    )
    run.add_argument("file", metavar="FILE")
    run.add_argument(
        "--call", nargs="+", metavar=("NAME", "ARG"), help="call this function and print its result"
    )
    run.add_argument("--tier", choices=TIERS, default="release", help="default: %(default)s")
    run.add_argument(
        "--verify", action="store_true", help="also run the interpreter, and fail if the two differ"
    )
    run.set_defaults(action=_run)

    check = commands.add_parser("check", help="report errors, and what can be compiled")
    check.add_argument("files", metavar="FILE", nargs="+")
    check.set_defaults(action=_check)

    build = commands.add_parser("build", help="write an executable, an object or a library")
    build.add_argument("file", metavar="FILE")
    build.add_argument("-o", dest="output", metavar="OUT", required=True)
    build.add_argument("--emit", choices=EMITS, default="exe", help="default: %(default)s")
    build.add_argument(
        "--cpu", choices=("native", "baseline"), default="baseline", help="default: %(default)s"
    )
    build.add_argument(
        "--export",
        metavar="NAME",
        action="append",
        default=[],
        help="export only this function; may be repeated",
    )
    build.set_defaults(action=_build)
    return parser


def _parse(words: Sequence[str]) -> argparse.Namespace:
    """argparse would take `-inf` or `-1e9` after `--call` for an option, so it never sees them."""
    words = list(words)
    if words[:1] == ["run"] and "--" in words:
        # What follows is the program's own. No language reads it in compiled code.
        del words[words.index("--") :]
    arguments: list[str] = []
    if "--call" in words:
        first = words.index("--call") + 2
        while first < len(words) and not words[first].startswith("--"):
            arguments.append(words.pop(first))
    options = _parser().parse_args(words)
    if arguments:
        options.call += arguments
    return options


def _run(options: argparse.Namespace) -> int:
    from ..engine.runner import Runner

    if options.call and not options.call[0]:
        raise UsageError("`--call` needs the name of a function")
    if options.verify and options.tier == "interp":
        raise UsageError("`--verify` compares a native tier with the interpreter")
    origin, selection = (
        Origin.of_file(options.file),
        Selection(options.call[0] if options.call else ""),
    )
    runner = Runner(origin, options.tier, options.verify)
    for warning in runner.code(selection).unit.warnings:
        print(warning, file=sys.stderr)

    arguments = options.call[1:] if options.call else []
    outcome = _invoke(runner, selection, arguments, None if options.verify else _STDOUT)
    if options.verify:
        _compare(outcome, _invoke(Runner(origin, "interp", True), selection, arguments, None))
        sys.stdout.buffer.write(outcome.output.encode())
        sys.stdout.flush()
    return 0 if outcome.unwrap() and options.call else outcome.value or 0


def _invoke(
    runner: "Runner", selection: Selection, arguments: Sequence[str], descriptor: int | None
) -> "Outcome":
    from ..engine import slots
    from ..engine.runner import Outcome

    signatures = runner.signatures(selection, selection.name or "")
    if not signatures:
        return Outcome(0, deopted=False)
    signature = slots.choose(signatures, len(arguments))
    given = slots.from_text(signature, arguments)
    return runner.invoke(selection, signature, given, descriptor, show_result=bool(selection.name))


def _compare(native: "Outcome", interpreted: "Outcome") -> None:
    # By their text, so that NaN equals NaN and 0.0 differs from -0.0.
    differences = [
        f"\n  {part}: {got!r:.300} natively, but {expected!r:.300} in the interpreter"
        for part, got, expected in zip(native._fields, native, interpreted, strict=True)
        if repr(got) != repr(expected)
    ]
    if differences:
        raise TiersDiffer(f"the native run differs from the interpreter's{''.join(differences)}")


def _check(options: argparse.Namespace) -> int:
    from ..engine import check

    status = 0
    for path in options.files:
        try:
            for remark in check(path):
                print(remark, file=sys.stderr)
        except NewelError as error:
            print(error, file=sys.stderr)
            status = max(status, error.exit_status)
    return status


def _build(options: argparse.Namespace) -> int:
    from ..engine import build

    for warning in build(options.file, options.output, options.emit, options.cpu, options.export):
        print(warning, file=sys.stderr)
    return 0


def main() -> NoReturn:
    options = _parse(sys.argv[1:])
    run_command(lambda: options.action(options))


if __name__ == "__main__":
    main()
