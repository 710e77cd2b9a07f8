"""Builds a large executable from pieces, which the cache keeps as optimised text and as objects.

An object knows none of its lines: its traps' sites are defined apart, and its DWARF is rewritten.
"""

import os
import re

from xdsl.dialects.builtin import ModuleOp

from ..lowering.llvm.spelling import quoted
from . import fingerprints, machine_code
from .backend import optimised_code
from .cache import cached, digest
from .incremental import Placed, compile_in_pieces
from .library import library_module, modules_of, with_needs
from .machine_code import LlvmModule
from .object_lines import mark, with_lines
from .pieces import Piece, compile_piece
from .stages import stage
from .units import Cpu


def _site_in(piece: str) -> str:
    """The start of a trap's site, as LLVM writes it. No text of a piece can hold its own name."""
    return (
        r'\[(?P<size>\d+) x i8\] c"(?P<status>\\\\|\\..|.)'
        rf"(?P<place>{re.escape(piece)}\.\d+:(?P<line>\d+):1)"
    )


def objects_in_pieces(module: ModuleOp, cpu: Cpu) -> list[bytes] | None:
    """With the run-time library among them."""
    folder, machine = os.curdir, machine_code.describe(cpu)

    def as_text(piece: ModuleOp) -> tuple[bytes, list[str]]:
        code, needs = optimised_code(piece, cpu, folder)
        return code.text().encode(), needs

    def compile(piece: ModuleOp) -> Piece:
        return compile_piece(piece, "release", False, as_text, cpu)

    # Lines are rewritten only in ELF.
    if "-linux" not in machine[0]:
        return None
    if (placed := compile_in_pieces(module, ("text", folder, machine), compile, True)) is None:
        return None
    objects, sites, undefined = list[bytes](), list[str](), set[str]()
    with stage("placing lines"):
        for it in placed:
            key = it.name, digest(it.piece.code), [(at.file, at.column) for at in it.places]
            code, own, needs = cached(key, lambda it=it: _object_of(it, cpu), kind="objects")
            objects.append(with_lines(code, [at.line for at in it.places]))
            sites += [_with_true_place(site, it) for site in own]
            undefined.update(needs)
        objects.append(LlvmModule("\n".join(sites), cpu, optimised=False).object_code())
    return [*objects, _library_with(sorted(it for it in undefined if "." in it), cpu)]


def _object_of(placed: Placed, cpu: Cpu) -> tuple[bytes, list[str], list[str]]:
    """Its code, the definitions of its sites, and the functions that it needs from outside."""
    piece, name, places = placed
    files, pattern = list(dict.fromkeys(it.file for it in places)), re.escape(name)
    renamed, sites = dict[str, str](), list[str]()

    def declaration(match: re.Match[str]) -> str:
        symbol = renamed[match["symbol"]] = f'@"{name}.site.{len(sites)}"'
        sites.append(f"{symbol} = hidden constant {match['value']}")
        return f"{symbol} = external hidden constant i8"

    def position(match: re.Match[str]) -> str:
        column = places[number := int(match["line"]) - 1].column
        # DWARF in LLVM has 16 bits for a column.
        rest = f", column: {column * (column < 2**16)}" if match["column"] else ""
        return f"{match['field']}: {mark(number)}{rest}"

    def node(match: re.Match[str]) -> str:
        field = r"\b(?P<field>line|scopeLine): (?P<line>[1-9]\d*)(?P<column>, column: 1)?"
        return re.sub(
            f'"[^"]*"|{field}', lambda it: position(it) if it["line"] else it[0], match[0]
        )

    site = rf"(?m)^(?P<symbol>@\S+) = [a-z_ ]*constant (?P<value>{_site_in(name)}.*)"
    text = re.sub(site, declaration, piece.code.decode())
    text = re.sub(r'c"[^"]*"|@[-\w$.]+|@"[^"]*"', lambda it: renamed.get(it[0], it[0]), text)
    text = re.sub(r"(?m)^!\d+ = (distinct )?!DI(Location|Subprogram)\(.*", node, text)
    text = re.sub(rf'"{pattern}\.(\d+)"', lambda match: quoted(files[int(match[1])]), text)
    code = LlvmModule(text, cpu, optimised=True)
    return code.object_code(), sites, code.undefined()


def _with_true_place(site: str, placed: Placed) -> str:
    def start(match: re.Match[str]) -> str:
        true = str(placed.places[int(match["line"]) - 1]).encode(errors="replace")
        size = int(match["size"]) + len(true) - len(match["place"])
        return f'[{size} x i8] c"{match["status"]}' + "".join(f"\\{it:02X}" for it in true)

    return re.sub(_site_in(placed.name), start, site, count=1)


def _library_with(symbols: list[str], cpu: Cpu) -> bytes:
    """Of the run-time library, only what these need."""
    names = with_needs(modules_of(symbols))

    def make() -> bytes:
        code = LlvmModule("", cpu, optimised=True)
        for name in names:
            code.link(library_module(name).bitcode)
        code.hide_all_but(symbols)
        code.drop_unused()
        return code.object_code()

    plugins = [*map(fingerprints.of_plugin, names)]
    return cached((symbols, fingerprints.of_newel(), plugins, machine_code.describe(cpu)), make)
