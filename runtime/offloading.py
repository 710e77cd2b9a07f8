"""Decides whether work goes to the GPU. No result depends on what it decides.

A cost that is paid once, the GPU's start or a buffer's copy, is paid when the time that it would
have saved so far, with this work, comes to as much. So about half is lost at worst.
"""

from typing import cast

from . import cuda_driver, libc, threads
from .context import Context
from .cuda import Program, copy_for, copy_of, drop_unused
from .subset import U8, Ptr, Struct, data, stack_array, static

# Estimates that lean towards the CPU, in nanoseconds.
_START = 400_000_000
_LAUNCH = 100_000
_OPS_EACH = 8.0
"""Of one thread of the CPU, with its vectors."""
_OPS_EACH_ON_GPU = 400.0
_BYTES_EACH = 5

_ENOUGH_THREADS = 8192
"""With fewer, a GPU is no faster than with so many."""
_SPARE_BYTES = 1 << 27
_LONGEST = 1e17


class _Start(Struct):
    credit: int
    has_failed: int
    is_forced: int
    """Whether to take the GPU whatever it costs: 1 or -1, once the environment has been read."""


def repays(
    context: Context,
    program: Program,
    code: Ptr[U8],
    count: int,
    cost: int,
    moved: int,
    is_asked: bool,
    buffers: Ptr[int],
    buffer_count: int,
) -> bool:
    """With `is_asked`, the GPU need only beat one thread, and one that cannot be used is left for
    the launch to report."""
    if count <= 0 or context.late_status != 0:
        return False
    saving = _waiting(context, buffers, buffer_count) - _LAUNCH - moved // _BYTES_EACH
    alone = float(count) * float(cost) / _OPS_EACH
    if float(saving) + alone > 0.0:
        there = float(max(count, _ENOUGH_THREADS)) * float(cost) / _OPS_EACH_ON_GPU
        gain = alone / float(1 if is_asked else threads.allowed()) - there
        saving += int(_LONGEST if gain > _LONGEST else -_LONGEST if gain < -_LONGEST else gain)
    start = static(_Start)
    if start.has_failed != 0 and not is_asked:
        return False
    if start.is_forced == 0:
        start.is_forced = 1 if libc.getenv(data(b"NEWEL_DEBUG_PARALLEL\0")) else -1
    if start.is_forced > 0:
        saving = int(_LONGEST)
    if saving <= 0 or is_asked:
        return saving > 0
    missing = _missing(context, buffers, buffer_count, saving)
    if missing < 0:
        return False
    start.credit = min(start.credit + saving, _START)
    if start.credit < _START:
        return False
    room = stack_array(int, 2)
    if cuda_driver.connect(program.module, code) != 0 or cuda_driver.find_room(room) != 0:
        start.has_failed = 1
        return False
    return missing + moved + _SPARE_BYTES <= room[0]


def _waiting(context: Context, buffers: Ptr[int], count: int) -> int:
    """How long the CPU would wait for the buffers that kernels have changed."""
    size = 0
    for index in range(count):
        copy = copy_of(context.heap, cast(Ptr[Ptr[U8]], buffers)[2 * index + 1])
        if copy and copy.is_newer != 0:
            size += copy.size
    return size // _BYTES_EACH


def _missing(context: Context, buffers: Ptr[int], count: int, saving: int) -> int:
    """The bytes that are still to be copied, or -1 if that has not been earned."""
    drop_unused(context.heap)
    size, least = 0, int(_LONGEST)
    for index in range(count):
        copy = copy_for(context.heap, buffers + 2 * index)
        if not copy:
            return -1
        if copy.is_there == 0:
            copy.credit = min(copy.credit + saving, int(_LONGEST))
            size, least = size + copy.size, min(least, copy.credit)
    # Most of them will have to come back.
    return size if least >= 2 * size // _BYTES_EACH else -1
