"""Whether native code leaves memory behind in this process."""

import ctypes
from itertools import pairwise
from pathlib import Path


class _Counts(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def _memory_in_use():
    """The bytes that `malloc` has given out, and the number of mappings."""
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = _Counts
    counts = mallinfo2().counts
    return counts[4] + counts[7], Path("/proc/self/maps").read_text().count("\n")


def assert_no_leak(work):
    """A leak would add to every round. Python and the C library grow now and then."""
    sizes, mappings = zip(*((work(), _memory_in_use())[1] for _ in range(4)), strict=True)
    assert min(new - old for old, new in pairwise(sizes)) < 4000
    assert min(new - old for old, new in pairwise(mappings)) <= 0
