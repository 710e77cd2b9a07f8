"""What a language gives the engine, and what the engine offers in return."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.utils.target import Target

from ..support.diagnostics import Diagnostic, SourceError, Trap
from ..support.source import Source

ENTRY_POINT = ""
"""Stands for the program's entry point where functions go by name."""


C_LIBRARY = "(library)"
"""Stands for the exports that the language's `CLibrary` calls."""


class CLibrary(NamedTuple):
    """A C interface that is the same for every program, in place of one for each function."""

    functions: Sequence[Callable[..., object]]
    """Of a run-time module. It calls each export's entry as an `extern` of the export's name."""
    declarations: str
    """Their part of the header."""


class Wanted(NamedTuple):
    """The exports that will be used. A language may leave out the others, to save time."""

    name: str | None = None
    """A function's, `ENTRY_POINT`, or `None` for all."""
    shown: bool | None = False
    """Whether results will be printed, rather than read. `None` asks for both."""
    as_written: bool = False
    """Whether the user runs the passes. Otherwise a front end may run those that find errors."""


class Services(Protocol):
    wanted: Wanted

    def cached(self, key: str, make: Callable[[], bytes]) -> bytes:
        """What `make` gives, kept between runs. `key` must hold all that it depends on."""
        ...

    def evaluate(self, module: ModuleOp) -> int | float | bool | None:
        """Call the one export of a module in the language's dialect. May raise `Trap`."""
        ...

    def output(self, module: ModuleOp) -> str:
        """As `evaluate`, but gives what the export writes."""
        ...

    def context(self) -> Context:
        """A context in which every dialect can be parsed."""
        ...


class Translation(NamedTuple):
    module: ModuleOp
    """Its `host.export` ops say what can be run."""
    remarks: Sequence[Diagnostic] = ()
    """Warnings, which every command shows, and notes and errors, which `newel check` shows."""
    refused: Mapping[str, Diagnostic | Trap] = {}
    """The error to give for each function that is valid, but that cannot be compiled."""
    advice: Sequence[Diagnostic] = ()
    """Warnings that only `newel check` shows, so that a run's stderr is the program's own."""
    unwanted: Sequence[str] = ()
    """The functions that have no export only because none was wanted."""
    inputs: Mapping[str, bytes | None] = {}
    """The other files that the program is made of, by path, with `None` for one that was looked for
    in vain. A change to one compiles it again."""


def decoded(name: str, data: bytes) -> Source:
    valid = Source(name, "")
    try:
        # UTF-16 without its mark would decode, to text that is half NULs.
        if 0 not in data[:2]:
            return Source(name, data.decode())
    except UnicodeDecodeError as error:
        valid = Source(name, data[: error.start].decode())
    where = valid.place(len(valid.text))
    raise SourceError("this is not UTF-8 text", where, help="save the file as UTF-8")


class Language(NamedTuple):
    """The object that an entry point of the group `newel.languages` names.

    The entry's own name is the file extension, without its dot.
    """

    translate: Callable[[Source, Services], Translation]
    """Raises `SourceError` for a program that is not valid."""
    dialects: Sequence[Dialect] = ()
    lowering: Sequence[type[ModulePass]] = ()
    """The passes that take these dialects to the core, in order."""
    c_prefix: str = "newel_"
    """What the name of an exported C function begins with."""
    translate_tests: Callable[[Source, Services], Translation] | None = None
    """Exports each test, in order, as a function of no arguments. A trap is why it fails."""
    typed_c: bool = True
    """Whether C also gets each function with typed parameters, beside the one over slots."""
    passes: Sequence[type[ModulePass]] = ()
    """Further passes, which only `-p` runs."""
    targets: Sequence[type[Target]] = ()
    """Forms of output for `newel-opt -t`."""
    c_library: Callable[[], CLibrary] | None = None
    """What `--emit obj` and `so` offer, unless they are asked for some functions."""
    optimisations: Sequence[type[ModulePass]] = ()
    """Run ahead of the lowering in every tier but `interp`, which therefore tests them."""


class Step(NamedTuple):
    """A pass, and the pass beside whose first run it goes, in each tier that has that one."""

    kind: type[ModulePass]
    before: str = ""
    after: str = ""


class Plugin(NamedTuple):
    """What an entry point of the group `newel.plugins` names: parts that need no language."""

    dialects: Sequence[Dialect] = ()
    lowering: Sequence[type[ModulePass]] = ()
    """The passes that take these dialects to the core, in any module that uses one."""
    passes: Sequence[type[ModulePass]] = ()
    """Further passes, for `-p`."""
    pipeline: Sequence[Step] = ()
    """The passes that it adds to the compilation of every program."""
    targets: Sequence[type[Target]] = ()
    """Forms of output for `newel-opt -t`."""
