"""What a thread must give back if `interrupts` takes it out of a program's code.

Only Python sets up exits. Without one, all of this does nothing.
"""

from collections.abc import Callable

from .subset import Ptr, Struct, address, atomic_load, null, outlined, static

Task = Callable[[object], None]


class Exit(Struct):
    """The way out for one thread that works for a call which can be stopped."""

    place: Ptr[int]
    """A `jmp_buf`."""
    cleanups: object
    """The innermost."""
    guarded: Callable[[Task, object], None]
    """Runs a task with an exit of its own."""
    is_stopping: Ptr[int]


class Cleanup(Struct):
    exit: Exit
    outer: object
    task: Task
    argument: object


class Exits(Struct):
    own: Callable[[], Exit]


@outlined
def exits() -> Exits:
    return static(Exits)


def own_exit() -> Exit:
    """This thread's, or null."""
    own = exits().own
    return own() if address(own) != 0 else null()


def is_stopped() -> bool:
    """Whether this thread is to leave as soon as it is back in the program's code."""
    way_out = own_exit()
    return address(way_out) != 0 and atomic_load(way_out.is_stopping) != 0


def run_for(caller: Exit, task: Task, argument: object) -> None:
    """Work for another thread. The task is cut short if that thread's call is stopped."""
    if caller:
        caller.guarded(task, argument)
    else:
        task(argument)


def push(cleanup: Cleanup, task: Task, argument: object) -> None:
    """The task is done once: by `pop`, or when the call is stopped."""
    cleanup.exit, cleanup.task, cleanup.argument = own_exit(), task, argument
    if cleanup.exit:
        cleanup.outer, cleanup.exit.cleanups = cleanup.exit.cleanups, cleanup


def pop(cleanup: Cleanup) -> None:
    if cleanup.exit:
        cleanup.exit.cleanups = cleanup.outer
    cleanup.task(cleanup.argument)
