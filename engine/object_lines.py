"""Gives the DWARF of an ELF object its lines afterwards, so that the object outlives their moving.

It is compiled with marks for lines. These lie so far apart that LLVM writes each step from one to
the next in full, and the true step fits in the same bytes.
"""

import re
import struct
from collections.abc import Sequence

from .elf import sections

_FIRST_MARK, _SPACING, _MARKS = 0x4000_1A5B, 1 << 14, 1 << 16
_MARK_AS_WORD = re.compile(rb"\x5b[\x1a\x5a\x9a\xda].[\x40-\x7f]", re.DOTALL)
_MAX_LINE = 1 << 20
"""A step has three bytes or more."""
_EXTENDED, _END_SEQUENCE, _ADVANCE_LINE, _FIXED_ADVANCE = 0, 1, 3, 9


def mark(number: int) -> int:
    """Stands for the line at this index. Line 0 is one that is not known."""
    return _FIRST_MARK + number * _SPACING if number < _MARKS else 0


def with_lines(code: bytes, lines: Sequence[int]) -> bytes:
    true = {mark(number): line for number, line in enumerate(lines[:_MARKS]) if line < _MAX_LINE}
    data, true[1] = bytearray(code), 1
    for name, start, end in sections(code):
        if name == b".debug_info":
            # Where each inlined call stood.
            for word in _MARK_AS_WORD.finditer(code, start, end):
                line = true.get(int.from_bytes(word[0], "little"), 0)
                struct.pack_into("<I", data, word.start(), line)
        while name == b".debug_line" and start < end:
            start = _rewrite_table(data, start, true)
    return bytes(data)


def _rewrite_table(data: bytearray, start: int, true: dict[int, int]) -> int:
    """Gives where it ends."""
    length, version = struct.unpack_from("<IH", data, start)
    end, header = start + 4 + length, start + (8 if version >= 5 else 6)
    header_length, least_step, steps, specials = struct.unpack_from("<I3xbBB", data, header)
    at, line = header + 4 + header_length, 1
    while at < end:
        opcode, at = data[at], at + 1
        if opcode >= specials:
            line += least_step + (opcode - specials) % steps
        elif opcode == _EXTENDED:
            line = 1 if data[at + 1] == _END_SEQUENCE else line
            at += 1 + data[at]
        elif opcode == _FIXED_ADVANCE:
            at += 2
        elif opcode == _ADVANCE_LINE:
            width = _after_number(data, at) - at
            step = sum((data[at + it] & 0x7F) << 7 * it for it in range(width))
            step -= (step >> 7 * width - 1) << 7 * width
            new, line = true.get(line + step, 0) - true.get(line, 0), line + step
            for index in range(width):
                data[at + index] = new >> 7 * index & 0x7F | 0x80 * (index < width - 1)
            at += width
        else:
            for _ in range(data[header + 9 + opcode]):
                at = _after_number(data, at)
    return end


def _after_number(data: bytearray, at: int) -> int:
    while data[at] & 0x80:
        at += 1
    return at + 1
