"""The extern calls that the library is built on, and the kind of value that each gives."""

from collections.abc import Callable
from typing import Any

from ...runtime import descriptors, files, numerals, open_files, text, utf8
from ...runtime.nyash import system
from ...runtime.nyash import text as own_text
from .types import BOOL, FLOAT, INT, NULL, STRING, Kind

MATHS = (
    *("sqrt", "exp", "sin", "cos", "tan", "log", "log10", "powf"),
    *("absf", "floor", "ceil", "round"),
)
"""Those that are the `math` op of their name."""

_LEAVES: dict[Kind, list[Callable[..., Any]]] = {
    INT: [
        *(text.char_count, text.char_offset, text.char_size, text.find, numerals.parse_int),
        *(text.byte_flags, own_text.code_of, own_text.lowest_bit),
        *(own_text.trimmed_start, own_text.trimmed_end),
        *(open_files.open_file, system.variable_size, system.milliseconds),
    ],
    FLOAT: [numerals.parse_float],
    BOOL: [open_files.close_file, descriptors.write_all, files.file_exists, files.delete_file],
    STRING: [
        *(own_text.write_flipped, utf8.write_repaired),
        *(descriptors.read_some, system.write_variable),
    ],
}
LEAVES = {it.__name__: it for functions in _LEAVES.values() for it in functions}
"""Those that are compiled functions. One that gives a string first takes the room that it needs."""

RESULTS: dict[str, Kind] = {
    **{it.__name__: kind for kind, functions in _LEAVES.items() for it in functions},
    **dict.fromkeys((*MATHS, "least", "greatest", "to_float"), FLOAT),
    **dict.fromkeys(("to_int", "bytes", "characters", "byte", "successor"), INT),
    **dict.fromkeys(("piece", "with_room", "words"), STRING),
    **dict.fromkeys(("remove", "clear"), NULL),
    "fits_int": BOOL,
}

UNREPEATABLE = ("open_file", "file_exists", "delete_file", "milliseconds")
"""A program that calls one of these cannot be run again from its start."""
