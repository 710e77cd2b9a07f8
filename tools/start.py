"""The installed commands. They look at the platform before they import what may fail on another."""

import sys
from importlib import import_module

from ..support.diagnostics import NewelError
from ..support.platforms import require_supported_platform


def newel() -> None:
    _start(".driver")


def newel_opt() -> None:
    _start(".opt")


def _start(module: str) -> None:
    try:
        require_supported_platform()
    except NewelError as error:
        sys.exit(str(error))
    import_module(module, __package__).main()
