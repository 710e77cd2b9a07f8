"""A stack large enough for a recursion, whatever stack the caller has."""

from typing import cast

from . import libc
from .cleanups import Exit, own_exit, run_for
from .context import SITE_END, TRAPPED, Context, Entry
from .subset import U8, Ptr, Struct, address, data, null, stack, stack_array

_GUARD_SIZE = 1 << 16
NO_STACK = bytes([1, SITE_END, *b"out of memory: no room for the call stack", SITE_END])


class EntryCall(Struct):
    entry: Entry
    context: Context
    arguments: Ptr[int]
    results: Ptr[int]
    status: int
    caller: Exit


def enter(given: object) -> None:
    call = cast(EntryCall, given)
    call.status = call.entry(call.context, call.arguments, call.results)


def call_on_stack(
    entry: Entry, context: Context, arguments: Ptr[int], results: Ptr[int], size: int
) -> int:
    """Run `entry` on `size` bytes of stack. A thread is the portable way to ask for one."""
    call = stack(EntryCall)
    call.entry = entry
    call.context = context
    call.arguments = arguments
    call.results = results
    call.caller = own_exit()

    # A deep limit can ask for more than all memory. Only the pages that are used must exist.
    room = libc.mmap(null(), size, libc.READ_AND_WRITE, libc.MAP_UNRESERVED_STACK, -1, 0)
    finished = False
    if address(room) != libc.MAP_FAILED:
        libc.mprotect(room, _GUARD_SIZE, libc.NO_ACCESS)
        finished = _run_in_thread(call, room, size)
        libc.munmap(room, size)
    if not finished:
        context.trap_site = data(NO_STACK)
        return TRAPPED
    return call.status


def _run_in_thread(call: EntryCall, room: Ptr[U8], size: int) -> bool:
    thread = stack_array(int, 1)
    attributes = stack_array(int, libc.THREAD_ATTRIBUTE_WORDS)
    libc.pthread_attr_init(attributes)
    started = (
        libc.pthread_attr_setstack(attributes, room, size) == 0
        and libc.pthread_create(thread, attributes, _run, call) == 0
    )
    libc.pthread_attr_destroy(attributes)
    if started:
        libc.pthread_join(thread[0], null())
    return started


def _run(call: EntryCall) -> object:
    run_for(call.caller, enter, call)
    return null()
