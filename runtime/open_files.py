"""A program's open file. It has one at a time, which a trap or Ctrl-C closes with its heap."""

from . import files
from .allocator import heap_at
from .subset import outlined


@outlined
def open_file(heap: int, path: bytes, mode: bytes) -> int:
    """As `files.open_file`."""
    descriptor = files.open_file(path, mode)
    heap_at(heap).file = descriptor + 1
    return descriptor


@outlined
def close_file(heap: int, descriptor: int) -> bool:
    heap_at(heap).file = 0
    return files.close_file(descriptor)
