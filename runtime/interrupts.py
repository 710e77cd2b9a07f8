"""Ctrl-C in a call from Python's main thread, at no cost to the code that runs.

The signal's handler takes from the program's code the right to be run. Each thread of the call
then faults at its next instruction of that code, where it holds no lock and is in the middle of
nothing of the C library's or of ours, and jumps to its exit. Other threads wait there, and go on.
"""

from collections.abc import Callable
from signal import SIGINT, SIGSEGV
from typing import Annotated, cast

from . import libc
from . import python_api as api
from .allocator import Heap, exchange, free_all
from .buffer import close
from .cleanups import Cleanup, Exit, Task, exits, pop
from .clock import monotonic_nanoseconds, rough_nanoseconds
from .context import INTERRUPTED, Context, Entry
from .fibers import JUMP_BUFFER_WORDS, _longjmp, _setjmp
from .stacks import EntryCall, enter
from .subset import (
    I32,
    U8,
    Inline,
    Ptr,
    Struct,
    address,
    atomic_add,
    atomic_load,
    cold,
    extern,
    null,
    outlined,
    stack,
    stack_array,
    static,
)

_INTERRUPT, _FAULT = int(SIGINT), int(SIGSEGV)
_READ, _READ_AND_RUN = 1, 5
_IGNORE = 1
_WITH_DETAILS, _ON_SIGNAL_STACK, _NOT_BLOCKED = 4, 0x0800_0000, 0x4000_0000
"""Linux's `SA_SIGINFO`, `SA_ONSTACK` and `SA_NODEFER`."""
_GRACE = 1_000_000_000
"""The nanoseconds after a stop in which a fault may still be one that the stop has caused."""
_PAUSE = 200
"""Microseconds."""

_Handler = Callable[[I32, object, object], None]


class _Action(Struct):
    """Linux's `struct sigaction`."""

    handler: _Handler
    blocked: Annotated[Ptr[int], Inline(16)]
    flags: int
    restorer: object


class Span(Struct):
    """The pages of some of a program's code. The first of a chain has none."""

    next: object
    start: Ptr[U8]
    size: int


class _Watch(Struct):
    thread: int
    """Python's main thread."""
    key: Annotated[Ptr[int], Inline()]
    """That under which each thread keeps its exit."""
    get_handler: object
    default_handler: object
    exception: object
    looked_at: int
    running: Span
    """The code of the call that the main thread is in, or null."""
    is_stopping: Annotated[Ptr[int], Inline()]
    stopped_at: int
    is_passing_on: int
    on_interrupt: Annotated[_Action, Inline()]
    on_fault: Annotated[_Action, Inline()]
    """The two actions that ours stand in front of."""


@extern
def sigaction(signal: I32, new: _Action, old: _Action) -> I32: ...
@extern
def pthread_self() -> int: ...
@extern
def pthread_kill(thread: int, signal: I32) -> I32: ...
@extern
def pthread_key_create(key: Ptr[int], destructor: object) -> I32: ...
@extern
def pthread_getspecific(key: I32) -> Exit: ...
@extern
def pthread_setspecific(key: I32, value: Exit) -> I32: ...
@extern
def usleep(microseconds: I32) -> I32: ...


@outlined
def _watch() -> _Watch:
    return static(_Watch)


def set_up(thread: int, get_handler: object, default_handler: object, exception: object) -> None:
    """Once, and again after `fork`. `get_handler` must run no Python code."""
    watch = _watch()
    if watch.thread == 0 and pthread_key_create(watch.key, null()) != 0:
        return
    exits().own = _own_exit
    watch.get_handler, watch.default_handler = get_handler, default_handler
    watch.thread, watch.exception = thread, exception
    _end_call(watch)


def call_long(
    entry: Entry, context: Context, arguments: Ptr[int], results: Ptr[int], code: Span
) -> int:
    """Takes and leaves the GIL held. `INTERRUPTED` comes with an exception and an empty context."""
    watch = _watch()
    if pthread_self() != watch.thread:
        state = api.PyEval_SaveThread()
        status = entry(context, arguments, results)
        api.PyEval_RestoreThread(state)
        return status

    if api.PyErr_CheckSignals() != 0:
        return INTERRUPTED
    # Each `signal.signal` removes our handler. To ask the kernel would take longer than a call.
    now = rough_nanoseconds()
    if now != watch.looked_at:
        watch.looked_at = now
        _listen(watch)
    call = stack(EntryCall)
    call.entry, call.context, call.arguments, call.results = entry, context, arguments, results
    watch.running = code
    state = api.PyEval_SaveThread()
    _guarded(enter, call)
    was_stopped = _end_call(watch)
    api.PyEval_RestoreThread(state)
    if not was_stopped:
        return call.status

    if address(context.heap.first) != 0:
        exchange(context.heap, cast(Heap, context.heap.first))
    free_all(context.heap)
    close(context.output)
    if api.PyErr_CheckSignals() == 0:
        api.PyErr_SetNone(watch.exception)
    return INTERRUPTED


