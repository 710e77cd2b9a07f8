"""The subset's types. Each is the object that its annotation evaluates to."""

import inspect
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from xdsl.dialects.builtin import IntegerType, f64, i1, i64
from xdsl.ir import Attribute, SSAValue

from ...dialects.raw import POINTER
from ...runtime.subset import U8, WORD, Inline, Narrow, Ptr, Struct

_SCALARS: dict[Any, Attribute] = {int: i64, float: f64, bool: i1}


class Unsupported(Exception):
    """Names what the subset has not. The expression or statement around it gives the place."""


def type_name(type: Any) -> str:
    return type.__name__ if inspect.isclass(type) else re.sub(r"(\w+\.)+", "", str(type))


class Typed(NamedTuple):
    """A value of the subset, as the IR values that it consists of."""

    type: Any
    parts: Sequence[SSAValue]

    @property
    def only(self) -> SSAValue:
        if len(self.parts) != 1:
            raise Unsupported(f"such use of `{type_name(self.type)}`")
        return self.parts[0]


def marker(type: Any, kind: type) -> Any:
    """The `Narrow` or `Inline` that a type is annotated with, if any."""
    found = get_args(type)[1] if get_origin(type) is Annotated else None
    return found if isinstance(found, kind) else None


def widened(type: Any) -> Any:
    """The type of a variable that holds this."""
    return get_args(type)[0] if get_origin(type) is Annotated else type


def is_struct(candidate: Any) -> bool:
    return isinstance(candidate, type) and issubclass(candidate, Struct)


def is_pointer(type: Any) -> bool:
    return type is object or is_struct(type) or get_origin(type) in (Ptr, Callable)


def members(type: Any) -> list[Any] | None:
    """The types in a value that is passed as several."""
    if type is bytes:
        return [Ptr[U8], int]
    if type is None:
        return []
    if get_origin(type) is tuple:
        return list(get_args(type))
    return list(type.__annotations__.values()) if hasattr(type, "_fields") else None


def machine_types(type: Any) -> list[Attribute]:
    """How a value lies in a signature or in memory."""
    if narrow := marker(type, Narrow):
        return [IntegerType(narrow.bits)]
    if (inner := members(type)) is not None:
        return [part for member in inner for part in machine_types(member)]
    if is_pointer(type):
        return [POINTER]
    if not isinstance(type, Hashable) or type not in _SCALARS:
        raise Unsupported(f"type `{type_name(type)}`")
    return [_SCALARS[type]]


def split(value: Typed) -> list[Typed]:
    """The members of a value that has some."""
    found: list[Typed] = []
    parts = list(value.parts)
    for member in members(value.type) or ():
        count = len(machine_types(member))
        found.append(Typed(member, parts[:count]))
        del parts[:count]
    return found


def item_size(item: Any) -> int:
    if len(machine_types(item)) != 1:
        raise Unsupported(f"`{type_name(item)}` in memory")
    narrow = marker(item, Narrow)
    return narrow.bits // 8 if narrow else WORD


def is_inline(field: Any) -> bool:
    return marker(field, Inline) is not None


def layout(struct: Any) -> Any:
    """The `ctypes.Structure` of a record, each of whose fields is a word or is inline."""
    if not is_struct(struct):
        raise Unsupported(f"record `{type_name(struct)}`")
    for field in struct.__annotations__.values():
        if not is_inline(field) and item_size(field) != WORD:
            raise Unsupported("fields narrower than a word")
    return struct.layout()
