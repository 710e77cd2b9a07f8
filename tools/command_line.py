"""The words of a `newel` command, as options."""

import argparse
from typing import Any, NoReturn

from ..engine.units import CPUS, DEVICES, EMITS, TIERS
from ..support.diagnostics import UsageError
from . import loading
from .pass_options import add_pass_options

DEFAULT_TIER = "release"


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

    check = commands.add_parser("check", help="report errors, and what can be compiled")
    check.add_argument("files", metavar="FILE", nargs="+")
    check.add_argument("--lint", action="store_true", help="also run the language's linter")

    prove = commands.add_parser("prove", help="say of each check whether it is erased, and why")
    prove.add_argument("file", metavar="FILE")
    prove.add_argument("--json", action="store_true", help="print the checks as JSON")
    prove.add_argument("--loops", action="store_true", help="have the JSON list the loops too")

    test = commands.add_parser("test", help="run a program's own tests")
    test.add_argument("file", metavar="FILE")
    test.add_argument("--full", action="store_true", help="also list the tests that pass")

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

    explore = commands.add_parser("explore", help="show the source beside each stage, as a page")
    explore.add_argument("file", metavar="FILE")
    explore.add_argument("-o", dest="output", metavar="PAGE", help="default: FILE's name + .html")

    for it in (run, test):
        it.add_argument("--tier", choices=TIERS, help=f"default: {DEFAULT_TIER}")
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


def parse(words: list[str]) -> argparse.Namespace:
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
