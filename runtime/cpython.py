"""The body of the built-in functions through which CPython calls compiled code.

It takes only the plain case: positional arguments of exactly the right types, and a call that
succeeds. Everything else goes to Python functions that the binding names.
"""

from typing import Annotated, cast

from .context import OK, Context, Entry
from .subset import (
    I32,
    Inline,
    Ptr,
    Struct,
    address,
    bits_float,
    extern,
    float_bits,
    null,
    stack,
    stack_array,
)
from .values import FLOAT, INT

MAX_ARGUMENTS = 16

# Where an object's type lies among its words: last in the header.
_TYPE_WORD = object.__basicsize__ // 8 - 1


class Binding(Struct):
    """One function's description. It is the content of the `bytes` object that is `self`."""

    entry: Entry
    count: int
    """The number of arguments, or -1 if no call is plain."""
    result_kind: int
    may_run_long: int
    true: int
    types: Annotated[Ptr[int], Inline(3)]
    """The address of the Python type of each kind."""
    general_call: object
    recover: object
    """Called after a failure, with the address of the `Call`."""
    kinds: Annotated[Ptr[int], Inline(MAX_ARGUMENTS)]


@extern
def PyBytes_AsString(value: object) -> Binding: ...
@extern
def PyLong_AsLongLongAndOverflow(value: object, overflow: Ptr[I32]) -> int: ...
@extern
def PyFloat_AsDouble(value: object) -> float: ...
@extern
def PyLong_FromLongLong(value: int) -> object: ...
@extern
def PyFloat_FromDouble(value: float) -> object: ...
@extern
def PyBool_FromLong(value: int) -> object: ...
@extern
def PyObject_Vectorcall(
    function: object, arguments: Ptr[object], count: int, keywords: object
) -> object: ...
@extern
def PyObject_CallOneArg(function: object, argument: object) -> object: ...
@extern
def Py_DecRef(value: object) -> None: ...
@extern
def PyEval_SaveThread() -> object: ...
@extern
def PyEval_RestoreThread(state: object) -> None: ...


class Call(Struct):
    """One call in progress."""

    context: Annotated[Context, Inline()]
    status: int
    arguments: Ptr[int]


def call(self: object, arguments: Ptr[object], count: int, keywords: object) -> object:
    """A `METH_FASTCALL | METH_KEYWORDS` function."""
    binding = PyBytes_AsString(self)
    slots = stack_array(int, MAX_ARGUMENTS)
    if count != binding.count or keywords or not _unpack(binding, arguments, slots):
        return PyObject_Vectorcall(binding.general_call, arguments, count, keywords)

    state = stack(Call)
    result = stack_array(int, 1)
    if binding.may_run_long != 0:
        thread = PyEval_SaveThread()
        status = binding.entry(state.context, slots, result)
        PyEval_RestoreThread(thread)
    else:
        status = binding.entry(state.context, slots, result)

    if status != OK:
        state.status = status
        state.arguments = slots
        return _recover(binding, state)
    if binding.result_kind == INT:
        return PyLong_FromLongLong(result[0])
    if binding.result_kind == FLOAT:
        return PyFloat_FromDouble(bits_float(result[0]))
    return PyBool_FromLong(result[0])


def _unpack(binding: Binding, arguments: Ptr[object], slots: Ptr[int]) -> bool:
    overflow = stack_array(I32, 1)
    for index in range(binding.count):
        argument = arguments[index]
        kind = binding.kinds[index]
        if cast(Ptr[int], argument)[_TYPE_WORD] != binding.types[kind]:
            return False
        if kind == INT:
            slots[index] = PyLong_AsLongLongAndOverflow(argument, overflow)
            if overflow[0] != 0:
                return False
        elif kind == FLOAT:
            slots[index] = float_bits(PyFloat_AsDouble(argument))
        else:
            slots[index] = int(address(argument) == binding.true)
    return True


def _recover(binding: Binding, state: Call) -> object:
    where = PyLong_FromLongLong(address(state))
    if not where:
        return null()
    result = PyObject_CallOneArg(binding.recover, where)
    Py_DecRef(where)
    return result
