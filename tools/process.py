"""How a command starts and ends."""

import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ..engine.files import guarding_inputs
from ..support.diagnostics import NewelError
from .start import end_by_signals, require_current_folder


def report(message: object) -> None:
    """Tell the user. If stderr fails there is nobody to tell, and the exit status must do."""
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def run_command(command: Callable[[], int]) -> NoReturn:
    end_by_signals()
    # A closed stream gets a read-only descriptor, so that no other file gets its number.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDONLY), mode))
    # As a program's own output is, whatever the locale. A file's name keeps its bytes.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    gc.disable()
    # Python's own exit would take a tenth of a cold run to free what the compiler has made.
    os._exit(status_of(command) & 0xFF)


def status_of(command: Callable[[], int]) -> int:
    """Run a command, report its failure, and give its exit status."""
    try:
        try:
            require_current_folder()
            with guarding_inputs():
                return command()
        finally:
            sys.stdout.flush()
    except SystemExit as request:
        # This is how argparse ends, after `--help`.
        if isinstance(request.code, str):
            raise
        return request.code or 0
    except NewelError as error:
        report(error)
        return error.exit_status
    except OSError as error:
        subject = f"cannot use {error.filename}" if error.filename else "input or output failed"
        report(NewelError(f"{subject}: {error.strerror or error}"))
        return 1
