"""Runs cargo on a generated crate, and the programs that it builds."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from io import BufferedReader
from pathlib import Path
from threading import Thread
from typing import IO, Any, cast

from ...support.diagnostics import NewelError, UsageError
from .crates import Crate
from .manifest import MANIFEST
from .remap import Remapper, as_given
from .workspaces import building_in

_STDOUT, _STDERR = 1, 2
_CHUNK = 1 << 16
_CLOSED_PIPE = b"\nfailed printing to stdout: Broken pipe"
"""Rust ignores the signal, and panics with this instead."""
_INSTALL = "install Rust with rustup; `newel build --emit rust` translates without it"


class Cargo:
    def __init__(self, crate: Crate, options: Sequence[str], report: Callable[[str], None]) -> None:
        self._crate, self._options, self._report = crate, options, report
        self._remapper = Remapper(crate.generated, os.path.abspath(crate.folder))
        self._has_lost_reader = False
        self.executables: dict[str, Path] = {}
        """Those that the last command built, by name."""

    def command(self, name: str, arguments: Sequence[str] = ()) -> int:
        """Run `cargo NAME`, with its messages remapped. The status is 0 or 1."""
        for program in ("cargo", *["cargo-clippy"] * (name == "clippy")):
            if shutil.which(program) is None:
                help = (
                    _INSTALL if program == "cargo" else "add it with `rustup component add clippy`"
                )
                raise NewelError(f"`{program}` is not installed, or not on the PATH; {help}")
        crate, is_test = self._crate, name == "test"
        manifest = os.path.abspath(crate.folder / MANIFEST)
        words = ["cargo", name, "--message-format=json", "--manifest-path", manifest]
        # Quiet tests would show dots in place of their names.
        words += ["--quiet"] * (not is_test and not (crate.is_project and sys.stderr.isatty()))
        words += [*self._options, *["--"] * bool(arguments), *arguments]
        stderr = subprocess.PIPE if is_test else None
        with (
            nullcontext() if crate.is_project else building_in(crate.folder),
            self._running(words, cwd=crate.home, stdout=subprocess.PIPE, stderr=stderr) as process,
        ):
            assert process.stdout is not None
            self._read_messages(process.stdout, manifest)
            self._relay(process.stdout, _STDOUT)
        crate.bring_back_lock()
        return int(process.returncode != 0)

    def _read_messages(self, stream: IO[bytes], manifest: str) -> None:
        seen = {""}
        for line in stream:
            message = json.loads(line) if line.startswith(b'{"reason":') else {}
            is_ours = message.get("manifest_path") == manifest
            match message.get("reason"):
                case "build-finished":
                    return
                case "compiler-message":
                    said = message["message"]
                    text = self._remapper.rendered(said) if is_ours else as_given(said)
                    if text not in seen:
                        seen.add(text)
                        self._report(text)
                case "compiler-artifact" if is_ours and _is_program(message):
                    self.executables[message["target"]["name"]] = Path(message["executable"])
                case None:
                    _write(_STDOUT, line)
                case _:
                    pass

    def executable(self) -> Path:
        """The one that was asked for, of those just built."""
        default = self._crate.manifest.get("package", {}).get("default-run")
        if len(self.executables) == 1 or default in self.executables:
            return self.executables.get(default) or next(iter(self.executables.values()))
        if not self.executables:
            raise NewelError("this is a library: it has no `fn main$`")
        names = ", ".join(sorted(self.executables))
        raise UsageError(f"there are several programs ({names}); give the `.hrs` file of one")

    def run(self, arguments: Sequence[str]) -> int:
        """Run the program in the caller's folder, and give its status as a shell would."""
        with self._running([str(self.executable()), *arguments], stderr=subprocess.PIPE) as process:
            pass
        if self._has_lost_reader:
            return 128 + signal.SIGPIPE
        return process.returncode if process.returncode >= 0 else 128 - process.returncode

    @contextmanager
    def _running(self, words: list[str], **options: Any) -> Iterator["subprocess.Popen[Any]"]:
        """A signal to Newel goes on to the process, whose end is then Newel's too."""
        sys.stdout.flush()
        with subprocess.Popen(words, **options) as process:
            stops = [signal.SIGTERM, signal.SIGHUP, signal.SIGINT]
            old = [signal.signal(it, lambda number, _: _pass_on(number, process)) for it in stops]
            relay = Thread(target=self._relay, args=(process.stderr, _STDERR))
            relay.start()
            try:
                yield process
                process.wait()
                relay.join()
            finally:
                for stop, handler in zip(stops, old, strict=True):
                    signal.signal(stop, handler)

    def _relay(self, stream: IO[bytes] | None, descriptor: int) -> None:
        """Pass output on as it comes. Only the line of a panic is awaited whole."""
        pending = b""
        while stream and (chunk := cast(BufferedReader, stream).read1(_CHUNK)):
            self._has_lost_reader |= _CLOSED_PIPE in pending + chunk
            if self._has_lost_reader:
                continue
            lines, newline, rest = (pending + chunk).rpartition(b"\n")
            pending = rest if rest.startswith(b"thread '") and len(rest) < _CHUNK else b""
            _write(descriptor, self._remapper.panics(lines + newline + rest[len(pending) :]))
        _write(descriptor, b"" if self._has_lost_reader else pending)


def _is_program(artifact: Any) -> bool:
    """A program's tests are an executable too, and have its name."""
    return bool(artifact["executable"]) and not artifact["profile"]["test"]


def _pass_on(number: int, process: "subprocess.Popen[Any]") -> None:
    with suppress(OSError):
        if number == signal.SIGINT and os.tcgetpgrp(0) == os.getpgrp():
            return  # The terminal has sent Ctrl-C to the process too.
    process.send_signal(number)


def _write(descriptor: int, data: bytes) -> None:
    with suppress(OSError), open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)
