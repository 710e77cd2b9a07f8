"""Imports point only down the table of folders, and shared code names no language."""

import ast
import re
import tomllib
from importlib.util import resolve_name

import pytest
from harness import ROOT

FOLDERS = (
    *("tools", "engine", "frontends", "lowering", "passes"),
    *("interpreter", "dialects", "runtime", "support"),
)
LANGUAGES = ("harn", "sspur", "nyash", "hhat", "harsh")
# A word, or a part of `snake_case` or `CamelCase`, but not the start of "harness".
NAMES = "harn|sspur|nyash|h[-_]?hat|harsh"
MENTION = re.compile(rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{NAMES})(?![a-z]|(?<=[A-Z])[A-Z])")


def files(root, pattern):
    found = [path for folder in FOLDERS for path in sorted((root / folder).rglob(pattern))]
    assert found
    return [it.relative_to(root) for it in found if it.is_file() and "__pycache__" not in it.parts]


def imports(root, path):
    """Each line that imports a module of Newel, or names one for a lazy import."""
    package = ".".join(["newel", *path.parent.parts])
    for node in ast.walk(ast.parse((root / path).read_text(encoding="utf-8"))):
        match node:
            case ast.Import(names):
                modules = [it.name for it in names]
            case ast.ImportFrom(module, names, level):
                holder = resolve_name("." * level + (module or ""), package)
                modules = [f"{holder}.{it.name}" for it in names]
            case ast.Constant(str(text)):
                modules = [text]
            case _:
                modules = []
        for module in modules:
            if found := re.match(rf"newel\.({'|'.join(FOLDERS)})\b", module):
                yield node.lineno, found[1]


def upward_imports(root):
    return [
        f"{path}:{line} imports {folder}"
        for path in files(root, "*.py")
        for line, folder in imports(root, path)
        if FOLDERS.index(folder) < FOLDERS.index(path.parts[0])
    ]


def mentions(root):
    return [
        f"{path}:{number}"
        for path in files(root, "*")
        if path.parts[1].removesuffix(".py") not in LANGUAGES
        for number, line in enumerate([path.name, *(root / path).read_text("utf-8").split("\n")])
        if MENTION.search(line)
    ]


def plant(root, name, text):
    (root / name).parent.mkdir(parents=True)
    (root / name).write_text(text)
    return root


def test_the_table_has_every_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert set(project["tool"]["setuptools"]["package-dir"].values()) == set(FOLDERS)


def test_imports_point_down():
    assert upward_imports(ROOT) == []


def test_shared_code_names_no_language():
    assert mentions(ROOT) == []


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("passes/a.py", "from ..engine import load", ["passes/a.py:1 imports engine"]),
        ("passes/a.py", "def f():\n from .. import tools", ["passes/a.py:2 imports tools"]),
        ("passes/b/a.py", "from ...lowering.x import y", ["passes/b/a.py:1 imports lowering"]),
        ("support/a.py", "import newel.runtime.libc", ["support/a.py:1 imports runtime"]),
        ("support/a.py", "from newel import dialects", ["support/a.py:1 imports dialects"]),
        ("passes/a.py", "import_module('newel.engine')", ["passes/a.py:1 imports engine"]),
        ("passes/a.py", "from ..dialects import check\nfrom . import b", []),
    ],
)
def test_an_upward_import_is_found(tmp_path, name, text, expected):
    assert upward_imports(plant(tmp_path, name, text)) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("passes/a.py", "# As Harn does.", ["passes/a.py:1"]),
        ("passes/a.py", "\nclass ConvertSspurPass: ...", ["passes/a.py:2"]),
        ("engine/a.lark", "is_nyash\nH-hat\nHARSH", [f"engine/a.lark:{n}" for n in (1, 2, 3)]),
        ("passes/hhat_fold.py", "", ["passes/hhat_fold.py:0"]),
        ("passes/a.py", "# The harness, or HARNESS.", []),
        ("lowering/harn/a.py", "# As Harn does.", []),
    ],
)
def test_a_named_language_is_found(tmp_path, name, text, expected):
    assert mentions(plant(tmp_path, name, text)) == expected
