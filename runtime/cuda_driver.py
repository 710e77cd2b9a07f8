"""NVIDIA's driver, which is looked for only when a program first needs it.

Each function here gives the driver's status, which is 0 for success. Each leaves the thread's
current context as it has found it, since the host may use CUDA too.
"""

from collections.abc import Callable
from typing import Annotated, cast

from ..support.devices import CUDA_LIBRARY
from . import libc
from .subset import (
    I32,
    U8,
    Inline,
    Ptr,
    Struct,
    address,
    atomic_add,
    compare_exchange,
    data,
    extern,
    null,
    outlined,
    stack_array,
    static,
)

NO_DRIVER = -1
NO_DEVICE = 100
_NOT_INITIALISED = 3

_FILE = f"{CUDA_LIBRARY}\0".encode()
_BIND_NOW = 2
_NAMES = (
    b"cuInit\0cuDeviceGet\0cuDevicePrimaryCtxRetain\0cuCtxPushCurrent_v2\0cuCtxPopCurrent_v2\0"
    b"cuModuleLoadData\0cuModuleGetFunction\0cuMemAlloc_v2\0cuMemFree_v2\0cuMemcpyHtoD_v2\0"
    b"cuMemcpyDtoH_v2\0cuLaunchKernel\0cuMemGetInfo_v2\0"
)

_Launch = Callable[[int, I32, I32, I32, I32, I32, I32, I32, object, Ptr[object], object], I32]


class Driver(Struct):
    """It starts with the functions of `_NAMES`."""

    initialise: Callable[[I32], I32]
    find_device: Callable[[Ptr[int], I32], I32]
    retain_context: Callable[[Ptr[int], I32], I32]
    push_context: Callable[[int], I32]
    pop_context: Callable[[Ptr[int]], I32]
    load_module: Callable[[Ptr[int], Ptr[U8]], I32]
    find_function: Callable[[Ptr[int], int, Ptr[U8]], I32]
    allocate: Callable[[Ptr[int], int], I32]
    free: Callable[[int], I32]
    upload: Callable[[int, object, int], I32]
    download: Callable[[object, int, int], I32]
    launch: _Launch
    find_room: Callable[[Ptr[int], Ptr[int]], I32]
    context: Annotated[Ptr[int], Inline()]
    lock: Annotated[Ptr[int], Inline()]
    """The process of the thread that is connecting, or 0."""


@extern
def dlopen(name: Ptr[U8], mode: I32) -> object: ...
@extern
def dlsym(library: object, name: Ptr[U8]) -> object: ...


@outlined
def _driver() -> Driver:
    return static(Driver)


def connect(module: Ptr[int], code: Ptr[U8]) -> int:
    """Start the first GPU, and load the code unless `module` has it."""
    cuda, process = _driver(), libc.getpid()
    while True:
        holder = compare_exchange(cuda.lock, 0, process)
        if holder == 0:
            break
        if holder != process:
            # `fork` has left that thread behind. The driver serves no such child anyway.
            return _NOT_INITIALISED
        libc.sched_yield()
    status = 0 if cuda.context[0] != 0 else _start(cuda)
    if status == 0 and module[0] == 0:
        status = _load(module, code)
    atomic_add(cuda.lock, -process)
    return status


def _start(cuda: Driver) -> int:
    library = dlopen(data(_FILE), _BIND_NOW)
    if address(library) == 0:
        return NO_DRIVER
    function, start = cast(Ptr[object], cuda), 0
    for index in range(len(_NAMES)):
        if _NAMES[index] == 0:
            function[0] = dlsym(library, data(_NAMES) + start)
            if address(function[0]) == 0:
                return NO_DRIVER
            function += 1
            start = index + 1
    device = stack_array(int, 1)
    device[0] = 0
    status = cuda.initialise(0)
    if status == 0:
        status = cuda.find_device(device, 0)
    return status if status != 0 else cuda.retain_context(cuda.context, device[0])


def _enter() -> int:
    return _driver().push_context(_driver().context[0])


def _leave(status: int) -> int:
    _driver().pop_context(stack_array(int, 1))
    return status


def _load(module: Ptr[int], code: Ptr[U8]) -> int:
    status = _enter()
    return status if status != 0 else _leave(_driver().load_module(module, code))


def find_room(room: Ptr[int]) -> int:
    """The bytes that are free, and all of them."""
    status = _enter()
    return status if status != 0 else _leave(_driver().find_room(room, room + 1))


def allocate(block: Ptr[int], size: int) -> int:
    status = _enter()
    return status if status != 0 else _leave(_driver().allocate(block, size))


def free(block: int) -> int:
    status = _enter()
    return status if status != 0 else _leave(_driver().free(block))


def upload(block: int, source: object, size: int) -> int:
    status = _enter()
    return status if status != 0 else _leave(_driver().upload(block, source, size))


def download(target: object, block: int, size: int) -> int:
    status = _enter()
    return status if status != 0 else _leave(_driver().download(target, block, size))


def run(module: int, name: Ptr[U8], groups: int, size: int, parameters: Ptr[object]) -> int:
    cuda, function = _driver(), stack_array(int, 1)
    status = _enter()
    if status != 0:
        return status
    status = cuda.find_function(function, module, name)
    if status == 0:
        status = cuda.launch(function[0], groups, 1, 1, size, 1, 1, 0, null(), parameters, null())
    return _leave(status)
