"""The devices of a project, from its `hat.toml`."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...dialects.hhat.devices import BUILT_IN, Device, Devices
from ...dialects.hhat.types import kind_of_name
from ...support.diagnostics import Errors, SourceError
from ...support.source import Source, Span

FILE_NAME = "hat.toml"


_ONLY_FOR_QPUS = ("max_n_qubits", "shots", "seed")


def _whole(least: int, most: int) -> tuple[str, Callable[[Any], bool]]:
    wanted = f"an integer from {least} to {most}"
    return wanted, lambda it: type(it) is int and least <= it <= most


_NAME = "a string that is not empty", lambda it: isinstance(it, str) and it != ""
_NAMES = "a list of strings", lambda it: isinstance(it, list) and all(map(_NAME[1], it))
_KEYS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "name": _NAME,
    "kind": ('"cpu", "gpu" or "qpu"', lambda it: isinstance(it, str) and it in BUILT_IN),
    "module": _NAME,
    "is_active": ("true or false", lambda it: isinstance(it, bool)),
    "priority": _whole(-(2**63), 2**63 - 1),
    **dict.fromkeys(("instructions", "hosts", "passes", "optional_passes"), _NAMES),
    "max_n_qubits": _whole(1, 2**63 - 1),
    "shots": _whole(1, 2**63 - 1),
    "seed": _whole(0, 2**64 - 1),
}

_Path = Sequence[str | int]


class _Fault(Exception):
    def __init__(self, message: str, *path: str | int, help: str = "") -> None:
        self.message, self.path, self.help = message, path, help


def load(source: Source | None) -> Devices:
    """The devices that the file lists, and a built-in one for each kind that it leaves out."""
    if source is None:
        return Devices()
    tables = _parsed(source).unwrap().get("devices", [])
    with _locating(source):
        if not isinstance(tables, list) or not all(isinstance(it, dict) for it in tables):
            raise _Fault("`devices` must be tables, each under `[[devices]]`", "devices")
        listed: list[Device] = []
        with Errors() as errors:
            for index, table in enumerate(tables):
                with errors.caught(), _locating(source, "devices", index):
                    listed.append(_device(table))
        return _with_built_ins(listed)


@contextmanager
def _locating(source: Source, *within: str | int) -> Iterator[None]:
    try:
        yield
    except _Fault as fault:
        where = _span_of(source, (*within, *fault.path))
        raise SourceError(f"H30: {fault.message}", where, help=fault.help) from None


def _parsed(source: Source) -> Any:
    import tomlkit
    from tomlkit.exceptions import ParseError, TOMLKitError

    try:
        return tomlkit.parse(source.text)
    except TOMLKitError as error:
        line, column = (error.line, error.col) if isinstance(error, ParseError) else (0, 0)
        problem = str(error).partition(" at line ")[0].rstrip(".")
        start = source.offset(min(line or _first_bad_line(source), len(source.lines)), column + 1)
        where = Span(source, start, start + 1)
        raise SourceError(f"H30: this is not valid TOML: {problem}", where) from None


def _first_bad_line(source: Source) -> int:
    """tomlkit gives no place for a repeated key."""
    import re
    import tomllib

    try:
        tomllib.loads(source.text + "\n")
    except tomllib.TOMLDecodeError as error:
        if found := re.search(r"at line (\d+)", str(error)):
            return int(found[1])
    return 1


def _span_of(source: Source, path: _Path) -> Span:
    """tomlkit keeps no places, but writes a document back as it was. So mark one, and look."""
    holder = document = _parsed(source)
    mark = uuid.uuid4().hex
    for step in path[:-1]:
        holder = holder[step]
    if isinstance(holder[path[-1]], dict) and holder[path[-1]]:
        return _span_of(source, [*path, next(iter(holder[path[-1]]))])
    try:
        holder[path[-1]] = mark
        start = min(max(document.as_string().find(f'"{mark}"'), 0), len(source.text))
    except (TypeError, ValueError):
        start = 0
    return Span(source, start, start + 1)


def _with_built_ins(listed: list[Device]) -> Devices:
    kinds = {it.kind for it in listed}
    added = [it for it in BUILT_IN.values() if it.kind not in kinds]
    taken = {it.name: f"the built-in {it.kind} device" for it in added}
    for index, device in enumerate(listed):
        if device.name in taken:
            message = f"`{device.name}` is already the name of {taken[device.name]}"
            raise _Fault(message, "devices", index, "name")
        taken[device.name] = "a device"
    return Devices((*listed, *added))


def _device(table: dict[str, Any]) -> Device:
    for key, (wanted, fits) in _KEYS.items():
        if key in table and not fits(table[key]):
            raise _Fault(f"`{key}` must be {wanted}", key)
    for key in ("name", "kind", "module"):
        if key not in table:
            raise _Fault(f"this device has no `{key}`")
    built_in = BUILT_IN[table["kind"]]
    stated = {key: table[key] for key in _KEYS if key in table}
    device = built_in._replace(
        **{key: tuple(it) if isinstance(it, list) else it for key, it in stated.items()}
    )
    for key in _ONLY_FOR_QPUS:
        if key in table and device.kind != "qpu":
            raise _Fault(f"only a qpu device has `{key}`", key)
    for key in ("passes", "optional_passes"):
        for index, name in enumerate(table.get(key, ())):
            if name not in built_in.passes:
                known = "".join(f"there is only `{it}`" for it in built_in.passes)
                raise _Fault(f"a {device.kind} device has no pass `{name}`", key, index, help=known)
    for key, is_own in (("instructions", True), ("hosts", False)):
        for index, name in enumerate(table.get(key, ())):
            if name != "*" and (_kind_of(name) == device.kind) != is_own:
                other = "hosts" if is_own else "instructions"
                message = f"`{name}` is a {_kind_of(name)} instruction, so it belongs in `{other}`"
                raise _Fault(message, key, index)
    if device.module == built_in.module or not device.is_active:
        return device
    return device._replace(command=_command(device, built_in))


def _kind_of(instruction: str) -> str:
    return kind_of_name(instruction).name.lower()


def _command(device: Device, built_in: Device) -> tuple[str, ...]:
    from ...support.subcompilers import installed

    commands = installed() if device.kind == "qpu" else {}
    if device.module not in commands:
        known = ", ".join(f"`{it}`" for it in (built_in.module, *sorted(commands)))
        message = f"no sub-compiler `{device.module}` is installed for a {device.kind} device"
        raise _Fault(message, "module", help=f"installed: {known}")
    return tuple(commands[device.module])
