"""Text, names and places in forms that survive xDSL's printer and parser.

xDSL reads a string with non-ASCII text back as bytes, and refuses it in symbols and locations.
"""

import re
from functools import lru_cache
from urllib.parse import quote, unquote

from xdsl.dialects.builtin import BytesAttr, FileLineColLoc, IntAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation

from ..support.diagnostics import SourceError
from ..support.source import Place
from .shortcuts import unverified

TextAttr = StringAttr | BytesAttr

UNPREDICTABLE = "llvm.unpredictable"
"""On a select, of `arith` or of `llvm`: it must not become a branch."""
UNROLL = "llvm.unroll"
"""On each branch back to the start of a loop: LLVM is to write out all its turns."""
STAY_ROLLED = "llvm.stay_rolled"
"""The same: LLVM is not to unroll it for a number of turns that is known only at run time."""
NEVER_UNROLL = "llvm.never_unroll"
"""The same: LLVM is not to unroll it at all."""

ATOMIC_KINDS = {
    **{"addf": "addf", "addi": "addi", "andi": "andi", "assign": "", "maximumf": "maximumf"},
    **{"maxnumf": "maxnumf", "maxs": "maxsi", "maxu": "maxui", "minimumf": "minimumf"},
    **{"minnumf": "minnumf", "mins": "minsi", "minu": "minui", "mulf": "mulf", "muli": "muli"},
    **{"ori": "ori", "xori": "xori"},
}
"""Those of `memref.atomic_rmw`, as MLIR 22 numbers them, each with its op of `arith`."""

HIGHER_DIALECTS = ("affine.", "bufferization.", "linalg.", "tensor.")
LOWER_FIRST = "bring it down to `scf` and `memref` with `mlir-opt`, as docs/mlir.md shows"

_PRINTABLE = " !#$&'()*+,-./:;<=>?@[]^_`{|}~"


def text_attr(text: str) -> TextAttr:
    return StringAttr(text) if text.isascii() else BytesAttr(text.encode())


def text_of(attribute: Attribute) -> str:
    assert isinstance(attribute, TextAttr)
    data = attribute.data
    return data if isinstance(data, str) else data.decode(errors="replace")


def _escape(match: re.Match[str]) -> str:
    return f"${ord(match[0]):x}$"


def symbol_name(name: str) -> str:
    """A user's name as a symbol. Different names give different symbols."""
    return re.sub(r"[^A-Za-z0-9_]", _escape, name)


@lru_cache(maxsize=4096)
def name_hint(name: str) -> str:
    """A variable's name as IR can spell it. xDSL would drop the `_1` of `x_1` as its own suffix."""
    return "" if name == "_" else re.sub(r"[^A-Za-z0-9_.]|^[\d.]|_(?=\d+$)", _escape, name)


def user_hint(hint: str) -> str:
    """The inverse of `name_hint`."""
    return re.sub(r"\$([0-9a-f]{1,5})\$", lambda match: chr(int(match[1], 16)), hint)


def user_name(symbol: str) -> str:
    """The inverse of `symbol_name`, less any suffix that begins with a dot."""
    return user_hint(symbol.partition(".")[0])


@lru_cache(maxsize=4096)
def symbol_reference(name: str) -> SymbolRefAttr:
    return SymbolRefAttr(name)


def callee_name(op: Operation) -> str | None:
    """The function that a call or an export refers to."""
    callee = op.properties.get("callee")
    return callee.root_reference.data if isinstance(callee, SymbolRefAttr) else None


@lru_cache(maxsize=64)
def _file_attr(name: str) -> StringAttr:
    return StringAttr(quote(name, safe=_PRINTABLE, errors="surrogateescape"))


_int_attr = lru_cache(maxsize=4096)(IntAttr)


def location(place: Place) -> FileLineColLoc:
    line, column = _int_attr(place.line), _int_attr(place.column)
    return unverified(FileLineColLoc, filename=_file_attr(place.file), line=line, column=column)


def place_of(op: Operation) -> Place | None:
    return place_at(op.location)


def place_at(where: Attribute) -> Place | None:
    if not isinstance(where, FileLineColLoc):
        return None
    file = unquote(where.filename.data, errors="surrogateescape")
    return Place(file, where.line.data, where.column.data)


def error_at(op: Operation, message: str, help: str = "") -> SourceError:
    """An error at an op, or at the nearest op around it that has a place."""
    holder: Operation | None = op
    while holder is not None and place_of(holder) is None:
        holder = holder.parent_op()
    return SourceError(message, place_of(holder) if holder else None, help=help)
