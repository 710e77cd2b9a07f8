"""How a command starts and ends."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from ..support.diagnostics import NewelError


def run_command(command: Callable[[], int]) -> NoReturn:
    # Native code never returns to Python's handlers, so Ctrl-C and a closed pipe end the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.disable()
    try:
        status = command()
    except NewelError as error:
        print(error, file=sys.stderr)
        status = error.exit_status
    try:
        sys.stdout.flush()
    except OSError as error:
        print(NewelError(f"cannot write the output: {error.strerror}"), file=sys.stderr)
        status = 1
    sys.stderr.flush()
    # Python's own exit would take a tenth of a cold run to free what the compiler has made.
    os._exit(status & 0xFF)
