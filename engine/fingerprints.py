"""Digests of the code that compiles a program, for the keys of the cache."""

import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec

from ..support import IMPORTED_AT
from .cache import cached, digest

_FOLDERS = (
    *("engine", "frontends", "lowering", "passes"),
    *("interpreter", "dialects", "runtime", "support"),
)
_LIBRARIES = ("xdsl-", "llvmlite-", "lark-", "z3_solver-", "regex-")
_COUNTED = ("newel", "xdsl")
"""The packages that `of_newel` stands for."""
_SETTLING_TIME = 3 * 10**9
_STARTED = time.monotonic()
_THIS_PROCESS = os.urandom(16)
_IMPORT = rb"(?m)^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([^#;\n]+))"

_Stamp = tuple[int, int, int, str]
"""A file's times of change and of modification, its size and its path."""


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _entries(folder: str) -> list[os.DirEntry[str]]:
    found = [it for it in os.scandir(folder) if it.name != "__pycache__" and it.name[0] != "."]
    return sorted(found, key=lambda entry: entry.name)


def _content(path: str) -> list[bytes]:
    """The digest of a file, or the name and digest of each file in a folder."""
    if not os.path.isdir(path):
        return [digest(_read(path))]
    found: list[bytes] = []
    for entry in _entries(path):
        with suppress(OSError):
            found += os.fsencode(entry.name), *_content(entry.path)
    return found


def of_file(path: str) -> bytes | None:
    with suppress(OSError):
        return digest(_read(path))


def _second() -> int:
    """A digest is kept only for one, so that a process which goes on for long looks again."""
    return int(time.monotonic() - _STARTED)


def _salt(stamps: Sequence[_Stamp]) -> bytes:
    """What old code makes must not be kept as the work of the new files, nor the reverse."""
    now = time.time_ns()
    return _THIS_PROCESS if any(IMPORTED_AT < it[0] <= now for it in stamps) else b""


def of_newel() -> bytes:
    """Newel's own files, the versions of its libraries, and which plug-ins are installed."""
    return _of_newel(_second())


@lru_cache(maxsize=1)
def _of_newel(second: int) -> bytes:
    root = os.path.dirname(os.path.dirname(__file__))
    folders = [os.path.join(root, folder) for folder in _FOLDERS]
    return digest(b"\0".join([sys.version.encode(), _of_folders(folders), *_installed()]))


def _of_folders(folders: list[str]) -> bytes:
    """Their files are read again only if one has been touched."""

    def read() -> bytes:
        return digest(b"\0".join(part for folder in folders for part in _content(folder)))

    stamps = [stamp for folder in folders for stamp in _stamps(folder, True)]
    # A file that has only just changed can change again within one tick of its clock.
    is_settled = max(it[0] for it in stamps) < time.time_ns() - _SETTLING_TIME
    return (cached(("files", stamps), read) if is_settled else read()) + _salt(stamps)


def _stamps(path: str, is_folder: bool) -> list[_Stamp]:
    if not is_folder:
        status = os.stat(path)
        return [(status.st_ctime_ns, status.st_mtime_ns, status.st_size, path)]
    found: list[_Stamp] = []
    for entry in _entries(path):
        with suppress(OSError):
            found += _stamps(entry.path, entry.is_dir())
    return found


@cache
def _installed() -> list[bytes]:
    # `importlib.metadata` would say this too, but takes a third of a cached run to import.
    found: dict[bytes, None] = {}
    for folder in sys.path:
        with suppress(OSError):
            for name in sorted(os.listdir(folder or ".")):
                if name.startswith(_LIBRARIES):
                    found[os.fsencode(name)] = None
                elif name.endswith((".dist-info", ".egg-info")):
                    with suppress(OSError):
                        entry_points = _read(os.path.join(folder, name, "entry_points.txt"))
                        if b"[newel." in entry_points:
                            found[entry_points] = None
    return list(found)


def of_plugin(module: str) -> bytes:
    """The top-level package that holds a module, unless that is Newel or xDSL, and its imports."""
    package = module.partition(".")[0]
    return b"" if package in _COUNTED else _of_package(package, _second())


@lru_cache
def _of_package(package: str, second: int) -> bytes:
    packages, parts, stamps = [package], list[bytes](), list[_Stamp]()
    for name in packages:
        with suppress(OSError, ValueError):
            spec = find_spec(name)
            file = [spec.origin] if spec and spec.origin and spec.has_location else []
            for path in (spec and spec.submodule_search_locations) or file:
                if name != package and "-packages/" in path:
                    # Nobody edits a library there, and an installer writes all of it anew.
                    own = _stamps(file[0] if file else path, False)
                    parts.append(ascii(own).encode())
                else:
                    own = _stamps(path, os.path.isdir(path))
                    parts += _content(path)
                    imported = {it for stamp in own for it in _imports_of(stamp[3])}
                    packages += sorted(imported - {*packages, *_COUNTED, *sys.stdlib_module_names})
                stamps += own
    return digest(b"\0".join(parts)) + _salt(stamps)


def _imports_of(file: str) -> Iterator[str]:
    """By its lines, since to parse a package would take longer than a cached run."""
    for origin, listed in re.findall(_IMPORT, _read(file)) if file.endswith(".py") else ():
        yield from map(bytes.decode, re.findall(rb"(?:^|,)\s*(\w+)", origin or listed))
