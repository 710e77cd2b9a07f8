"""No command of a page escapes: it is run, or is a form, or has its reason in `NOT_RUN`."""

import re
import shlex
import tomllib
from functools import cache

import pytest
from guides import blocks, prose
from harness import BIN, ROOT, succeed, write
from page_commands import (
    COMMAND,
    NOT_RUN,
    PAGES,
    excuse,
    in_blocks,
    in_prose,
    is_a_form,
    to_run_from_prose,
)


@cache
def help_of(*command):
    return succeed(BIN / command[0], *command[1:], "--help")


def check_newel(words):
    known = help_of(*words[: 2 if words[0] == "newel" else 1])
    for word, value in zip(words, [*words[1:], ""], strict=True):
        if re.fullmatch(r"--?[a-z][\w-]*", word):
            assert re.search(rf"(?<![\w-]){word}(?![\w-])", known), word
            if choices := re.search(rf"{word} \{{(.*?)\}}", known):
                named = set(re.findall(r"[a-z]+", value)) if value[:1].isalpha() else set()
                assert named <= set(choices[1].split(",")), value


def check_python(words):
    if words[0] == "-c":
        return
    module = words[1].removeprefix("newel.").replace(".", "/") if words[0] == "-m" else ""
    names = [f"{module}.py", f"{module}/__main__.py"] if module else words[:1]
    (script,) = [ROOT / it for it in names if (ROOT / it).is_file()]
    for option in (it for it in words if it.startswith("--")):
        assert f'"{option}"' in script.read_text("utf-8"), option


def check_pip(words):
    path, _, extras = words[-1].removesuffix("]").partition("[")
    project = tomllib.loads((ROOT / path / "pyproject.toml").read_text("utf-8"))["project"]
    assert set(re.findall(r"[\w-]+", extras)) <= set(project.get("optional-dependencies", ()))


def check(line):
    """That what a command names exists, and takes those options."""
    if not (found := COMMAND.fullmatch(line)):
        return
    _, program, rest = found.groups()
    if program.startswith("newel"):
        check_newel([program, *re.findall(r"[^\s\[\]]+", rest.partition(" && ")[0])])
    elif program == "make":
        make = "make", "--dry-run", "--old-file=.venv/ready", *shlex.split(rest)
        for step in succeed(*make, cwd=ROOT).splitlines():
            check(step)
    elif program == "pytest":
        assert all((ROOT / it).exists() for it in rest.split() if "/" in it)
    elif program in ("pip", "python"):
        (check_pip if program == "pip" else check_python)(shlex.split(rest))


def check_page(page):
    named = [it for it in in_prose(page) if is_a_form(it) or excuse(it)]
    named += filter(excuse, in_blocks(page))
    for kind, text in blocks(page):
        lines = [it for it in text.splitlines() if it.startswith("$ ") or COMMAND.fullmatch(it)]
        if kind == "console":
            assert text.startswith("$ "), f"this needs a prompt:\n{text}"
        elif kind not in ("sh", "diff") and (lines or kind in ("bash", "shell")):
            is_synopsis = not kind and all(map(is_a_form, lines))
            assert is_synopsis, f"only `sh` and `console` blocks are run:\n{text}"
            named += lines if len(lines) > 1 else [text]
    assert not re.search(r"```|~~~", prose(page)), "a fence must start its line"
    for line in named:
        check(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.stem)
def test_what_is_not_run_names_what_exists(page):
    check_page(page)


def test_each_excuse_is_needed():
    found = [excuse(it) for page in PAGES for it in (*in_blocks(page), *in_prose(page))]
    assert set(NOT_RUN) <= set(found)


@pytest.mark.parametrize(
    "text",
    [
        *("`newel run FILE [--tiers dev]`", "`newel build --cpu native|fast`", "`newel walk`"),
        *("`python benchmarks/walk.py`", '`make fuzz FUZZ="--walk"`', "`pytest tests/walk`"),
        *("```\nnewel run a.harn\n```", "```text\n$ ls\n```", "```bash\nls\n```"),
        *("```console\nls\n```", "- First:\n  ```sh\n  ls\n  ```"),
    ],
)
def test_a_wrong_or_hidden_command_is_found(text, tmp_path):
    with pytest.raises((AssertionError, ValueError)):
        check_page(write(tmp_path, "page.md", text))


def test_a_new_command_is_run(tmp_path):
    new = ["make walk", "newel run a.harn --tier dev", "NEWEL_THREADS=1 ./a 1", "cargo build"]
    page = write(tmp_path, "page.md", " and ".join(f"`{it}`" for it in [*new, "make test"]))
    assert to_run_from_prose(page) == new
