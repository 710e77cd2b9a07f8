"""What one call of a program holds of circuits, and what can go wrong with them.

A function that a program calls takes the address of the heap, and gives a negative number for a
problem. Everything lies on that heap, so a trap frees it.
"""

from collections.abc import Callable
from ctypes import sizeof
from typing import Annotated, cast

from .. import libc
from ..allocator import Heap, heap_at
from ..buffer import Buffer, close, write
from ..subset import (
    U8,
    WORD,
    Inline,
    Ptr,
    Struct,
    address,
    data,
    inline,
    null,
    stack,
    view,
)
from ..values import write_int
from .gates import MOST_QUBITS
from .words import Words, extend, give_back, zeroed

NO_MEMORY = -1
ALREADY_RUN = -2
ALREADY_MEASURED = -3
OVERLAP = -4
OUT_OF_RANGE = -5
UNEQUAL_WIDTHS = -6
BAD_ANGLE = -7
MISPLACED = -8
TOO_MANY_QUBITS = -9
STATE_TOO_LARGE = -10
BAD_SHOTS = -11
NOT_RUN = -12
TOO_MANY_CASES = -13
SUBCOMPILER_FAILED = -14
BAD_ANSWER = -15
NOT_WRITTEN = -16

MESSAGE_ROOM = 160
STATE_TOO_LARGE_MESSAGE = b"there is not enough memory to simulate "


class Group(Struct):
    """Qubits that have met, and their record."""

    gates: Annotated[Words, Inline()]
    qubits: int
    measured: int
    registers: int
    """The number of the first of a chain."""
    held: int
    """How many of them have not been dropped, and how many measurements await a run."""
    order: int


class Register(Struct):
    generation: int
    group: Group
    width: int
    first: int
    places: Annotated[Ptr[U8], Inline(MOST_QUBITS // WORD + 1)]
    """For each of its qubits, how far that is in the group from `first`."""
    next: int
    is_held: int


class Lab(Struct):
    heap: Heap
    registers: Annotated[Words, Inline()]
    """They are numbered from 1."""
    unused: int
    """The number of the first of a chain of registers."""
    tests: Annotated[Words, Inline()]
    order: int
    draws: Annotated[Words, Inline()]
    """How many numbers each stream has given."""
    exported: int
    run: object
    close_run: Callable[[object], None]
    steered: Group
    """The running group, while the program fills one of its holes."""
    found: int
    allowed: int
    """Two numbers for the message of the last problem."""


GROUP_WORDS = sizeof(Group.layout()) // WORD
REGISTER_WORDS = sizeof(Register.layout()) // WORD
LAST_GENERATION = (1 << 24) - 1
_LAB_WORDS = sizeof(Lab.layout()) // WORD


def lab_of(heap_address: int) -> Lab:
    """Null if there is no memory for it."""
    heap = heap_at(heap_address)
    lab = cast(Lab, heap.lab)
    if not lab:
        lab = cast(Lab, zeroed(heap, _LAB_WORDS))
        if lab:
            lab.heap, heap.lab, heap.close_lab = heap, lab, _close
    return lab


def draws_of(lab: Lab, stream: int) -> Ptr[int]:
    """All processes draw from the streams of the first. Null if there is no memory."""
    keeper = cast(Heap, lab.heap.first) if address(lab.heap.first) != 0 else lab.heap
    home = lab_of(address(keeper))
    if not home:
        return null()
    # Each process's heap lies at this address during its turn.
    home.heap = lab.heap
    if not extend(keeper, home.draws, max(stream + 1 - home.draws.count, 0)):
        return null()
    return home.draws.start + stream


def recover(heap: Heap) -> None:
    """After a trap in one of several processes that share this heap, as interpreted ones do."""
    lab = cast(Lab, heap.lab)
    end_run(lab)
    lab.tests.count = 0


@inline
def register_at(lab: Lab, number: int) -> Register:
    return cast(Register, lab.registers.start + (number - 1) * REGISTER_WORDS)


def release_registers(lab: Lab, group: Group, last: int) -> None:
    """Those that the group's chain has ahead of `last`. Their handles no longer find them."""
    while group.registers != last:
        number = group.registers
        register = register_at(lab, number)
        group.registers = register.next
        group.held -= register.is_held
        register.group = null()
        register.generation += 1
        if register.generation < LAST_GENERATION:
            register.next, lab.unused = lab.unused, number


def free_group(lab: Lab, group: Group) -> None:
    release_registers(lab, group, 0)
    give_back(lab.heap, group.gates.start)
    give_back(lab.heap, group)


def end_run(lab: Lab) -> None:
    if cast(Ptr[int], lab.run):
        lab.close_run(lab)
    lab.run, lab.steered = null(), null()


def _close(holder: object) -> None:
    heap = cast(Heap, holder)
    lab = cast(Lab, heap.lab)
    end_run(lab)
    for index in range(lab.registers.count // REGISTER_WORDS):
        if register_at(lab, index + 1).group:
            free_group(lab, register_at(lab, index + 1).group)
    give_back(heap, lab.registers.start)
    give_back(heap, lab.tests.start)
    give_back(heap, lab.draws.start)
    give_back(heap, lab)
    heap.lab = null()


def beyond(lab: Lab, problem: int, found: int, allowed: int) -> int:
    lab.found, lab.allowed = found, allowed
    return problem


def describe(out: Ptr[U8], heap: int, problem: int) -> int:
    """Write a problem's message, and give its size."""
    lab, text, wording = lab_of(heap), stack(Buffer), _wording(problem)
    holes = 0
    for index in range(len(wording)):
        if wording[index] == ord("#") and lab:
            write_int(text, lab.found if holes == 0 else lab.allowed)
            holes += 1
        else:
            write(text, view(data(wording) + index, 1))
    size = min(text.size, MESSAGE_ROOM)
    libc.memcpy(out, text.start, size)
    close(text)
    return size


def _wording(problem: int) -> bytes:
    if problem == ALREADY_RUN:
        return b"these qubits belong to a circuit that has already run"
    if problem == ALREADY_MEASURED:
        return b"this qubit has already been measured"
    if problem == OVERLAP:
        return b"the operands of a quantum instruction overlap each other, or a qubit under test"
    if problem == OUT_OF_RANGE:
        return b"qubit # is out of range for # qubits"
    if problem == UNEQUAL_WIDTHS:
        return b"one operand has # qubits, and the other #"
    if problem == BAD_ANGLE:
        return b"an angle must be finite"
    if problem == MISPLACED:
        return b"qubits cannot be measured under a quantum test, nor by code that an outcome steers"
    if problem == TOO_MANY_QUBITS:
        return b"the circuit needs # qubits, but at most # are allowed"
    if problem == STATE_TOO_LARGE:
        return STATE_TOO_LARGE_MESSAGE + b"# qubits"
    if problem == BAD_SHOTS:
        return b"the number of shots must be from 1 to 2^40"
    if problem == NOT_RUN:
        return b"this outcome is not one of the circuit that is run"
    if problem == TOO_MANY_CASES:
        return b"OpenQASM would need more than # cases for the code that these outcomes steer"
    if problem == SUBCOMPILER_FAILED:
        return b"the device's sub-compiler could not be started, or has failed"
    if problem == BAD_ANSWER:
        return b"the device's sub-compiler did not give # shots of # outcomes in range"
    if problem == NOT_WRITTEN:
        return b"the circuit could not be written out"
    return b"out of memory"
