"""A stack large enough for a recursion, whatever stack the caller has."""

from . import libc
from .context import SITE_END, TRAPPED, Context, Entry
from .subset import Ptr, Struct, data, null, stack, stack_array

_NO_STACK = bytes([1, SITE_END, *b"out of memory: no room for the call stack", SITE_END])


class _Call(Struct):
    entry: Entry
    context: Context
    arguments: Ptr[int]
    results: Ptr[int]
    status: int


def call_on_stack(
    entry: Entry, context: Context, arguments: Ptr[int], results: Ptr[int], size: int
) -> int:
    """Run `entry` on `size` bytes of stack. A thread is the portable way to ask for one."""
    call = stack(_Call)
    call.entry = entry
    call.context = context
    call.arguments = arguments
    call.results = results

    thread = stack_array(int, 1)
    attributes = stack_array(int, libc.THREAD_ATTRIBUTE_WORDS)
    libc.pthread_attr_init(attributes)
    started = (
        libc.pthread_attr_setstacksize(attributes, size) == 0
        and libc.pthread_create(thread, attributes, _run, call) == 0
    )
    libc.pthread_attr_destroy(attributes)
    if not started:
        context.trap_site = data(_NO_STACK)
        return TRAPPED
    libc.pthread_join(thread[0], null())
    return call.status


def _run(call: _Call) -> object:
    call.status = call.entry(call.context, call.arguments, call.results)
    return null()
