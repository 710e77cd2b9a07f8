"""Runs each command and each piece of Python in the README and the docs.

The files that a page uses without showing them are in `given`.
"""

import os
import re
import shlex
import shutil
from functools import cache
from pathlib import Path

import pytest
from guides import blocks, expect, follow, rows
from harness import BIN, ROOT, copy_project, mlir_tool, succeed, write
from page_commands import PAGES, PLUGIN_README, TUTORIAL, excuse, in_blocks, to_run_from_prose

GIVEN = Path(__file__).with_name("given")


def program_of(page):
    """Its Python, if that imports what it uses. A comment after an expression is the value."""
    text = "".join(text for kind, text in blocks(page) if kind == "python")
    if not re.search(r"(?m)^(from \S+ )?import ", text):
        return ""

    def as_assertion(line):
        shown = f"str({line[2]})" if line[2] else f"repr({line[3]})"
        return f"{line[1]}assert (shown := {shown}) == {line[4]!r}, shown"

    return re.sub(r"(?m)^( *)(?:print\((.*)\)|(.*?))  # (.*)$", as_assertion, text)


def has_work(page):
    own = [it for it in in_blocks(page) if not excuse(it)]
    is_followed_when_installed = page in (TUTORIAL, PLUGIN_README)
    return (own and not is_followed_when_installed) or to_run_from_prose(page) or program_of(page)


def environment(page, folder):
    """make takes this environment as `.venv`, and pip installs beside it."""
    programs, site = folder / "bin", folder / "site"
    programs.mkdir()
    for name, line in {
        "wasmtime": f'{shlex.quote(str(ROOT / "tests/targets/run_in_wasmtime.py"))} "$@"',
        "pip": f'-m pip "$@" --no-deps --no-compile --target {shlex.quote(str(site))}',
    }.items():
        write(programs, name, f"#!/bin/sh\nexec python {line}\n").chmod(0o755)
    if any(it.startswith("mlir-opt") for it in in_blocks(page)):
        (programs / "mlir-opt").symlink_to(mlir_tool("mlir-opt"))
    return {
        **os.environ,
        "PATH": os.pathsep.join([str(programs), str(BIN), *os.get_exec_path()]),
        "TMPDIR": str(folder),
        "PYTHONPATH": str(site),
        "MAKEFLAGS": f"READY= BIN={BIN}",
    }


@pytest.mark.system
@pytest.mark.parametrize("page", [*filter(has_work, PAGES)], ids=lambda it: it.stem)
def test_a_page_does_what_it_shows(page, tmp_path):
    folder, env = copy_project(tmp_path / "newel"), environment(page, tmp_path)
    shutil.copytree(GIVEN, folder, dirs_exist_ok=True)
    (folder / "benchmarks").symlink_to(ROOT / "benchmarks")
    follow(page, folder, env, runs=lambda command: not excuse(command))
    if program := program_of(page):
        write(tmp_path, "page.py", program)
        expect("python ../page.py", None, folder, env)
    for command in to_run_from_prose(page):
        expect(command, rows(page).get(command), folder, env)


def lines_of(text):
    """Whatever their indentation, and the blank lines between them."""
    return "".join(f"\n{line.strip()}" for line in text.splitlines() if line.strip())


@cache
def quoted_python():
    homes = ROOT / "runtime", ROOT / "tools" / "template", ROOT / "examples", GIVEN
    return [lines_of(it.read_text("utf-8")) for home in homes for it in home.rglob("*.py")]


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.stem)
def test_a_fragment_is_part_of_a_file_that_tests_run(page):
    for kind, text in blocks(page):
        if kind == "python" and not program_of(page):
            fragment = lines_of(text).removesuffix(" ...")
            assert any(fragment in it for it in quoted_python()), text
        elif named := re.match(r"// (?:Part of )?(examples/\S+)\n", text):
            whole = lines_of((ROOT / named[1]).read_text("utf-8"))
            for part in text[named.end() :].split("\n\n"):
                assert lines_of(part) in whole


@pytest.mark.system
def test_the_fragments_of_a_plugin_work(tmp_path):
    def call(path, *words):
        return succeed(BIN / "newel", "run", path, "--load", GIVEN / "mine.py", "--call", *words)

    path = write(tmp_path, "a.mine", "def f(x) { while x < 9.0 { x = x + x; } row r x; give x; }")
    assert call(path, "f", "1.5") == "12.0\n"
    assert call(write(tmp_path, "a.bare", "first a b"), "first", 4, 5) == "4\n"
    assert call(GIVEN / "program.mlir", "flipped", "2.5") == "-2.5\n"
    assert call(GIVEN / "program.mlir", "digits", 990, 10) == "4\n"
