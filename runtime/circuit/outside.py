"""Circuits that leave the program: for a file, or for a sub-compiler in another process."""

from typing import cast

from .. import libc
from ..buffer import Buffer, attach, close, write
from ..descriptors import was_interrupted
from ..subset import I32, U8, WORD, Ptr, data, extern, null, stack, stack_array, view
from ..values import write_int
from . import qasm, shots
from .lab import (
    BAD_ANSWER,
    NO_MEMORY,
    NOT_RUN,
    NOT_WRITTEN,
    SUBCOMPILER_FAILED,
    Lab,
    beyond,
    lab_of,
)
from .runs import DESCRIBED, Run, level_at, run_of
from .words import give_back, zeroed

SEPARATOR = b"\0"
"""It follows each program in a file."""

_ACTION_WORDS = 16
"""Room for a `posix_spawn_file_actions_t` on any platform."""
_STDIN = 0
_END_OF_FILE = -1


@extern
def tmpfile() -> Ptr[U8]: ...
@extern
def fileno(file: Ptr[U8]) -> I32: ...
@extern
def rewind(file: Ptr[U8]) -> None: ...
@extern
def fgetc(file: Ptr[U8]) -> I32: ...
@extern
def fclose(file: Ptr[U8]) -> I32: ...
@extern
def lseek(descriptor: I32, offset: int, whence: I32) -> int: ...
@extern
def dlsym(library: object, name: Ptr[U8]) -> Ptr[object]: ...
@extern
def posix_spawn_file_actions_init(actions: Ptr[int]) -> I32: ...
@extern
def posix_spawn_file_actions_adddup2(actions: Ptr[int], old: I32, new: I32) -> I32: ...
@extern
def posix_spawn_file_actions_destroy(actions: Ptr[int]) -> I32: ...
@extern
def posix_spawn(
    process: Ptr[I32],
    path: Ptr[U8],
    actions: Ptr[int],
    attributes: object,
    arguments: Ptr[Ptr[U8]],
    environment: object,
) -> I32: ...
@extern
def waitpid(process: I32, status: Ptr[I32], options: I32) -> I32: ...


def hand_over(heap: int, command: bytes) -> int:
    """Each word of the command is followed by a zero byte."""
    lab = lab_of(heap)
    run = run_of(lab)
    if not run:
        return NOT_RUN
    give_back(lab.heap, run.command)
    run.command = cast(Ptr[U8], zeroed(lab.heap, len(command) // WORD + 1))
    if not run.command:
        return NO_MEMORY
    libc.memcpy(run.command, data(command), len(command))
    run.command_size = len(command)
    return 0


def advance(heap: int, export: int) -> int:
    """As `shots.advance`. Unless `export` is negative, each circuit goes to that descriptor."""
    lab = lab_of(heap)
    run = run_of(lab)
    if run and run.stage < DESCRIBED and (run.command or export >= 0):
        status = qasm.describe(lab, run)
        if status == 0 and export >= 0:
            status = _write(lab, run, export, SEPARATOR)
        # An export asks no device to do any work.
        if status == 0 and export < 0 and run.measurements > 0:
            status = _ask(lab, run)
        if status != 0:
            return status
        lab.exported += 1
    return shots.advance(heap)


def _write(lab: Lab, run: Run, descriptor: int, ending: bytes) -> int:
    out = stack(Buffer)
    attach(out, descriptor)
    qasm.write_program(out, lab, run)
    write(out, ending)
    return 0 if close(out) else NOT_WRITTEN


def _ask(lab: Lab, run: Run) -> int:
    """Through files, which unlike pipes can neither fill up nor break."""
    question, answer = tmpfile(), tmpfile()
    status = _write(lab, run, fileno(question), b"") if question and answer else NOT_WRITTEN
    if status == 0:
        lseek(fileno(question), 0, 0)
        status = _call(lab, run, fileno(question), fileno(answer))
    if status == 0:
        rewind(answer)
        status = _read_answers(lab, run, answer)
    if question:
        fclose(question)
    if answer:
        fclose(answer)
    return status


def _call(lab: Lab, run: Run, question: int, answer: int) -> int:
    words = stack(Buffer)
    write(words, view(run.command, run.command_size))
    write_int(words, run.shots)
    write(words, b"\0")
    write_int(words, run.seed & 2**63 - 1)
    write(words, b"\0")
    arguments = cast(Ptr[Ptr[U8]], zeroed(lab.heap, words.size + 1))
    status = NO_MEMORY
    if arguments and words.lost == 0:
        count, offset = 0, 0
        while offset < words.size:
            arguments[count] = words.start + offset
            count, offset = count + 1, offset + libc.strlen(words.start + offset) + 1
        status = 0 if _succeeds(arguments, question, answer) else SUBCOMPILER_FAILED
    give_back(lab.heap, arguments)
    close(words)
    return status


def _succeeds(arguments: Ptr[Ptr[U8]], question: int, answer: int) -> bool:
    actions = stack_array(int, _ACTION_WORDS)
    process, status = stack_array(I32, 1), stack_array(I32, 1)
    posix_spawn_file_actions_init(actions)
    posix_spawn_file_actions_adddup2(actions, question, _STDIN)
    posix_spawn_file_actions_adddup2(actions, answer, libc.STDOUT)
    # The subset cannot name a variable of C's. A static executable finds none, and passes none.
    variable = dlsym(null(), data(b"environ\0"))
    environment = variable[0] if variable else null()
    failure = posix_spawn(process, arguments[0], actions, null(), arguments, environment)
    posix_spawn_file_actions_destroy(actions)
    if failure != 0:
        return False
    while waitpid(process[0], status, 0) < 0:
        if not was_interrupted():
            return False
    return status[0] == 0


def _read_answers(lab: Lab, run: Run, file: Ptr[U8]) -> int:
    run.answers = zeroed(lab.heap, run.shots * run.measurements)
    if not run.answers:
        return NO_MEMORY
    registers = 0
    for index in range(run.measurements):
        registers += int(level_at(run, index).width > 0)
    for shot in range(run.shots):
        left = registers
        for index in range(run.measurements):
            width = level_at(run, index).width
            if width > 0:
                left -= 1
                outcome = _read_number(file, ord(" ") if left > 0 else ord("\n"))
                if outcome >> width != 0:
                    return beyond(lab, BAD_ANSWER, run.shots, registers)
                run.answers[shot * run.measurements + index] = outcome
    if registers > 0 and fgetc(file) != _END_OF_FILE:
        return beyond(lab, BAD_ANSWER, run.shots, registers)
    return 0


def _read_number(file: Ptr[U8], ending: int) -> int:
    """Negative if there is none, or if something else follows it."""
    number, character = -1, fgetc(file)
    while character >= ord("0") and character <= ord("9") and number < 2**59:
        number = max(number, 0) * 10 + character - ord("0")
        character = fgetc(file)
    return number if character == ending else -1
