"""A Harsh program as a Rust crate on disk, and a Rust crate as a Harsh project."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ...support.diagnostics import NewelError, UsageError
from ..units import Origin
from . import manifest, workspaces
from .generated import require_free, synchronise, write_if_changed
from .manifest import MANIFEST
from .programs import EXPORT, WORK, files_around, project_files, project_of
from .source_map import Generated
from .translations import Translator, on_all_cores

LOCK = "Cargo.lock"

_IGNORE_ALL = b"*\n"
_NOT_A_PATH = ("-", "@", "target/")
"""To rustc these begin an option or a file of options, and the last is cargo's own."""


class Crate(NamedTuple):
    folder: Path
    home: Path
    """The folder of the sources."""
    is_project: bool
    manifest: dict[str, Any]
    generated: dict[str, Generated]
    """By the path of the Rust within the folder."""
    translated: int
    """How many of those had changed."""

    @property
    def main_program(self) -> str:
        """The name that cargo gives `src/main.rs`."""
        stated = (it for it in self.manifest.get("bin", ()) if it.get("path") == "src/main.rs")
        return next(stated, self.manifest.get("package", {})).get("name", "")

    def bring_back_lock(self) -> None:
        if self.is_project and (self.folder / LOCK).is_file():
            write_if_changed(self.home / LOCK, (self.folder / LOCK).read_bytes())


def _sources(files: Sequence[Path]) -> list[Origin]:
    return [Origin.of_file(it) for it in files if it.suffix in (".hrs", ".rs") and it.is_file()]


def translate_file(path: Path, has_banner: bool) -> Generated:
    """One file, by the arities and constructors of its whole program."""
    translator, origin = Translator(), Origin.of_file(path)
    root = project_of(path)
    files = project_files(root) if root else files_around(path, translator)
    others = [it for it in _sources(files) if not path.samefile(it.name)]
    return Generated(
        origin, translator.together([origin, *others], [origin])[origin.name], has_banner
    )


@contextmanager
def exported(path: Path, folder: Path | None = None) -> Iterator[Crate]:
    """The Rust, up to date: a project's in `folder` or `export`, a file's in a workspace."""
    if not path.is_dir():
        Origin.of_file(path)
    if root := project_of(path):
        yield _export(path, root, folder or root / EXPORT, is_in_project=not folder)
    else:
        with workspaces.workspace_of(path) as workspace:
            yield _export(path, None, workspace, is_in_project=False)


def _export(path: Path, root: Path | None, target: Path, is_in_project: bool) -> Crate:
    translator = Translator()
    if root:
        home, files = root, project_files(root, target)
    else:
        files = [it for it in files_around(path, translator) if it.is_file()]
        home = Path(os.path.commonpath([os.path.abspath(it.parent) for it in files]))
    names = {str(it): os.path.relpath(it, home) for it in files}
    if not root and names[str(path)].startswith(_NOT_A_PATH):
        names = {file: f"src/{name}" for file, name in names.items()}
    sources = _sources(files)
    harsh = [it for it in sources if it.language == "hrs"]
    results = translator.together(sources, harsh)
    generated = {
        names.pop(it.name).removesuffix(".hrs") + ".rs": Generated(it, results[it.name])
        for it in harsh
    }
    if root:
        manifest_data, content = manifest.exported(root, target)
    else:
        main = next(iter(generated))
        manifest_data, content = manifest.for_one_file(main, results[str(path)].has_main)
    wanted = {name: Path(file).read_bytes() for file, name in names.items()}
    wanted |= {name: it.data for name, it in generated.items()} | {MANIFEST: manifest_data}
    if is_in_project:
        wanted[".gitignore"] = _IGNORE_ALL
    if root:
        synchronise(target, wanted, shared=(LOCK,))
    else:
        workspaces.fill(target, wanted)
    if root and is_in_project:
        synchronise(root / WORK, {".gitignore": _IGNORE_ALL, **_maps(generated)})
    return Crate(target, home, root is not None, content, generated, len(translator.fresh))


def _maps(generated: dict[str, Generated]) -> dict[str, bytes]:
    maps: dict[str, bytes] = {}
    for name, file in generated.items():
        stem = name.removesuffix(".rs")
        place = f"maps/{stem[4:]}" if stem.startswith("src/") else f"other-maps/{stem}"
        maps[f"{place}.map.json"] = file.map(f"{stem}.hrs", f"{EXPORT}/{name}")
    return maps


def convert_crate(root: Path, folder: Path) -> tuple[int, list[NewelError]]:
    """Copy a crate, with its Rust as Harsh. Gives the count converted, and why others stay Rust."""
    from .jobs import convert

    if root.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"the output must be another folder than {root}")
    # Cargo's settings are hidden, and the crate may not build without them.
    files = [*project_files(root, folder), *root.glob(".cargo/config*")]
    rust = [Origin.of_file(it) for it in files if it.suffix == ".rs"]
    results = on_all_cores(convert, [(it,) for it in rust], sum(len(it.data) for it in rust))
    converted = {
        it.name: text for it, text in zip(rust, results, strict=True) if isinstance(text, str)
    }
    wanted: dict[Path, bytes] = {}
    for file in files:
        copy = folder / file.relative_to(root)
        if str(file) in converted:
            wanted[copy.with_suffix(".hrs")] = converted[str(file)].encode()
        else:
            wanted[copy] = file.read_bytes()
    for path, data in wanted.items():
        require_free(path, data)
    for path, data in wanted.items():
        write_if_changed(path, data)
    return len(converted), [it for it in results if isinstance(it, NewelError)]
