"""Names, types and constants as LLVM's text spells them."""

import struct
from functools import cache

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    Float32Type,
    Float64Type,
    FloatAttr,
    IntAttr,
    IntegerAttr,
    IntegerType,
    StringAttr,
    VectorType,
)
from xdsl.ir import Attribute


class Unspellable(Exception):
    """Says what LLVM's text has no form for, or none that we write."""


_ESCAPES = [chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in range(256)]


def quoted(text: str | bytes) -> str:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return f'"{"".join(_ESCAPES[byte] for byte in data)}"'


@cache
def global_name(name: str) -> str:
    # No symbol can hold a zero byte.
    return "@" + quoted(name.replace("\0", "\N{SYMBOL FOR NULL}"))


def type_text(type: Attribute) -> str:
    # Hashing an attribute takes longer than spelling the commonest one.
    return f"i{type.width.data}" if isinstance(type, IntegerType) else _other_type_text(type)


@cache
def _other_type_text(type: Attribute) -> str:
    match type:
        case Float64Type():
            return "double"
        case Float32Type():
            return "float"
        case llvm.LLVMPointerType() if type == llvm.LLVMPointerType():
            return "ptr"
        case llvm.LLVMPointerType(addr_space=IntAttr(data=space)):
            return f"ptr addrspace({space})"
        case llvm.LLVMVoidType():
            return "void"
        case llvm.LLVMStructType():
            return f"{{{', '.join(map(type_text, type.types))}}}"
        case VectorType() if len(type.get_shape()) == 1:
            return f"<{type.get_shape()[0]} x {type_text(type.element_type)}>"
        case llvm.LLVMArrayType():
            return f"[{type.size.data} x {type_text(type.type)}]"
        case _:
            raise Unspellable(f"the type {type}")


def constant_text(value: Attribute) -> str:
    match value:
        case IntegerAttr():
            # xDSL reads `true` as Python's bool.
            return str(int(value.value.data))
        case FloatAttr():
            return f"0x{struct.pack('>d', value.value.data).hex()}"
        case StringAttr() | BytesAttr():
            return f"c{quoted(value.data)}"
        case DenseIntOrFPElementsAttr() if isinstance(value.get_element_type(), IntegerType):
            item = type_text(value.get_element_type())
            return f"[{', '.join(f'{item} {number}' for number in value.get_values())}]"
        case _:
            raise Unspellable(f"the constant {value}")