def _own_exit() -> Exit:
    return pthread_getspecific(_watch().key[0])


def _guarded(task: Task, argument: object) -> None:
    key, way_out = _watch().key[0], stack(Exit)
    way_out.place, way_out.guarded = stack_array(int, JUMP_BUFFER_WORDS), _guarded
    way_out.is_stopping = _watch().is_stopping
    pthread_setspecific(key, way_out)
    _run_to_exit(way_out.place, task, argument)
    pthread_setspecific(key, null())


@outlined
def _run_to_exit(place: Ptr[int], task: Task, argument: object) -> bool:
    """Whether the task has ended by itself. A tail call would give up the frame of the exit."""
    # `_setjmp` returns twice. That is safe here, as this function then only returns.
    if _setjmp(place) != 0:
        return False
    task(argument)
    return True


def _end_call(watch: _Watch) -> bool:
    """Gives whether it has been stopped."""
    code, watch.running = watch.running, null()
    if atomic_load(watch.is_stopping) == 0:
        return False
    _protect(code, _READ_AND_RUN)
    watch.stopped_at = monotonic_nanoseconds()
    atomic_add(watch.is_stopping, -1)
    return True


def _protect(code: Span, access: int) -> None:
    while address(code.next) != 0:
        code = cast(Span, code.next)
        libc.mprotect(code.start, code.size, access)


@cold
def _listen(watch: _Watch) -> None:
    """A handler that the user has written need not want the call to end."""
    number = api.PyLong_FromLongLong(_INTERRUPT)
    handler = api.PyObject_CallOneArg(watch.get_handler, number)
    if address(handler) == address(watch.default_handler):
        _stand_in_front(_INTERRUPT, _on_interrupt, _ON_SIGNAL_STACK, watch.on_interrupt)
    api.Py_DecRef(handler)
    api.Py_DecRef(number)


def _stand_in_front(signal: int, handler: _Handler, flags: int, previous: _Action) -> None:
    action = stack(_Action)
    sigaction(signal, null(), action)
    if address(action.handler) != address(handler):
        sigaction(signal, null(), previous)
        action.handler, action.flags = handler, flags | _WITH_DETAILS
        sigaction(signal, action, null())


def _on_interrupt(signal: I32, details: object, registers: object) -> None:
    watch = _watch()
    code = watch.running
    if code and pthread_self() != watch.thread:
        pthread_kill(watch.thread, signal)
        return
    _pass_on(watch, details, registers)
    if code and atomic_load(watch.is_stopping) == 0:
        atomic_add(watch.is_stopping, 1)
        _stand_in_front(_FAULT, _on_fault, _ON_SIGNAL_STACK | _NOT_BLOCKED, watch.on_fault)
        _protect(code, _READ)


def _pass_on(watch: _Watch, details: object, registers: object) -> None:
    """To Python, by way of any library that listens too, and may pass it back to us."""
    if watch.is_passing_on != 0 or address(watch.on_interrupt.handler) <= _IGNORE:
        api.PyErr_SetInterrupt()
        return
    watch.is_passing_on = 1
    watch.on_interrupt.handler(_INTERRUPT, details, registers)
    watch.is_passing_on = 0


def _on_fault(signal: I32, details: object, registers: object) -> None:
    """To return is to try the instruction again."""
    watch, way_out = _watch(), _own_exit()
    is_stopping = atomic_load(watch.is_stopping) != 0
    if is_stopping and way_out:
        while address(way_out.cleanups) != 0:
            pop(cast(Cleanup, way_out.cleanups))
        _longjmp(way_out.place, 1)
    elif is_stopping or monotonic_nanoseconds() - watch.stopped_at < _GRACE:
        usleep(_PAUSE)
    else:
        sigaction(signal, watch.on_fault, null())
