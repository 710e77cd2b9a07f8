"""What is compiled, and what comes of it: plain data, which a cached run reads without xDSL."""

import ctypes
import os
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, NamedTuple

from ..support.devices import CUDA_LIBRARY
from ..support.diagnostics import UsageError
from ..support.shapes import Definitions, Shape
from ..support.source import read_bytes
from .files import note_inputs

Tier = Literal["interp", "dev", "release", "auto", "audit"]
TIERS: tuple[Tier, ...] = ("interp", "dev", "release", "auto", "audit")

Emit = Literal["exe", "obj", "so", "wasm", "asm", "llvm", "ptx", "qasm"]
EMITS: tuple[Emit, ...] = ("exe", "obj", "so", "wasm", "asm", "llvm", "ptx", "qasm")

Cpu = Literal["native", "baseline"]
CPUS: tuple[Cpu, ...] = ("native", "baseline")


Device = Literal["auto", "cpu", "cuda"]
DEVICES: tuple[Device, ...] = ("auto", "cpu", "cuda")


def require_choice(subject: str, given: str, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise UsageError(f"{subject} must be one of {', '.join(choices)}, not {given!r}")


def _main_file(folder: str) -> str:
    """A project's folder stands for its `src/main.EXTENSION`."""
    from .claims import LANGUAGES, entry_points_of

    stem = os.path.join(folder, "src", "main")
    paths = (f"{stem}.{it}" for it in sorted(entry_points_of(LANGUAGES)))
    return next(filter(os.path.isfile, paths), folder)


@cache
def _has_driver() -> bool:
    try:
        return bool(ctypes.CDLL(CUDA_LIBRARY))
    except OSError:
        return False


class Origin(NamedTuple):
    """A program as the user gave it."""

    name: str
    language: str
    """The file extension, without its dot."""
    data: bytes
    module: Any = None
    """The program as IR, if it never was text."""
    recursion_limit: int | None = None
    """How many calls may be active, in place of the language's own limit."""
    testing: bool = False
    """Whether the exports are to be the program's tests."""
    profile: str = ""
    """The text of the profile to build it on."""
    recording: bool = False
    """Whether it is to count what a profile holds."""
    cpu: Cpu = "native"
    triple: str = ""
    """The machine that it is built for, if that is another."""
    device: Device = "cpu"
    """Where its kernels are to run."""
    passes: str = ""
    """Further passes to try on it, as `-p` names them."""
    libraries: tuple[str, ...] = ()
    """The files that define the C functions which it calls, beside the C library."""
    is_reference: bool = False
    """Whether it is for the interpreter, and so without its language's optimisations."""

    @staticmethod
    def of_file(path: str | os.PathLike[str]) -> "Origin":
        name = os.fsdecode(path)
        if os.path.isdir(name):
            name = _main_file(name)
        note_inputs([name])
        try:
            return Origin(name, os.path.splitext(name)[1][1:], read_bytes(name))
        except OSError as error:
            raise UsageError(f"cannot read {name}: {error.strerror}") from None

    def limited_to(self, calls: int | None) -> "Origin":
        if calls is not None and not (type(calls) is int and 0 < calls < 2**63):
            raise UsageError(f"the recursion limit must be from 1 to 2**63 - 1, not {calls!r}")
        return self._replace(recursion_limit=calls)

    def on(self, device: Device) -> "Origin":
        """Where NVIDIA's driver is not installed, `auto` is the CPU, and costs nothing."""
        require_choice("the device", device, DEVICES)
        return self._replace(device="cpu" if device == "auto" and not _has_driver() else device)

    def linked_with(self, libraries: Iterable[str | os.PathLike[str]]) -> "Origin":
        if isinstance(libraries, str):
            raise UsageError("the libraries must be a list of files")
        paths = tuple(os.path.abspath(it) for it in libraries)
        for path in paths:
            if not os.path.isfile(path):
                raise UsageError(f"cannot link {path}: there is no such file")
        note_inputs(paths)
        return self._replace(libraries=paths)

    def guided_by(self, profile: str | os.PathLike[str] | None) -> "Origin":
        if profile is None:
            return self
        from .profiles import guided

        note_inputs([profile])
        return guided(self, os.fspath(profile))


class Selection(NamedTuple):
    """The exports that one unit holds."""

    name: str | None
    """A function's name, "" for the entry point, or `None` for all of them."""
    resume: bool = False
    shown: bool = False
    """Whether results are to be printed, rather than given to Python."""


class Signature(NamedTuple):
    """One export. Its types are written as in IR."""

    name: str
    """Empty for the entry point."""
    parameters: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    tagged: bool
    writes: bool
    may_run_long: bool
    symbol: str
    arguments: dict[str, Shape]
    """The parameters as a caller gives them, each made of some of the slots."""
    grouped_result: Shape | None
    shapes: Definitions
    shown_by: str | None
    is_helper: bool

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})"


class Unit(NamedTuple):
    signatures: list[Signature]
    functions: list[str]
    """The names of all that the program exports, selected or not."""
    refused: dict[str, str]
    """The error for each function that cannot be compiled."""
    warnings: list[str]
    printer: str
    plugins: dict[str, bytes]
    """The fingerprint of each language that had a part in it."""
    inputs: dict[str, bytes | None]
    """The digest of each further file of the program."""
    code: bytes = b""
    needs: tuple[str, ...] = ()
    sites: tuple[tuple[Any, ...], ...] = ()
    """If it records, each `Site` that it counts."""
    stretches: tuple[tuple[Any, ...], ...] = ()
    """In the `auto` tier, each `Stretch`."""
    pieces: tuple[bytes, ...] = ()
    """More objects, if the program was compiled in pieces."""
    places: dict[str, str] | None = None
    """Then, for each piece, the places that its traps' lines stand for, with NUL between them."""

    def as_data(self) -> tuple[Any, ...]:
        return [tuple(signature) for signature in self.signatures], *self[1:]

    @staticmethod
    def from_data(data: tuple[Any, ...]) -> "Unit":
        return Unit([Signature._make(signature) for signature in data[0]], *data[1:])
