"""Reads the little that is needed of a 64-bit ELF object."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_SYMBOL = struct.Struct("<IBxHQ8x")
_GLOBAL_FUNCTION = 0x12


class Anchor(NamedTuple):
    """A function that the linker can find, and so where all the code lies."""

    symbol: str
    offset: int
    code_size: int


def sections(code: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The name, the start and the end of each."""
    table, size, count, of_names = struct.unpack_from("<Q10xHHH", code, 0x28)
    headers = [struct.unpack_from("<I20xQQ", code, table + it * size) for it in range(count)]
    for name, start, length in headers:
        yield _text_at(code, headers[of_names][1] + name), start, start + length


def anchor_of_code(code: bytes) -> Anchor | None:
    listed = list(sections(code))
    named = {name: (start, end) for name, start, end in listed}
    for name, kind, section, offset in _SYMBOL.iter_unpack(code[slice(*named[b".symtab"])]):
        if kind == _GLOBAL_FUNCTION and listed[section][0] == b".text":
            start, end = named[b".text"]
            return Anchor(_text_at(code, named[b".strtab"][0] + name).decode(), offset, end - start)
    return None


def _text_at(code: bytes, start: int) -> bytes:
    return code[start : code.index(0, start)]
