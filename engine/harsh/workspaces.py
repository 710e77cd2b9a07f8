"""Where a file outside any project is built. All that lies there is Newel's, and disposable."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import cache
from ..fingerprints import of_file
from .generated import locked, write_if_changed

_BUILT = "target"


@contextmanager
def workspace_of(file: Path) -> Iterator[Path]:
    """In the cache, unless that cannot be written."""
    with ExitStack() as stack:
        try:
            folder = cache.workspace(os.fsencode(file.resolve()))
        except OSError:
            folder = stack.enter_context(TemporaryDirectory(prefix="newel-"))
        yield Path(folder)


def fill(folder: Path, files: Mapping[str, bytes]) -> None:
    """Leave it with just these files, beside what cargo has built."""
    with locked(folder):
        for path in [it for top in folder.iterdir() if top.name != _BUILT for it in _within(top)]:
            if str(path.relative_to(folder)) not in files:
                path.unlink()
        for name, data in files.items():
            write_if_changed(folder / name, data)


@contextmanager
def building_in(folder: Path) -> Iterator[None]:
    """Cargo starts afresh if its programs are not as it has left them."""
    with locked(folder):
        if cache.look_up(("built", str(folder))) != _programs_in(folder):
            shutil.rmtree(folder / _BUILT, ignore_errors=True)
        yield
        cache.store(("built", str(folder)), _programs_in(folder))
        if folder.is_relative_to(cache.directory()):
            cache.note_growth(str(folder))


def _within(path: Path) -> list[Path]:
    return [it for it in (path, *path.rglob("*")) if it.is_file()]


def _programs_in(folder: Path) -> dict[str, bytes | None]:
    """Cargo goes by their times, and would take a damaged one for fresh."""
    built = folder / _BUILT
    found = [*built.glob("*/deps/*"), *built.glob("*/*/deps/*")]
    return {str(it): of_file(str(it)) for it in found if os.access(it, os.X_OK)}
