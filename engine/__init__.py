"""Newel from Python: `load(path).score(12, 3)`. docs/python.md is the guide."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..support.diagnostics import NewelError, RefusedError, SourceError, Trap, UsageError
from ..support.platforms import require_supported_platform

if TYPE_CHECKING:
    from .builds import build
    from .compiler import check
    from .program import Program, call, compile_module, load, load_source, run
    from .proofs import CheckReport, prove
    from .records import Record, record
    from .runner import Outcome
    from .testing import run_tests

__all__ = [
    "CheckReport",
    "NewelError",
    "Outcome",
    "Program",
    "Record",
    "RefusedError",
    "SourceError",
    "Trap",
    "UsageError",
    "build",
    "call",
    "check",
    "compile_module",
    "load",
    "load_source",
    "prove",
    "record",
    "run",
    "run_tests",
]

_HOMES = {
    "build": "builds",
    "check": "compiler",
    "Outcome": "runner",
    "prove": "proofs",
    "CheckReport": "proofs",
    "Record": "records",
    "record": "records",
    "run_tests": "testing",
}


def __getattr__(name: str) -> Any:
    # A cached run must not pay for importing the compiler.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_supported_platform()
    return getattr(import_module(f".{_HOMES.get(name, 'program')}", __name__), name)
