"""The commands of the README and the docs, and those of them that `tests/pages` does not run."""

import re

from guides import blocks, commands, prose
from harness import ROOT

TUTORIAL = ROOT / "docs/tutorial.md"
PLUGIN_README = ROOT / "tools/template/README.md"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md")), PLUGIN_README]

IN_A_NEW_PLUGIN = "pip install -e .", "newel run examples/sums.tally", 'python -c "import tally"'
"""`tests/plugin/test_installed.py` runs these, the tutorial and the plug-in's README."""

NOT_RUN = {
    r"make (test|test-all|lint)|pytest tests/\S+": "These are the tests.",
    r"make (test|bench)-gpu": "They need a GPU.",
    r"make bench|python benchmarks/.*": "They measure time, for minutes on a quiet machine.",
    r"make fuzz.*|python -m tests\.fuzz.*": "They take hours, and `tests/fuzz` runs a sample.",
    r"make roundtrip": "It downloads crates and builds them.",
    r"cargo (check|test)": "They only say what a command of Newel's does.",
}
"""Each with the reason. What they name must still exist, and take their options."""

_PROGRAMS = "newel|newel-opt|xdsl-opt|make|python3?|pytest|pip|lit|ruff|basedpyright|git|sh|bash"
_PROGRAMS += r"|cc|gcc|g\+\+|clang|cargo|rustc|node|wasmtime|gdb|valgrind|ptxas|mlir-\S+|qemu-\S+"
COMMAND = re.compile(rf"(?:\w+=\S+ )*(?:\.venv/bin/)?(({_PROGRAMS}|\./\S+) (.*?))(?: +# .*)?", re.S)


def in_blocks(page):
    return [command for block in blocks(page) for command, _ in commands(*block)]


def in_prose(page):
    return [it for it in re.findall(r"`([^`]+)`", prose(page)) if COMMAND.fullmatch(it)]


def is_a_form(command):
    """It has a word such as FILE, or names a command of Newel's and at most some options."""
    only_named = r"newel \w+( -.*)?|newel-opt (?!--help)-.*"
    return bool(
        re.search(r"(?<![\w/.-])[A-Z]{3,}\b(?!=)", command) or re.fullmatch(only_named, command)
    )


def excuse(command):
    """Its key in `NOT_RUN`, if it has one."""
    found = COMMAND.fullmatch(command)
    return next((it for it in NOT_RUN if found and re.fullmatch(it, found[1])), None)


def to_run_from_prose(page):
    return [
        it for it in in_prose(page) if not (is_a_form(it) or excuse(it) or it in IN_A_NEW_PLUGIN)
    ]
