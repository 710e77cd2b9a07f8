"""Spares a new process the part of importing xDSL that is the same work every time."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import CodeType
from typing import Any

from .cache import look_up, store
from .stages import stage

_KEY = "the methods of dataclasses", sys.version


@cache
def _methods() -> dict[str, CodeType]:
    return look_up(_KEY) or {}


@contextmanager
def reusing_methods() -> Iterator[None]:
    """`dataclasses` compiles the text of each method that it adds, for hundreds of classes."""
    import dataclasses

    methods = _methods()
    known = len(methods)

    def run(text: str, *scopes: Any) -> None:
        if text not in methods:
            methods[text] = compile(text, "<string>", "exec")
        exec(methods[text], *scopes)

    scope = dataclasses.__dict__
    outer, scope["exec"] = scope.get("exec", exec), run
    try:
        yield
    finally:
        scope["exec"] = outer
    if len(methods) > known:
        store(_KEY, methods)


class _Later:
    """Stands for what `make` gives, and makes that at its first use."""

    def __init__(self, make: Any, *arguments: Any) -> None:
        self._made = cache(partial(make, *arguments))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._made(), name)


@cache
def _format_readers() -> tuple[Any, Any]:
    """xDSL's own, and one that puts the work off."""
    from xdsl.irdl.declarative_assembly_format import FormatProgram

    return vars(FormatProgram)["from_str"], partial(_Later, FormatProgram.from_str)


@contextmanager
def reading_formats(later: bool) -> Iterator[None]:
    """Few runs print or parse IR, so the formats of the ops defined meanwhile can wait."""
    from xdsl.irdl.declarative_assembly_format import FormatProgram

    kind: Any = FormatProgram
    outer, kind.from_str = vars(kind)["from_str"], _format_readers()[later]
    try:
        yield
    finally:
        kind.from_str = outer


@contextmanager
def importing_compiler() -> Iterator[None]:
    with stage("importing the compiler"), reusing_methods(), reading_formats(later=True):
        yield
