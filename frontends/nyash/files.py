"""Reads a program's files: the one that was named, and all that `include` and `using` load."""

import os

from ...support.diagnostics import Errors, SourceError
from ...support.source import Source, read_bytes
from ..language import decoded
from . import syntax
from .parser import parse


class Files:
    def __init__(self, source: Source) -> None:
        self.root = parse(source)
        self.all = [self.root]
        self.inputs: dict[str, bytes] = {}
        """What each of the other files held, by the path that it was opened by."""
        self.imports: list[tuple[syntax.Import, syntax.File]] = []
        self._loaded = {os.path.realpath(source.name): self.root}
        with Errors() as self._errors:
            self._load_imports(self.root)

    def _load_imports(self, file: syntax.File) -> None:
        for statement in file.top_level.body:
            if isinstance(statement, syntax.Import):
                with self._errors.caught():
                    self.imports.append((statement, self._load(statement)))

    def _load(self, statement: syntax.Import) -> syntax.File:
        path = os.path.join(os.path.dirname(statement.span.source.name), statement.path)
        try:
            if os.path.exists(path) and not os.path.isfile(path):
                raise ValueError("it is not a file")
            data = self.inputs[path] = read_bytes(path)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise SourceError(f"cannot read `{statement.path}`: {reason}", statement.span) from None
        real = os.path.realpath(path)
        if real not in self._loaded:
            file = self._loaded[real] = parse(decoded(path, data))
            _drop_entry_points(file)
            self.all.append(file)
            statement.body = syntax.Block(statement.span, file.top_level.body)
            self._load_imports(file)
        return self._loaded[real]


def _drop_entry_points(file: syntax.File) -> None:
    boxes = [box for box in file.boxes if box.span.text == "Main"]
    functions = [function for function in file.functions if function.name == "main"]
    file.boxes = [box for box in file.boxes if box not in boxes]
    file.functions = [function for function in file.functions if function not in functions]
    file.references = [
        (reference, routine)
        for reference, routine in file.references
        if routine.box not in boxes and routine.outermost not in functions
    ]
