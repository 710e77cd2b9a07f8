"""The types of the builtins. Those on numbers come from the dialect's own table."""

from collections.abc import Callable, Iterable

from ....dialects import sspur
from .. import types
from ..types import BOOL, F64, INT, STR, Function, Type

_TYPES = {sspur.INT: INT, sspur.F64: F64, sspur.BOOL: BOOL}

GLOBALS: dict[str, Callable[[Type], Function]] = {
    **dict.fromkeys(("min", "max"), lambda any: Function((any, any), any)),
    **dict.fromkeys(("pi", "euler", "inf", "nan"), lambda any: Function((), F64)),
    "clamp": lambda any: Function((any, any, any), any),
    "range": lambda any: Function((INT, INT, INT), types.Named("List", (INT,))),
    "log": lambda any: Function((STR,), types.UNIT, (types.LOG,)),
    "mono_ns": lambda any: Function((), INT, (types.TIME,)),
}
"""Each takes what its type parameter stands for in one call."""

UNSUPPORTED_GLOBALS = {
    **dict.fromkeys(("some", "none"), "`Opt`"),
    **dict.fromkeys(("ok", "err"), "`Res`"),
    "empty_map": "maps",
    "empty_set": "sets",
    "str_buf": "strings as values",
    **dict.fromkeys(("dev_f32", "dev_f64", "dev_i32", "dev_u32", "dev_int", "gpu_sync"), "kernels"),
    **dict.fromkeys(("read_line", "read_lines"), "reading from stdin"),
    **dict.fromkeys(("now", "now_ms"), "wall clocks"),
    **dict.fromkeys(("rand", "rand_int", "rand_f64"), "random numbers"),
    **{
        name: f"`{name}`"
        for name in ("eprint", "json", "resume", "yield", "atomic", "chan", "asm", "secret")
    },
}

_CHECKED = ("add", "sub", "mul", "div", *sspur.ROUNDINGS)
UNSUPPORTED_METHODS = {
    **{f"checked_{name}": "`Opt`" for name in _CHECKED},
    "fmt": "strings as values",
    **{name: f"`.{name}`" for name in ("hash", "to_json", "format")},
    **dict.fromkeys(("to_i32", "to_u32", "to_f32"), "sized numbers outside kernels"),
}


def methods_of(receiver: Type) -> dict[str, Function]:
    """The receiver is the first parameter of each."""
    return {**_NUMBER_METHODS.get(receiver, {}), "str": Function((receiver,), STR)}


def _on(receiver: Type) -> Iterable[tuple[str, Function]]:
    for name, overloads in sspur.METHODS.items():
        for inputs, output in overloads:
            if _TYPES[inputs[0]] == receiver:
                yield name, Function(tuple(_TYPES[it] for it in inputs), _TYPES[output])


_NUMBER_METHODS: dict[Type, dict[str, Function]] = {it: dict(_on(it)) for it in (INT, F64)}
