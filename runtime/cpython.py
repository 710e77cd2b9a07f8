"""The body of the built-in functions through which CPython calls compiled code.

It takes only the plain case: positional arguments of exactly the right types, or buffers of just
the right items, and a call that succeeds. Everything else goes to Python functions that the
binding names.
"""

from typing import Annotated, cast

from . import python_api as api
from .allocator import free_all
from .buffer import close
from .context import INTERRUPTED, OK, Context, Entry
from .interrupts import Span, call_long
from .python_api import CONTIGUOUS_WITH_FORMAT, DIMENSIONS, IMMUTABLE_TYPE, VIEW_WORDS, View
from .subset import (
    I32,
    U8,
    WORD,
    Inline,
    Ptr,
    Struct,
    address,
    bits_float,
    data,
    float_bits,
    inline,
    null,
    stack,
    stack_array,
)
from .values import BOOL, FLOAT, INT

MAX_ARGUMENTS = 16
MAX_WORDS = 3 * MAX_ARGUMENTS

# The kinds beyond those of scalars. A text or a list is three words: owner, items and length.
TEXT = 4
LIST = 8
"""Plus the kind of its items."""
TUPLE = 16
OTHER = 17


# Where an object's type lies among its words: last in the header.
_TYPE_WORD = object.__basicsize__ // 8 - 1


class Binding(Struct):
    """One function's description. It is the content of the `bytes` object that is `self`."""

    entry: Entry
    count: int
    """The number of arguments, or -1 if no call is plain."""
    result_kind: int
    item_count: int
    """For a `TUPLE` result."""
    code: Span
    """Null if no call can run long."""
    true: int
    types: Annotated[Ptr[int], Inline(LIST + 1)]
    """The address of the Python type of each kind."""
    general_call: object
    recover: object
    """Called with the address of the `Call` after a failure, or for an `OTHER` result."""
    kinds: Annotated[Ptr[int], Inline(MAX_ARGUMENTS)]
    item_kinds: Annotated[Ptr[int], Inline(MAX_ARGUMENTS)]


class Call(Struct):
    """One call in progress."""

    context: Annotated[Context, Inline()]
    status: int
    arguments: Ptr[int]
    results: Ptr[int]
    views: Ptr[int]
    view_count: int
    """How many buffers it has borrowed."""


def call(self: object, arguments: Ptr[object], count: int, keywords: object) -> object:
    """A `METH_FASTCALL | METH_KEYWORDS` function."""
    binding = cast(Binding, api.PyBytes_AsString(self))
    state = stack(Call)
    state.arguments = stack_array(int, MAX_WORDS)
    state.results = stack_array(int, MAX_WORDS)
    state.views = stack_array(int, MAX_ARGUMENTS * VIEW_WORDS)
    if count != binding.count or keywords or not _unpack(binding, arguments, state):
        result = api.PyObject_Vectorcall(binding.general_call, arguments, count, keywords)
    else:
        result = _run(binding, state)
    for index in range(state.view_count):
        api.PyBuffer_Release(cast(View, state.views + index * VIEW_WORDS))
    return result


@inline
def _run(binding: Binding, state: Call) -> object:
    code = binding.code
    if code:
        state.status = call_long(binding.entry, state.context, state.arguments, state.results, code)
        if state.status == INTERRUPTED:
            return null()
    else:
        state.status = binding.entry(state.context, state.arguments, state.results)

    kind, results = binding.result_kind, state.results
    if state.status != OK or kind == OTHER:
        return _recover(binding, state)
    if kind < TEXT:
        return _scalar(kind, results[0])
    result = _tuple(binding, results) if kind == TUPLE else _value(kind, results)
    free_all(state.context.heap)
    return result


def _tuple(binding: Binding, slot: Ptr[int]) -> object:
    made = api.PyTuple_New(binding.item_count)
    for index in range(binding.item_count if made else 0):
        item = _value(binding.item_kinds[index], slot)
        if not item:
            api.Py_DecRef(made)
            return null()
        api.PyTuple_SetItem(made, index, item)
        slot += 1 if binding.item_kinds[index] < TEXT else 3
    return made


def _value(kind: int, slot: Ptr[int]) -> object:
    if kind < TEXT:
        return _scalar(kind, slot[0])
    if kind == TEXT:
        return api.PyUnicode_DecodeUTF8(slot[1], slot[2], data(b"replace\0"))
    return _list(kind - LIST, cast(Ptr[Ptr[int]], slot)[1], slot[2])


