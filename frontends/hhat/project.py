"""Loads a program's files: its main one, and those that its imports reach."""

import os
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute

from ...dialects.attributes import location, place_of
from ...dialects.hhat import written
from ...dialects.hhat.base import fault, flags
from ...dialects.hhat.devices import set_devices
from ...runtime import hhat as runtime
from ...support.diagnostics import Diagnostic, Errors, SourceError
from ...support.source import Place, Source, read_bytes
from ..language import Services, decoded
from ..scopes import suggestion
from . import devices
from .lexer import token_at
from .parser import Import, Parsed, node, parse

MAIN = "main.hat"
_CORE = "core.hat"
_LIBRARY = Path(runtime.__file__).with_name("library")
_SORTS = {"type": "types", "const": "constants"}


def _sort_held(path: str) -> str | None:
    """None for a file of functions and their kin."""
    if path.startswith("hat_types/"):
        return "type"
    return "const" if os.path.basename(path) == "consts.hat" else None


class Project:
    def __init__(self, source: Source, services: Services) -> None:
        self._services = services
        folder, name = os.path.split(source.name)
        in_sources = name == MAIN and os.path.basename(os.path.abspath(folder)) == "src"
        self._folder = folder if in_sources else None
        self.root = os.path.normpath(os.path.join(folder, "..")) if in_sources else None
        """The project's folder. A script has none."""
        self.sources = {source.name: source}
        self.inputs: dict[str, bytes | None] = {}
        """What each other file held when it was looked for."""
        self._main = source
        self._errors = Errors()
        self._files: dict[tuple[str, bool], Parsed | None] = {}

    def read(self, path: str, where: Place | None = None) -> Source | None:
        """A file that the program depends on, even if only by its absence."""
        try:
            data = self.inputs[path] = read_bytes(path)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            self.inputs[path] = None
            return None
        except OSError as error:
            message = f"H03: cannot read {path}: {error.strerror}"
            raise SourceError(message, where or self._main.place(0)) from None
        source = self.sources[path] = decoded(path, data)
        return source

    def quoted(self, diagnostic: Diagnostic) -> Diagnostic:
        """With its source line, in which the word at its place is marked."""
        place = diagnostic.where
        if not isinstance(place, Place) or place.file not in self.sources:
            return diagnostic
        source = self.sources[place.file]
        start = source.offset(place.line, place.column)
        return diagnostic._replace(where=token_at(source, start))

    def imports_of(self, name: str) -> list[str]:
        """Each import of something with this name that the standard library would satisfy."""
        found: list[str] = []
        for path in sorted(it.relative_to(_LIBRARY).as_posix() for it in _LIBRARY.rglob("*.hat")):
            parsed, holds = self._file(path, True), _sort_held(path)
            stem = path.removeprefix("hat_types/").removesuffix(".hat").removesuffix("/consts")
            found += [
                f"use({it.sort}:{stem.replace('/', '.')}.{name})"
                for it in (parsed.definitions if parsed and path != _CORE else ())
                if it.text == name and not it.is_private and holds in (None, it.sort)
            ]
        return list(dict.fromkeys(found))

    def load(self) -> ModuleOp:
        module = ModuleOp([])
        module.location = location(self._main.place(0))
        with self._errors:
            with self._errors.caught():
                set_devices(module, devices.load(self._configuration()))
            module.body.block.add_ops(self._file_ops())
        return module

    def _file_ops(self) -> list[written.FileOp]:
        main = self._files[MAIN, False] = parse(self._main, self._services)
        self._check_sorts(MAIN, main)
        if not any(it.sort == "main" for it in main.definitions):
            self._errors.add(SourceError("H02: the program has no `main { }`", self._main.place(0)))
        self._file(_CORE, True)
        reached, files = [(MAIN, False), (_CORE, True)], list[written.FileOp]()
        start = location(self._main.place(0))
        for path, is_library in reached:
            parsed = self._files[path, is_library]
            assert parsed is not None
            imports: list[written.Node] = []
            for wanted in parsed.imports:
                try:
                    found = self._find(wanted, is_library)
                except SourceError as error:
                    self._errors.add(error)
                    continue
                reached += [found] * (found not in reached)
                attributes: dict[str, Attribute] = {
                    "sort": StringAttr(wanted.sort),
                    "source": StringAttr(found[0]),
                    **flags(library=found[1]),
                }
                imports.append(
                    node(written.ImportOp, wanted.where, (), wanted.path[-1], attributes)
                )
            items = [*imports, *parsed.definitions]
            files.append(node(written.FileOp, start, (), path, flags(library=is_library), items))
        return files

    def _configuration(self) -> Source | None:
        if self.root is None:
            return None
        return self.read(os.path.normpath(os.path.join(self.root, devices.FILE_NAME)))

    def _file(self, path: str, is_library: bool, where: Place | None = None) -> Parsed | None:
        if (path, is_library) not in self._files:
            source = None
            if is_library and os.path.isfile(_LIBRARY / path):
                source = Source(f"<library>/{path}", (_LIBRARY / path).read_text("utf-8"))
                self.sources[source.name] = source
            elif not is_library and self._folder is not None:
                source = self.read(os.path.join(self._folder, path), where)
            parsed = self._files[path, is_library] = source and parse(source, self._services)
            if parsed and not is_library:
                self._check_sorts(path, parsed)
        return self._files[path, is_library]

    def _check_sorts(self, path: str, parsed: Parsed) -> None:
        holds = _sort_held(path)
        for definition in parsed.definitions:
            sort = definition.sort
            if sort == "main" and path != MAIN:
                self._errors.add(fault(2, definition, "`main` belongs in `src/main.hat`"))
            elif self._folder is not None and holds != (sort if sort in _SORTS else None):
                message = (
                    f"this file holds only {_SORTS.get(holds or '', 'functions and their kin')}"
                )
                help = "types go under `src/hat_types/`, and constants in a `consts.hat`"
                self._errors.add(fault(2, definition, message, help))

    def _find(self, wanted: Import, from_library: bool) -> tuple[str, bool]:
        *folders, name = wanted.path
        path = {
            "type": "/".join(["hat_types", *folders]) + ".hat",
            "const": "/".join([*folders, "consts.hat"]),
        }.get(wanted.sort, "/".join(folders) + ".hat")
        problem, help = "", ""
        for is_library in (True,) if from_library else (False, True):
            if (parsed := self._file(path, is_library, place_of(wanted.where))) is None:
                continue
            named = [it for it in parsed.definitions if it.text == name]
            fitting = [it for it in named if it.sort == wanted.sort]
            if any(from_library or not it.is_private for it in fitting):
                return path, is_library
            if problem:
                continue
            if fitting:
                problem = f"`{name}` is private to {path}"
            elif named:
                problem = f"`{name}` is a `{named[0].sort}`, not a `{wanted.sort}`"
            else:
                problem = f"{path} has no `{wanted.sort}` named `{name}`"
                help = suggestion(name, (it.text for it in parsed.definitions))
        missing = f"there is no file src/{path} to import `{name}` from"
        raise fault(3, wanted.where, problem or missing, help)
