"""Writes the references of dialects and passes: `python -m newel.tools.reference FOLDER`."""

import argparse
import ast
import dataclasses
import inspect
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise
from textwrap import dedent
from typing import Any

from xdsl.ir import TypeAttribute
from xdsl.irdl import OptionalDef, VariadicDef

from ..dialects import stock
from ..engine import pipelines, registry
from ..engine.files import write_output
from ..engine.units import TIERS, Origin
from .process import run_command

_NOTICE = "`python -m newel.tools.reference FOLDER` writes this page from the code."


def pages(package: str = "newel") -> dict[str, str]:
    """By file name. They describe what this Python package defines, whatever else is installed."""
    parts = {"dialects.md": _dialects(package), "passes.md": _passes(package)}
    return {name: "\n\n".join(filter(None, it)) + "\n" for name, it in parts.items()}


def _own(kinds: Iterable[Any], package: str) -> list[Any]:
    own = (it for it in kinds if f"{it.__module__}.".startswith(f"{package}."))
    return sorted(own, key=lambda it: it.name)


def _doc(kind: type) -> str:
    """Its own, or that of its nearest base in the same module. A dataclass makes one up."""
    docs = (it.__doc__ for it in kind.__mro__ if it.__module__ == kind.__module__)
    return inspect.cleandoc(
        next((it for it in docs if it and not it.startswith(f"{kind.__name__}(")), "")
    )


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def _dialects(package: str) -> Iterator[str]:
    dialects = [make() for _, make in sorted(registry.catalogue().dialects.items())]
    members = {it.name: _own([*it.attributes, *it.operations], package) for it in dialects}
    for kind in _own(stock.OPS.values(), package):
        members[kind.dialect_name()].append(kind)
    members = {name: kinds for name, kinds in members.items() if kinds}
    yield "# Dialects"
    yield f"{_NOTICE}\nOf MLIR's own dialects it has only what is added to xDSL's."
    yield "After a name, `?` means that it is optional, and `...` that there may be any number."
    yield ", ".join(f"[`{name}`](#{name})" for name in members)
    for name, kinds in members.items():
        yield f"## {name}"
        homes = {it.__module__ for it in kinds}
        homes |= {it for home in homes if (it := home.rpartition(".")[0]).endswith(f".{name}")}
        home = min(homes, key=lambda it: (name not in it, len(it), it))
        yield inspect.getdoc(sys.modules[home]) or ""
        for kind in sorted(kinds, key=lambda it: hasattr(it, "dialect_name")):
            yield from _op(kind) if hasattr(kind, "dialect_name") else _attribute(kind)


def _attribute(kind: Any) -> Iterator[str]:
    yield f"### `{'!' if issubclass(kind, TypeAttribute) else '#'}{kind.name}`"
    yield _doc(kind)


def _op(kind: Any) -> Iterator[str]:
    definition = kind.get_irdl_definition()
    rows = {
        "operands": map(_part, definition.operands),
        "results": map(_part, definition.results),
        "properties": map(_part, definition.properties.items()),
        "regions": map(_part, definition.regions),
        "successors": map(_part, definition.successors),
        "traits": sorted(
            {type(it).__name__.strip("_").removesuffix("Trait") for it in definition.traits}
        ),
        "syntax": [" ".join(it.split()) for it in [definition.assembly_format] if it],
    }
    listed = {label: ", ".join(map(_code, names)) for label, names in rows.items()}
    yield f"### `{kind.name}`"
    yield _doc(kind)
    yield "\n".join(f"- {label}: {names}" for label, names in listed.items() if names)


def _part(named: tuple[str, object]) -> str:
    name, it = named
    return name + ("?" if isinstance(it, OptionalDef) else "..." * isinstance(it, VariadicDef))


def _passes(package: str) -> Iterator[str]:
    kinds = _own((make() for make in registry.all_passes().values()), package)
    # The page must not depend on the processor of the machine that writes it.
    plain = Origin("", "", b"", cpu="baseline", device="cpu")
    run = {tier: {it.name for it in pipelines.passes_for({}, tier, plain)} for tier in TIERS}
    yield "# Passes"
    yield f"{_NOTICE} `newel-opt -p 'PASS{{OPTION=VALUE}}'` runs one."
    yield (
        "A pass with no tiers is run for its language, for an option, for a processor's vectors, "
        "or on the way to LLVM."
    )
    for kind in kinds:
        tiers = ", ".join(f"`{tier}`" for tier, names in run.items() if kind.name in names)
        yield f"## `{kind.name}`"
        yield _doc(kind)
        yield "\n".join([*[f"- tiers: {tiers}"] * bool(tiers), *_options(kind)])


def _options(kind: Any) -> Iterator[str]:
    body = ast.parse(dedent(inspect.getsource(kind))).body[0].body  # pyright: ignore
    docs = {
        ast.unparse(it.target): " ".join(ast.literal_eval(following.value).split())
        for it, following in pairwise(body)
        if isinstance(it, ast.AnnAssign) and isinstance(following, ast.Expr)
    }
    for field in dataclasses.fields(kind):
        value = str(field.default).lower() if type(field.default) is bool else field.default
        is_plain = field.default is not dataclasses.MISSING and value not in ("", (), None)
        default = f", by default `{value}`" if is_plain else ""
        yield f"- option `{field.name}`{default}. {docs.get(field.name, '')}".rstrip()


def _command() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", help="where dialects.md and passes.md go")
    parser.add_argument("--package", default="newel", help="describe this plug-in's instead")
    options = parser.parse_args()
    for name, text in pages(options.package).items():
        write_output(os.path.join(options.folder, name), text.encode())
    return 0


if __name__ == "__main__":
    run_command(_command)
