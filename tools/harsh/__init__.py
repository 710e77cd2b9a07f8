"""`newel run`, `check`, `test` and `build` on Harsh, and on the Rust that becomes it."""

import os
import sys
from pathlib import Path

from ...engine.files import Output, is_device, write_output, write_outputs
from ...engine.harsh import crates, generated, programs
from ...engine.harsh.cargo import Cargo
from ...engine.harsh.translations import Translator
from ...engine.units import Origin
from ...support.diagnostics import NewelError, UsageError, plural
from ..process import report
from ..toolchains import Inputs, Request, Toolchain

_TARGET_OPTIONS = {("src", "bin"): "--bin", ("examples",): "--example", ("tests",): "--test"}


def _execute(request: Request) -> int:
    path = Path(request.path)
    is_rust = path.suffix == ".rs" and not path.is_dir()
    if request.emit not in (None, "exe", "rust", "harsh"):
        raise UsageError(f"Harsh is built with `--emit exe` or `rust`, not `{request.emit}`")
    if request.map and (request.emit != "rust" or path.is_dir()):
        raise UsageError("`--map` goes with `--emit rust` on one file")
    if request.emit == "harsh" and (is_rust or path.is_dir()):
        return _convert(path, request.output)
    if is_rust:
        raise UsageError(f"{path} is Rust, which Newel only converts: `newel build --emit harsh`")
    if request.emit == "harsh":
        raise UsageError(f"{path} is Harsh already")
    if request.command == "explore":
        return _explore(path, request.output)
    if request.command == "prove":
        raise UsageError("Harsh has no checks for Newel to prove: rustc compiles it")
    if request.emit == "rust" and not path.is_dir():
        return _translate(path, request.output, request.map)
    return _drive(path, request)


def _explore(path: Path, output: str | None) -> int:
    from ...engine.harsh.exploring import explore
    from ..explore import write_page

    if path.is_dir():
        raise UsageError("`newel explore` shows one of a project's files, not its folder")
    return write_page(str(path), output, lambda: explore(path))


def _emit(output: str | None, data: bytes) -> None:
    if output:
        write_output(output, data)
    else:
        sys.stdout.buffer.write(data)


def _convert(path: Path, output: str | None) -> int:
    from ...engine.harsh.jobs import convert

    if path.is_dir():
        if not output:
            raise UsageError("a crate needs `-o FOLDER` for its Harsh")
        count, refusals = crates.convert_crate(path, Path(output))
        for refusal in refusals:
            report(refusal)
        kept = f"; {len(refusals)} stayed Rust" * bool(refusals)
        report(f"newel: note: converted {plural(count, 'file')}{kept}")
        return int(bool(refusals))
    text = convert(Origin.of_file(path))
    if isinstance(text, NewelError):
        raise text
    if output:
        generated.require_free(Path(output), text.encode())
    _emit(output, text.encode())
    return 0


def _translate(path: Path, output: str | None, map_name: str | None) -> int:
    is_file = bool(output) and not is_device(output)
    rust = crates.translate_file(path, has_banner=is_file)
    if output and is_file:
        generated.require_free(Path(output), rust.data, generated.is_generated_rust)
        map_name = map_name or f"{os.path.splitext(output)[0]}.map.json"
    source_map = rust.map(str(path), output or "-") if map_name else b""
    if map_name:
        if output and os.path.realpath(map_name) == os.path.realpath(output):
            raise UsageError(f"the output and its map would both be {output}")
        generated.require_free(Path(map_name), source_map, generated.is_source_map)
    named = (output, rust.data), (map_name, source_map)
    write_outputs([Output(name, data) for name, data in named if name])
    if not output:
        _emit(None, rust.data)
    return 0


def _drive(path: Path, request: Request) -> int:
    output = request.output
    if request.tier not in (None, "dev", "release"):
        raise UsageError(f"Harsh has the tiers `dev` and `release`, not `{request.tier}`")
    if request.emit == "exe" and not output and not programs.project_of(path):
        raise UsageError("a file outside a project needs `-o OUT` for its executable")
    folder = Path(output) if output and request.emit == "rust" else None
    with crates.exported(path, folder) as crate:
        if crate.is_project and crate.translated:
            total = plural(len(crate.generated), "file")
            report(f"newel: note: translated {crate.translated} of {total}")
        return 0 if request.emit == "rust" else _with_cargo(path, crate, request)


def _with_cargo(path: Path, crate: crates.Crate, request: Request) -> int:
    command, output = request.command, request.output
    cargo = Cargo(crate, _cargo_options(path, crate, request), report)
    if command == "check":
        return cargo.command("clippy" if request.lint else "check")
    if command == "test":
        return cargo.command("test", request.program_arguments)
    if status := cargo.command("build"):
        return status
    if command == "run":
        return cargo.run(request.program_arguments)
    if output:
        generated.write_executable(Path(output), cargo.executable().read_bytes())
    for built in () if output else cargo.executables.values():
        report(f"newel: note: built {os.path.relpath(built)}")
    return 0


def _cargo_options(path: Path, crate: crates.Crate, request: Request) -> list[str]:
    options = list(request.tool_option or ())
    if (request.tier or ("release" if request.command in ("run", "build") else "dev")) == "release":
        options.append("--release")
        # Both tiers must trap alike, unless the project says otherwise.
        if "overflow-checks" not in crate.manifest.get("profile", {}).get("release", {}):
            options += ["--config", "profile.release.overflow-checks=true"]
    if request.target is not None:
        options.append(f"--target={request.target}")
    if request.cpu == "native":
        options += ["--config", 'build.rustflags=["-Ctarget-cpu=native"]']
    if crate.is_project and not path.is_dir():
        *folders, name = Path(os.path.relpath(path, crate.home)).with_suffix("").parts
        if name == "main" and tuple(folders[:-1]) in _TARGET_OPTIONS:
            name = folders.pop()
        if option := _TARGET_OPTIONS.get(tuple(folders)):
            options.append(f"{option}={name}")
        elif (*folders, name) == ("src", "main") and request.command == "run":
            options.append(f"--bin={crate.main_program}")
    return options


def _inputs(name: str) -> Inputs:
    """Sources, manifests and included files. What a program writes beside them does not count."""
    path, translator = Path(name), Translator()
    root = programs.project_of(path)
    if root is None:
        files = {it.resolve() for it in programs.files_around(path, translator)}
        return Inputs([it.parent for it in files], files.__contains__)
    tree = dict(programs.walk(root))
    needs = (programs.needs_of(it, True, translator) for found in tree.values() for it in found)
    included = {file.resolve() for found in needs for file, _ in found}
    source, built = root.resolve() / "src", (programs.EXPORT, programs.WORK, "target")

    def matters(file: Path) -> bool:
        is_source = file.suffix in (".hrs", ".rs", ".toml") or file.is_relative_to(source)
        return is_source or file in included or (file.is_dir() and file.name not in built)

    return Inputs([*(it.resolve() for it in tree), *(it.parent for it in included)], matters)


HARSH = Toolchain(_execute, _inputs)
