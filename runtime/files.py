"""Files, by their descriptors."""

from os import O_APPEND, O_CLOEXEC, O_CREAT, O_RDONLY, O_TRUNC, O_WRONLY

from . import libc
from .subset import I32, U8, Ptr, data, extern, stack_array
from .text import find

NAME_ROOM = 4096


@extern
def open(path: Ptr[U8], flags: I32, permissions: I32) -> I32: ...
@extern
def close(descriptor: I32) -> I32: ...
@extern
def access(path: Ptr[U8], wanted: I32) -> I32: ...
@extern
def unlink(path: Ptr[U8]) -> I32: ...


def terminated(name: bytes, room: Ptr[U8]) -> Ptr[U8]:
    """As C wants it. One that C cannot take becomes the empty name, which nothing has."""
    size = len(name) if len(name) < NAME_ROOM and find(name, b"\0", 0) < 0 else 0
    libc.memcpy(room, data(name), size)
    room[size] = 0
    return room


def open_file(path: bytes, mode: bytes) -> int:
    """The mode is "r", "w" or "a". Gives a descriptor, or -1."""
    room, reads = stack_array(U8, NAME_ROOM), mode[0] == ord("r")
    flags = O_WRONLY | O_CREAT | (O_TRUNC if mode[0] == ord("w") else O_APPEND)
    descriptor = open(terminated(path, room), (O_RDONLY if reads else flags) | O_CLOEXEC, 0o666)
    # A folder can be opened, but not read.
    if descriptor >= 0 and reads and libc.read(descriptor, room, 0) < 0:
        close(descriptor)
        return -1
    return descriptor


def close_file(descriptor: int) -> bool:
    return close(descriptor) == 0


def file_exists(path: bytes) -> bool:
    return access(terminated(path, stack_array(U8, NAME_ROOM)), 0) == 0


def delete_file(path: bytes) -> bool:
    return unlink(terminated(path, stack_array(U8, NAME_ROOM))) == 0
