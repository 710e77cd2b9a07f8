"""A pool of threads, which help one caller at a time with the parts of a job.

The caller works too, and never waits for a helper that has not begun. So a job gets done even if
no thread can be started, or if `fork` has left them all behind.
"""

from collections.abc import Callable
from typing import Annotated, cast

from . import libc
from .cleanups import Cleanup, Exit, own_exit, pop, push, run_for
from .clock import monotonic_nanoseconds
from .context import MAX_TRAP_VALUES, Context
from .subset import (
    U8,
    WORD,
    Inline,
    Ptr,
    Struct,
    atomic_add,
    atomic_load,
    compare_exchange,
    count_ones,
    data,
    null,
    outlined,
    stack,
    stack_array,
    static,
)

MAX_THREADS = 256
THREADS_VARIABLE = "NEWEL_THREADS"

_VARIABLE = f"{THREADS_VARIABLE}\0".encode()
_STACK_SIZE = 1 << 24
_AFFINITY_WORDS = 128
"""Linux refuses a mask with fewer bits than the machine has CPUs, which can be 8,192."""
_PATIENCE = 300_000
"""The nanoseconds for which a helper looks for another job, before it sleeps."""

Part = Callable[[Context, object, int, int], int]
"""Takes a job's arguments, and the first and the end of some numbers. It works through those, and
gives the end, or a number at or before the first that fails. A trap stays in the context."""


class Job(Struct):
    part: Part
    arguments: object
    context: Context
    """Where the trap of the lowest number goes."""
    step: int
    next: Annotated[Ptr[int], Inline()]
    end: Annotated[Ptr[int], Inline()]
    """A failure brings it forward."""
    lock: Annotated[Ptr[int], Inline()]


class _Pool(Struct):
    caller: Annotated[Ptr[int], Inline()]
    """The process of the thread that has the pool, or 0."""
    process: int
    """The process that the helpers belong to."""
    cpus: int
    helpers: int
    threads: Annotated[Ptr[int], Inline(MAX_THREADS)]
    job: Job
    exit: Exit
    """The caller's."""
    offered: int
    seats: Annotated[Ptr[int], Inline()]
    """How many more helpers may join the job. If it is negative they are to end."""
    finished: Annotated[Ptr[int], Inline()]
    sleepers: Annotated[Ptr[int], Inline()]
    alarm: Annotated[Ptr[int], Inline(libc.SEMAPHORE_WORDS)]


@outlined
def _pool() -> _Pool:
    return static(_Pool)


def allowed() -> int:
    """How many threads may work on one job."""
    stated = libc.getenv(data(_VARIABLE))
    if stated and libc.atoll(stated) > 0:
        return min(libc.atoll(stated), MAX_THREADS)
    pool = _pool()
    if pool.cpus == 0:
        mask = stack_array(int, _AFFINITY_WORDS)
        count = 0
        if libc.sched_getaffinity(0, _AFFINITY_WORDS * WORD, mask) == 0:
            for index in range(_AFFINITY_WORDS):
                count += count_ones(mask[index])
        pool.cpus = max(min(count, MAX_THREADS), 1)
    return pool.cpus


def share(job: Job, threads: int) -> int:
    """Do a job with up to so many threads. Gives its end."""
    pool = _pool()
    process = libc.getpid()
    caller = atomic_load(pool.caller)
    if caller == process or compare_exchange(pool.caller, caller, process) != caller:
        _work(job)
        return job.end[0]
    if pool.process != process:
        pool.process = process
        pool.helpers = 0
        pool.seats[0] = 0
        pool.finished[0] = 0
        pool.sleepers[0] = 0
        libc.sem_init(pool.alarm, 0, 0)
    while pool.helpers < threads - 1 and _start_helper(pool):
        pool.helpers += 1

    pool.job, pool.exit, pool.offered = job, own_exit(), threads - 1
    atomic_add(pool.seats, threads - 1)
    for _ in range(min(atomic_load(pool.sleepers), threads - 1)):
        atomic_add(pool.sleepers, -1)
        libc.sem_post(pool.alarm)
    ending = stack(Cleanup)
    push(ending, _end_job, pool)
    _work(job)
    pop(ending)
    return job.end[0]


def _end_job(given: object) -> None:
    pool = cast(_Pool, given)
    empty = atomic_load(pool.seats)
    while compare_exchange(pool.seats, empty, 0) != empty:
        empty = atomic_load(pool.seats)
    joined = pool.offered - empty
    while atomic_load(pool.finished) != joined:
        libc.sched_yield()
    atomic_add(pool.finished, -joined)
    atomic_add(pool.caller, -pool.process)


def dismiss() -> None:
    """At the end of an executable, so that it leaves nothing behind."""
    pool = _pool()
    atomic_add(pool.seats, -1)
    for _ in range(pool.helpers):
        libc.sem_post(pool.alarm)
    for index in range(pool.helpers):
        libc.pthread_join(pool.threads[index], null())


def _start_helper(pool: _Pool) -> bool:
    attributes = stack_array(int, libc.THREAD_ATTRIBUTE_WORDS)
    libc.pthread_attr_init(attributes)
    libc.pthread_attr_setstacksize(attributes, _STACK_SIZE)
    started = libc.pthread_create(pool.threads + pool.helpers, attributes, _help, pool) == 0
    libc.pthread_attr_destroy(attributes)
    return started


def _help(pool: _Pool) -> object:
    idle_since = monotonic_nanoseconds()
    while True:
        seats = atomic_load(pool.seats)
        if seats < 0:
            return null()
        if seats > 0:
            if compare_exchange(pool.seats, seats, seats - 1) == seats:
                run_for(pool.exit, _work, pool.job)
                atomic_add(pool.finished, 1)
                idle_since = monotonic_nanoseconds()
        elif monotonic_nanoseconds() - idle_since < _PATIENCE:
            libc.sched_yield()
        else:
            atomic_add(pool.sleepers, 1)
            # A job that has come meanwhile has found nobody to wake.
            while atomic_load(pool.seats) == 0 and libc.sem_wait(pool.alarm) != 0:
                pass
            idle_since = monotonic_nanoseconds()


def _work(given: object) -> None:
    job, context = cast(Job, given), stack(Context)
    while True:
        first = atomic_add(job.next, job.step)
        end = min(first + job.step, atomic_load(job.end))
        if first >= end:
            return
        part = job.part
        reached = part(context, job.arguments, first, end)
        if reached != end:
            _fail(job, context, reached)
            return


def _fail(job: Job, context: Context, reached: int) -> None:
    while compare_exchange(job.lock, 0, 1) != 0:
        libc.sched_yield()
    end = atomic_load(job.end)
    if reached < end:
        atomic_add(job.end, reached - end)
        if job.context:
            job.context.trap_site = context.trap_site
            values = cast(Ptr[U8], job.context.trap_values)
            libc.memcpy(values, cast(Ptr[U8], context.trap_values), MAX_TRAP_VALUES * WORD)
    atomic_add(job.lock, -1)
