"""The `Cargo.toml` of a generated project."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from ...support.diagnostics import NewelError, SourceError
from ...support.source import Place

MANIFEST = "Cargo.toml"

_NOT_A_NAME = ("build", "deps", "examples", "incremental", "test", "std", "core", "self", "crate")


def _read(path: Path) -> tuple[tomlkit.TOMLDocument, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomlkit.parse(text), text
    except ParseError as error:
        message = str(error).rpartition(" at line ")[0]
        raise SourceError(message, Place(str(path), error.line, error.col + 1)) from None
    except (TOMLKitError, UnicodeDecodeError) as error:
        raise NewelError(f"cannot read {path}: {error}") from None


def _table(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _unsupported(feature: str, path: Path, text: str, word: str) -> SourceError:
    line = text.count("\n", 0, max(text.find(word), 0)) + 1
    return SourceError(f"unsupported: {feature}", Place(str(path), line, 1))


def exported(root: Path, folder: Path) -> tuple[bytes, dict[str, Any]]:
    """A project's manifest as it must be in another folder, and its content."""
    path = root / MANIFEST
    document, text = _read(path)
    if _table(document, "workspace", "members"):
        raise _unsupported("a workspace with members", path, text, "members")
    if _table(document, "package", "metadata", "harsh") is not None:
        raise _unsupported("Harsh crates", path, text, "metadata.harsh")
    if (own := root / "Hrs.toml").is_file():
        theirs, text = _read(own)
        if any(key.endswith("dependencies") and theirs[key] for key in theirs):
            raise _unsupported("dependencies on Harsh crates", own, text, "dependencies]")
    for table in _with_paths(document):
        target = Path(os.path.abspath(root / table["path"]))
        if not os.path.isabs(table["path"]) and not target.is_relative_to(os.path.abspath(root)):
            table["path"] = os.path.relpath(target.resolve(), folder.resolve())
    # This keeps cargo from looking for a workspace in the folders above.
    ending = "" if "workspace" in document else "\n[workspace]\n"
    return (tomlkit.dumps(document) + ending).encode(), document.unwrap()


def _with_paths(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        if isinstance(value.get("path"), str):
            yield value
        value = [it for key, it in value.items() if key != "metadata"]
    for item in value if isinstance(value, list) else ():
        yield from _with_paths(item)


def for_one_file(name: str, is_program: bool) -> tuple[bytes, dict[str, Any]]:
    """A manifest for a file that belongs to no project."""
    if name.encode(errors="replace") != os.fsencode(name):
        raise NewelError(f"cargo takes only names in UTF-8, which {os.fsencode(name)!r} is not")
    crate = re.sub(r"[^a-z0-9]+", "_", Path(name).stem.lower()).strip("_")
    crate = crate if crate[:1].isalpha() and crate not in _NOT_A_NAME else f"main_{crate}"
    target = {"name": crate, "path": name}
    off = dict.fromkeys(("build", "autobins", "autoexamples", "autotests", "autobenches"), False)
    content = {
        "package": {"name": crate, "version": "0.0.0", "edition": "2021", **off},
        **({"bin": [target]} if is_program else {"lib": target}),
        "workspace": {},
    }
    return tomlkit.dumps(content).encode(), content
