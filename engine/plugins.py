"""Loads what entry points and single files bring. One that is broken is an error of one line."""

import importlib.util
import os
import sys
import traceback
from collections.abc import Iterable
from contextlib import nullcontext
from functools import cache
from importlib.machinery import SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, TypeVar

from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.target import Target

from ..frontends.language import Language, Plugin, Step
from ..support.diagnostics import NewelError, UsageError, load_failure
from .claims import LANGUAGES, PLUGINS, Claim, claims_in, loaded_claims
from .importing import reading_formats

T = TypeVar("T", Language, Plugin, Universe)

UNIVERSES = "xdsl.universe"


def load(kind: type[T], subject: str, where: str) -> T:
    """The object at `module:name`. Errors call it `subject`."""
    try:
        # A plug-in's author must hear of a wrong format at once.
        with nullcontext() if where.startswith("newel.") else reading_formats(later=False):
            found = resolve_name(where)
    except (Exception, SystemExit) as error:
        raise load_failure(subject, error) from error
    if not isinstance(found, kind) or not (isinstance(found, Universe) or _is_well_formed(found)):
        lists = "" if kind is Universe else " with a list of dialects and a list of pass classes"
        raise NewelError(f"{subject} is not a `{kind.__name__}`{lists}")
    return found


def _is_well_formed(found: Language | Plugin) -> bool:
    further = found.optimisations if isinstance(found, Language) else ()
    steps = found.pipeline if isinstance(found, Plugin) else ()
    lists = found.dialects, found.lowering, found.passes, found.targets, further, steps
    return (
        all(isinstance(it, list | tuple) for it in lists)
        and all(isinstance(it, Dialect) for it in found.dialects)
        and all(isinstance(it, Step) for it in steps)
        and all(_is_named(it, ModulePass) for it in passes_of(found))
        and all(_is_named(it, Target) for it in found.targets)
    )


def _is_named(kind: object, base: type) -> bool:
    is_named = isinstance(getattr(kind, "name", None), str)
    return isinstance(kind, type) and issubclass(kind, base) and is_named


def passes_of(source: Language | Plugin) -> list[type[ModulePass]]:
    own = source.optimisations if isinstance(source, Language) else []
    placed = [it.kind for it in source.pipeline] if isinstance(source, Plugin) else []
    return [*own, *source.lowering, *source.passes, *placed]


def _each(kind: type[T], claims: Iterable[Claim]) -> tuple[dict[str, T], list[str]]:
    found: dict[str, T] = {}
    complaints: list[str] = []
    for claim in claims:
        subject = f"the plug-in `{claim.name}`"
        subject += f" of {claim.package}" if claim.package != claim.name else ""
        try:
            found[subject] = load(kind, subject, claim.where)
        except NewelError as error:
            complaints.append(error.args[0])
    return found, complaints


@cache
def additions() -> tuple[dict[str, Plugin], list[str]]:
    """The plug-ins that are no languages, by what messages call them, and what is wrong."""
    return _each(Plugin, claims_in(PLUGINS))


@cache
def universes() -> tuple[dict[str, Universe], list[str]]:
    """The same for xDSL's own plug-ins, of which xDSL is one."""
    from importlib.metadata import entry_points

    claims = [Claim.of(it) for it in entry_points(group=UNIVERSES)]
    return _each(Universe, [it for it in claims if not it.is_own])


def load_file(path: str) -> None:
    """Register what a Python file defines, for the rest of the process.

    It must come before any language is looked up.
    """
    if not os.path.isfile(path):
        raise UsageError(f"cannot load {path}: there is no such file")
    module = _import(path)
    stem = os.path.splitext(os.path.basename(path))[0]
    members = {name: it for name, it in vars(module).items() if not _is_imported(it)}
    claims = [
        (LANGUAGES, stem if name == "LANGUAGE" else name.lower(), name)
        for name, it in members.items()
        if isinstance(it, Language)
    ]
    claims += [(PLUGINS, name, name) for name, it in members.items() if isinstance(it, Plugin)]
    if any(loose := _loose_parts(list(members.values()), module.__name__)):
        vars(module)["__plugin__"] = loose
        claims.append((PLUGINS, path, "__plugin__"))
    if not claims:
        raise NewelError(f"{path} defines no dialect, pass, target, `Language` or `Plugin`")
    for group, name, member in claims:
        claim = Claim(name, f"{module.__name__}:{member}", path)
        loaded_claims.setdefault(group, []).append(claim)


def _import(path: str) -> ModuleType:
    # A name of its own, so that `math.py` hides nothing. Its neighbours can be imported.
    name = f"newel_loaded_{len(sys.modules)}"
    loader = SourceFileLoader(name, path)
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(os.path.dirname(os.path.abspath(path)))
    try:
        # Python's own cache would miss an edit within the second.
        exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{it.lineno}" for it in frames if it.filename == path][-1:]
        raise load_failure(f"{path}{''.join(lines)}", error) from error
    return module


def _is_imported(member: object) -> bool:
    """Whether it is one of Newel's own languages, which a file may build on."""
    return isinstance(member, Language) and any(
        member is resolve_name(it.where)
        for it in claims_in(LANGUAGES)
        if it.is_own and it.where.partition(":")[0] in sys.modules
    )


def _loose_parts(members: list[Any], module: str) -> Plugin:
    """What no `Language` or `Plugin` lists. A pass is a lowering if it is named as one."""
    sources = [it for it in members if isinstance(it, Language | Plugin) and _is_well_formed(it)]
    listed = {id(part) for it in sources for part in (*it.dialects, *passes_of(it), *it.targets)}
    loose = [it for it in members if id(it) not in listed]
    own = [it for it in loose if isinstance(it, type) and it.__module__ == module]
    dialects = [it for it in loose if isinstance(it, Dialect)]
    passes = [it for it in own if _is_named(it, ModulePass)]
    lowering = [it for it in passes if it.name in [f"convert-{d.name}-to-core" for d in dialects]]
    others = [it for it in passes if it not in lowering]
    return Plugin(dialects, lowering, others, targets=[it for it in own if _is_named(it, Target)])
