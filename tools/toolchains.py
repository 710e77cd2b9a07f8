"""Languages that another compiler builds. The commands hand such a file over whole."""

import argparse
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from ..support.diagnostics import UsageError, load_failure
from . import pass_options

_OF_THE_CORE = (
    *("call", "verify", "recursion_limit", "export"),
    *("profile", "use_profile", "threads", "passes", "link"),
)


class Request(NamedTuple):
    """A command line. An option that was not given is `None`."""

    command: str
    path: str
    tier: str | None
    emit: str | None
    output: str | None
    map: str | None
    cpu: str | None
    target: str | None
    lint: bool | None
    tool_option: list[str] | None
    program_arguments: list[str]


class Inputs(NamedTuple):
    """What `--watch` waits on."""

    folders: list[Path]
    """Each without those below it."""
    matters: Callable[[Path], bool]


class Toolchain(NamedTuple):
    """The object that an entry point of the group `newel.toolchains` names.

    The entry's own name is a file extension, or the name of the file that marks a project.
    """

    execute: Callable[[Request], int]
    """Gives the exit status, or raises `NewelError`."""
    inputs: Callable[[str], Inputs]


def find(path: str, installed: Mapping[str, str]) -> Toolchain | None:
    name = os.path.splitext(path)[1][1:]
    if os.path.isdir(path):
        folder = Path(path).resolve()
        markers = (above / it for above in (folder, *folder.parents) for it in installed)
        name = next((it.name for it in markers if it.suffix and it.is_file()), None)
    if name is None:
        return None
    try:
        return resolve_name(installed[name])
    except Exception as error:
        raise load_failure(f"the plug-in for {path}", error) from error


def request_of(options: argparse.Namespace, path: str) -> Request:
    given = {**vars(options), "path": path}
    if given.get("device") == "cuda":
        raise UsageError(f"the language of {path} has no kernels for `--device cuda`")
    for name in (*_OF_THE_CORE, *pass_options.NAMES):
        if given.get(name) not in (None, False, []):
            raise UsageError(f"the language of {path} has no `--{name.replace('_', '-')}`")
    return Request._make(given.get(name) for name in Request._fields)
