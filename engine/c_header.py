"""The C header of an object or a library."""

import re
from collections.abc import Mapping

from ..runtime.values import BOOL, FLOAT, INT
from .slots import kind_of
from .units import Signature

BANNER = "/* Written by Newel, and overwritten by its next build. */\n"

_KIND_NAMES = {INT: "int", FLOAT: "float", BOOL: "bool"}

_OPENING = """
/* A slot of `args` or `ret` holds an int's bits, a double's bits, or 0 or 1 for a bool.
 * `*status` is always written: 0, the result is in `ret`; 1, a trap; 2, a deopt.
 * After 1 or 2, `ret` holds 0. The functions keep no state, so any thread may call them. */

#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
"""
_CLOSING = """
#ifdef __cplusplus
}
#endif
"""


def c_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def header(functions: Mapping[str, Signature]) -> str:
    parts = [BANNER, _OPENING]
    for symbol, signature in functions.items():
        pairs = zip(signature.parameters, signature.inputs, strict=True)
        slots = ", ".join(f"{c_name(name)}: {_KIND_NAMES[kind_of(type)]}" for name, type in pairs)
        results = ", ".join(_KIND_NAMES[kind_of(type)] for type in signature.outputs)
        parts.append(f"\n/* ({slots}) -> {results or 'nothing'} */\n")
        parts.append(f"void {symbol}(const uint64_t *args, uint64_t *ret, uint8_t *status);\n")
    return "".join([*parts, _CLOSING])
