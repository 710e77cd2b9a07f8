"""The limit that Linux's control groups, and so a container, put on this process's memory."""

from . import files, libc
from .descriptors import read_some
from .files import NAME_ROOM
from .subset import U8, Ptr, Struct, data, stack_array, static, view
from .text import find

NO_LIMIT = 2**63 - 1


class _Found(Struct):
    limit: int


def container_limit() -> int:
    """In bytes. It is read once."""
    found = static(_Found)
    if found.limit == 0:
        found.limit = limit_under(b"/sys/fs/cgroup", b"/proc/self/cgroup")
    return found.limit


def limit_under(root: bytes, memberships: bytes) -> int:
    """Each version of control groups has its own names."""
    room = stack_array(U8, NAME_ROOM)
    groups = view(room, _read(memberships, room, NAME_ROOM))
    return min(
        _least(root, b"", _after(groups, b"0::"), b"/memory.max"),
        _least(root, b"/memory", _after(groups, b":memory:"), b"/memory.limit_in_bytes"),
    )


def _after(lines: bytes, marker: bytes) -> bytes:
    at = find(lines, marker, 0)
    if at < 0:
        return b""
    start = at + len(marker)
    return view(data(lines) + start, max(find(lines, b"\n", start) - start, 0))


def _least(root: bytes, hierarchy: bytes, group: bytes, name: bytes) -> int:
    """Of the group's limit and those of the groups above it. A container sees only some."""
    path, digits = stack_array(U8, 3 * NAME_ROOM), stack_array(U8, 32)
    least, top = NO_LIMIT, _put(path, _put(path, 0, root), hierarchy)
    for end in range(len(group) + 1):
        if end == len(group) or group[end] == ord("/"):
            size = _put(path, _put(path, top, view(data(group), end)), name)
            digits[_read(view(path, size), digits, 31)] = 0
            # A group without a limit says "max".
            if libc.atoll(digits) > 0:
                least = min(least, libc.atoll(digits))
    return least


def _put(path: Ptr[U8], at: int, part: bytes) -> int:
    libc.memcpy(path + at, data(part), len(part))
    return at + len(part)


def _read(path: bytes, room: Ptr[U8], size: int) -> int:
    descriptor = files.open_file(path, b"r")
    if descriptor < 0:
        return 0
    count = read_some(room, descriptor, size)
    files.close_file(descriptor)
    return count
