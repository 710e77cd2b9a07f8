"""Newel as its users get it: a wheel or a git URL, in an empty environment far from the source."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from guides import expect, follow
from harness import ROOT, SCORE, copy_project, succeed, system_program, write
from page_commands import IN_A_NEW_PLUGIN, TUTORIAL

pytestmark = pytest.mark.system

PARTS = Path(__file__).with_name("parts")
PRINTED = "5050\n7\n332833500\n"
PARTS_PROJECT = """
[project]
name = "parts"
version = "1"
entry-points."newel.plugins" = {dice = "parts:DIALECT", seven = "parts:PASS", step = "parts:STEP"}
[tool.setuptools]
py-modules = ["parts", "dice", "dice_library", "seven"]
"""
PARTS_MODULE = """
import dataclasses, dice, seven
from newel.frontends.language import Plugin, Step

@dataclasses.dataclass(frozen=True)
class NinePass(seven.SevenPass):
    name = "seven-to-nine"
    by: int = 9

DIALECT = Plugin([dice.DICE], [dice.ToCorePass])
PASS = Plugin(passes=[seven.SevenPass])
STEP = Plugin(pipeline=[Step(NinePass, before="erase-checks")])
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds a repository of the source, and an environment with the wheel that is built of it."""
    home = tmp_path_factory.mktemp("home")
    copy_project(home / "repository")
    git = system_program("git"), "-C", home / "repository"
    succeed(*git, "init")
    succeed(*git, "add", ".")
    succeed(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "all")
    succeed(sys.executable, "-m", "venv", home / "venv")
    expect("pip wheel -q --no-deps ./repository", "", home, environment(home))
    expect('pip install -q --no-compile "$(ls *.whl)[link]"', "", home, environment(home))
    return home


def environment(home):
    """No command of the checkout's own environment is on the path."""
    own = str(Path(sys.executable).parent)
    path = [str(home / "venv/bin"), *(it for it in os.get_exec_path() if it != own)]
    kept = {
        name: it for name, it in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))
    }
    return {**kept, "PATH": os.pathsep.join(path), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def test_the_tutorial(home):
    assert follow(TUTORIAL, home, environment(home)) >= 20


def test_the_readme_of_a_new_language(home):
    folder, env = home / "tally", environment(home)
    expect("newel new tally", None, home, env)
    assert follow(folder / "README.md", folder, env) >= 6
    for command in IN_A_NEW_PLUGIN:
        expect(command, None, folder, env)


def test_a_new_language_and_other_plugins_and_then_a_git_url(home, tmp_path):
    def run(command, printed=""):
        expect(command, printed, tmp_path, environment(home))

    parts = Path(shutil.copytree(PARTS, tmp_path / "more"))
    write(parts, "pyproject.toml", PARTS_PROJECT)
    write(parts, "parts.py", PARTS_MODULE)
    run("newel new fresh", "Wrote fresh...\n...\n")
    run("pip install -q ./fresh ./more && rm -r fresh/src && cp fresh/examples/sums.fresh .")
    for tier in ("interp", "dev", "release", "auto"):
        run(f"newel run sums.fresh --tier {tier}", PRINTED)
    run("newel run sums.fresh --timings", f"{PRINTED}...\nreused 1 of 1 programs\n...\n")
    run("newel check sums.fresh && newel prove sums.fresh", "...\n5 checks: 2 erased...\n")
    run("newel build sums.fresh -o sums && ./sums", PRINTED)
    run("newel build sums.fresh --emit wasm -o sums.wasm")
    wasmtime = sys.executable, ROOT / "tests/targets/run_in_wasmtime.py"
    assert succeed(*wasmtime, tmp_path / "sums.wasm") == PRINTED
    run("newel build sums.fresh --emit ptx -o sums.ptx && grep -c '.entry' sums.ptx", "1\n")
    run("newel-opt sums.fresh | xdsl-opt -p convert-fresh-to-core | grep -c par.launch", "1\n")

    run("newel run more/dice.mlir --call faces 10", "25\n")
    run("newel prove more/dice.mlir", "...\n4 checks: 2 erased...\n")
    write(tmp_path, "a.fresh", "def main() { print 7; }")
    run("newel run a.fresh --tier dev -p fresh-simplify,replace-seven", "8\n")
    run("newel run a.fresh", "9\n")

    run("pip uninstall -q -y newel parts")
    run(f"pip install -q --no-compile git+{(home / 'repository').as_uri()}")
    run(f"newel run {shutil.copy(SCORE, tmp_path)}", "12 hits and 3 misses score 117\n")
    run("newel new again && ls again/examples", "...\nsums.again\n")
