"""Source text, spans and diagnostics."""

from time import time_ns

IMPORTED_AT = time_ns()
"""Of a file that has changed since, this process may run another version than the disk has."""