@inline
def _scalar(kind: int, bits: int) -> object:
    if kind == INT:
        return api.PyLong_FromLongLong(bits)
    if kind == FLOAT:
        return api.PyFloat_FromDouble(bits_float(bits))
    return api.PyBool_FromLong(bits)


def _list(kind: int, items: Ptr[int], count: int) -> object:
    made = api.PyList_New(count)
    for index in range(count if made else 0):
        item = _scalar(kind, cast(Ptr[U8], items)[index] if kind == BOOL else items[index])
        if not item:
            api.Py_DecRef(made)
            return null()
        api.PyList_SetItem(made, index, item)
    return made


@inline
def _unpack(binding: Binding, arguments: Ptr[object], state: Call) -> bool:
    slot = state.arguments
    for index in range(binding.count):
        kind = binding.kinds[index]
        if kind < TEXT:
            if not _unpack_scalar(binding, arguments[index], kind, slot):
                return False
            slot += 1
        elif _unpack_array(binding, arguments[index], kind, state, slot):
            slot += 3
        else:
            api.PyErr_Clear()
            return False
    return True


@inline
def _type_of(value: object) -> int:
    return cast(Ptr[int], value)[_TYPE_WORD]


@inline
def _unpack_scalar(binding: Binding, argument: object, kind: int, slot: Ptr[int]) -> bool:
    if _type_of(argument) != binding.types[kind]:
        return False
    if kind == INT:
        overflow = stack_array(I32, 1)
        slot[0] = api.PyLong_AsLongLongAndOverflow(argument, overflow)
        return overflow[0] == 0
    if kind == FLOAT:
        slot[0] = float_bits(api.PyFloat_AsDouble(argument))
    else:
        slot[0] = int(address(argument) == binding.true)
    return True


def _unpack_array(binding: Binding, given: object, kind: int, state: Call, slot: Ptr[int]) -> bool:
    """It gets no owner."""
    slot[0] = 0
    if kind == TEXT:
        if _type_of(given) != binding.types[TEXT]:
            return False
        slot[1] = api.PyUnicode_AsUTF8AndSize(given, slot + 2)
        return slot[1] != 0
    kind -= LIST
    size = 1 if kind == BOOL else WORD
    is_list = _type_of(given) == binding.types[LIST]
    if is_list:
        room = api.PyByteArray_FromStringAndSize(null(), api.PyList_Size(given) * size)
        if not room:
            return False
        view = _borrow(room, state)
        api.Py_DecRef(room)
    else:
        view = _borrow(given, state)
    if not view:
        return False
    slot[1], slot[2] = address(view.start), view.size // size
    if is_list:
        return _copy_items(binding, given, kind, view.start)
    return view.item_size == size and address(view.start) % size == 0 and _holds(view, kind)


def _borrow(given: object, state: Call) -> View:
    view = cast(View, state.views + state.view_count * VIEW_WORDS)
    # A class that was written in Python, as a masked array's is, may be more than its buffer.
    if (
        api.PyObject_CheckBuffer(given) == 0
        or api.PyType_GetFlags(_type_of(given)) & IMMUTABLE_TYPE == 0
        or api.PyObject_GetBuffer(given, view, CONTIGUOUS_WITH_FORMAT) != 0
    ):
        return null()
    state.view_count += 1
    return view


def _copy_items(binding: Binding, items: object, kind: int, target: Ptr[U8]) -> bool:
    slot = stack_array(int, 1)
    for index in range(api.PyList_Size(items)):
        if not _unpack_scalar(binding, api.PyList_GetItem(items, index), kind, slot):
            return False
        if kind == BOOL:
            target[index] = slot[0]
        else:
            cast(Ptr[int], target)[index] = slot[0]
    return True


def _holds(view: View, kind: int) -> bool:
    """Whether it is a row of items of this kind, in this machine's own form."""
    # No format stands for unsigned bytes.
    if cast(Ptr[I32], view)[DIMENSIONS] != 1 or not view.format or view.format[1] != 0:
        return False
    code = view.format[0]
    if kind != BOOL:
        return code == ord("d") if kind == FLOAT else code == ord("q") or code == ord("l")
    bits = 0
    for index in range(view.size):
        bits |= view.start[index]
    return code == ord("?") and bits <= 1


def _recover(binding: Binding, state: Call) -> object:
    where = api.PyLong_FromLongLong(address(state))
    result = api.PyObject_CallOneArg(binding.recover, where) if where else null()
    api.Py_DecRef(where)
    if not result:
        # A signal's handler may have raised before Python code could free these.
        free_all(state.context.heap)
        close(state.context.output)
    return result
