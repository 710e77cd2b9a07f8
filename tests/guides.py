"""Does what a page of the docs says: saves its files, makes its edits, and runs its commands."""

import re
import subprocess
from pathlib import Path

_BLOCK = r"(?ms)^```(\w*)\n(.*?)^```$"
_ROW = r"(?m)^\| `(newel .*?)` \| `(.*)` \|$"
_TIME = re.compile(r" +\d+\.\d+ (m?s)\b")
_MERGED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(_BLOCK, page.read_text("utf-8"))


def prose(page):
    return re.sub(_BLOCK, "", page.read_text("utf-8"))


def rows(page):
    """The commands that a table shows with the line that they print."""
    return {command: f"{line}\n" for command, line in re.findall(_ROW, prose(page))}


def commands(kind, text):
    """Those of a block, each with the output that is shown for it, or with `None`."""
    text = re.sub(r"\\\n\s*", "", text)
    if kind == "console":
        return re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text)
    if kind == "sh":
        return [(line, None) for line in text.splitlines()]
    return [(it, f"{said}\n") for it, said in re.findall(r"\A//.*`(.*)` prints (.*)", text)]


def follow(page, folder, env, runs=lambda command: True):
    """Gives the number of commands that it has run. A block that starts `// NAME` is that file."""
    count = 0

    def run(command, expected):
        nonlocal folder, count
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
        elif runs(command):
            expect(command, expected, folder, env)
            count += 1

    for kind, text in blocks(page):
        if kind == "diff":
            for name, hunks in re.findall(r"(?ms)^--- (\S+)\n(.*?)(?=^--- |\Z)", text):
                for hunk in hunks.split("@@\n"):
                    edit(folder / name, hunk.splitlines(keepends=True))
        elif named := re.match(r"// (\w+\.\w+)[:\n]", text):
            Path(folder, named[1]).write_text(text, "utf-8")
        for command, expected in commands(kind, text):
            run(command, expected)
    return count


def edit(path, lines):
    old, new = ("".join(it[1:] for it in lines if it[0] in marks) for marks in (" -", " +"))
    if not old:
        assert not path.exists()
        path.write_text(new, "utf-8")
        return
    text = f"\n{path.read_text('utf-8')}"
    assert text.count(f"\n{old}") == 1, f"{path} must have this once:\n{old}"
    path.write_text(text.replace(f"\n{old}", f"\n{new}")[1:], "utf-8")


def expect(command, expected, folder, env):
    """A line `...` stands for any lines, `...` within a line for any part of it, and a time for
    any time. With `None` the command need only succeed."""
    options = {"shell": True, "cwd": folder, "env": env, **_MERGED}
    if "--watch" in command:
        with subprocess.Popen(f"exec timeout 300 {command}", **options) as watch:
            printed = "".join(watch.stdout.readline() for _ in expected.splitlines())
            watch.terminate()
    else:
        result = subprocess.run(command, timeout=300, **options)
        printed = result.stdout
        if expected is None:
            assert result.returncode == 0, f"$ {command}\n{printed}"
            return
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("...")))
        for line in _TIME.sub(r" \1", expected).splitlines(keepends=True)
    )
    is_alike = re.fullmatch(pattern, _TIME.sub(r" \1", printed))
    assert is_alike, f"$ {command}\n{printed}\nwanted:\n{expected}"
