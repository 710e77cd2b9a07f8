"""The installed commands. They look at the platform before they import what may fail on another."""

import os
import signal
import sys
from importlib import import_module

from ..support.diagnostics import NewelError
from ..support.platforms import require_supported_platform


def newel() -> None:
    _start(".driver")


def newel_opt() -> None:
    _start(".opt")


def end_by_signals() -> None:
    """Ctrl-C and a closed pipe then end the process, in native code too, and with no traceback."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def require_current_folder() -> None:
    """Without one, xDSL's import hook makes other modules fail to load."""
    try:
        os.getcwd()
    except FileNotFoundError:
        raise NewelError("the current folder has been deleted") from None


def _start(module: str) -> None:
    try:
        require_supported_platform()
        require_current_folder()
    except NewelError as error:
        sys.exit(str(error))
    end_by_signals()
    import_module(module, __package__).main()
