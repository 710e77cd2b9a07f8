"""Processes in which a crash or an endless loop costs one task, and is reported."""

import gc
import multiprocessing
import signal
from multiprocessing.connection import wait
from typing import NamedTuple

_PROGRAMS_PER_PROCESS = 600
"""LLVM's JIT never gives all its memory back."""
_OBJECTS_PER_COLLECTION = 100_000

# Forked, so that a bug which a test has planted is in the workers too.
_PROCESSES = multiprocessing.get_context("fork")


class Death(NamedTuple):
    cause: str


def _serve(connection):
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    while task := connection.recv():
        seconds, function, arguments = task
        # The timer counts CPU time, so a busy machine changes no result. Its signal is fatal.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        connection.send(function(*arguments))


class Worker:
    def __init__(self, programs_per_task=1):
        self._process = None
        self._most_tasks = _PROGRAMS_PER_PROCESS // programs_per_task

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop()

    def _stop(self):
        if self._process:
            self._process.kill()
            self._process.join()
            self._connection.close()
        self._process = None

    def fileno(self):
        return self._connection.fileno()

    def start(self, seconds, function, *arguments):
        if not self._process:
            self._connection, theirs = _PROCESSES.Pipe()
            self._process = _PROCESSES.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
            self._tasks = 0
        self._tasks += 1
        self._connection.send((seconds, function, arguments))

    def result(self):
        """What the function gave, or a `Death`."""
        try:
            result = self._connection.recv()
        except EOFError:
            self._process.join()
            status = self._process.exitcode
            self._stop()
            if status == -signal.SIGPROF:
                return Death("ran out of time")
            return Death(
                f"died of {signal.Signals(-status).name}" if status < 0 else f"exited with {status}"
            )
        if self._tasks == self._most_tasks:
            self._stop()
        return result


def spread(workers, seconds, function, tasks):
    """Each task with its result, in the order that they finish."""
    idle, busy, waiting = list(workers), {}, list(reversed(tasks))
    while waiting or busy:
        while waiting and idle:
            worker = idle.pop()
            busy[worker] = waiting.pop()
            worker.start(seconds, function, *busy[worker])
        for worker in wait(list(busy)):
            idle.append(worker)
            yield busy.pop(worker), worker.result()
