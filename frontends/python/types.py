"""The subset's types. Each is the object that its annotation evaluates to."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from xdsl.dialects.builtin import IntegerType, f64, i1, i64
from xdsl.ir import Attribute, SSAValue

from ...dialects.raw import POINTER
from ...runtime.subset import U8, WORD, Inline, Narrow, Ptr, Struct

_SCALARS: dict[Any, Attribute] = {int: i64, float: f64, bool: i1}


class Typed(NamedTuple):
    """A value of the subset, as the IR values that it consists of."""

    type: Any
    parts: Sequence[SSAValue]

    @property
    def only(self) -> SSAValue:
        (value,) = self.parts
        return value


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
    if type not in _SCALARS:
        raise TypeError(f"{type} is not a type of the subset")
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
    narrow = marker(item, Narrow)
    return narrow.bits // 8 if narrow else WORD


def is_inline(field: Any) -> bool:
    return marker(field, Inline) is not None
