"""The languages that are installed, and the dialects and passes that they and Newel bring."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.utils.target import Target

from ..frontends.language import Language, Plugin
from ..support.diagnostics import NewelError, UsageError
from . import plugins
from .claims import LANGUAGES, claims_in, entry_points_of

_STOCK_CORE = ("builtin", "func", "cf", "arith", "math", "scf", "memref", "gpu")
_DIALECTS = {
    "check": "newel.dialects.check:Check",
    "circuit": "newel.dialects.circuit:Circuit",
    "heap": "newel.dialects.cells:Heap",
    "host": "newel.dialects.host:Host",
    "link": "newel.dialects.link:Link",
    "llvm": "newel.dialects.llvm_parallel:LLVM",
    "par": "newel.dialects.par:Par",
    "process": "newel.dialects.process:Process",
    "profile": "newel.dialects.profile:Profile",
    "raw": "newel.dialects.raw:Raw",
}
_PASSES = {
    "convert-scf-to-core": "newel.lowering.scf_to_core:ConvertScfToCorePass",
    "convert-circuit-to-core": "newel.lowering.circuit:ConvertCircuitToCorePass",
    "convert-arith-to-core": "newel.lowering.arith_to_core:ConvertArithToCorePass",
    "convert-memref-to-core": "newel.lowering.memref:ConvertMemrefToCorePass",
    "guard-overflow": "newel.passes.guard_overflow:GuardOverflowPass",
    "guard-recursion": "newel.passes.guard_recursion:GuardRecursionPass",
    "profile-count": "newel.passes.profiles.count:CountPass",
    "profile-try-choices": "newel.passes.profiles.trials:TryChoicesPass",
    "profile-apply": "newel.passes.profiles.apply:ApplyProfilePass",
    "profile-take-first": "newel.passes.profiles.first:TakeFirstPass",
    "core-loop-tail-calls": "newel.passes.tail_recursion:TailRecursionPass",
    "core-inline": "newel.passes.inline:InlinePass",
    "core-inline-recursion": "newel.passes.inline:InlineRecursionPass",
    "core-split-functions": "newel.passes.pieces.long_functions:SplitFunctionsPass",
    "core-share-calls": "newel.passes.share_calls:ShareCallsPass",
    "core-select-branches": "newel.passes.select_branches:SelectBranchesPass",
    "core-reduce-remainders": "newel.passes.remainders:ReduceRemaindersPass",
    "core-shorten-chains": "newel.passes.short_chains:ShortenChainsPass",
    "core-narrow": "newel.passes.narrow:NarrowPass",
    "heap-lift-scans": "newel.passes.items:LiftScansPass",
    "core-fold": "newel.passes.fold:FoldPass",
    "core-simplify-cfg": "newel.passes.simplify_cfg:SimplifyCfgPass",
    "core-merge-conditions": "newel.passes.merge_conditions:MergeConditionsPass",
    "core-thread-branches": "newel.passes.thread_branches:ThreadBranchesPass",
    "core-cse": "newel.passes.cse:CommonSubexpressionPass",
    "core-dce": "newel.passes.dce:DeadCodePass",
    "erase-checks": "newel.passes.erase_checks:EraseChecksPass",
    "split-contracts": "newel.passes.split_contracts:SplitContractsPass",
    "hoist-checks": "newel.passes.hoist_checks:HoistChecksPass",
    "link-add-doors": "newel.passes.pieces.doors:AddDoorsPass",
    "raise-loops-to-par": "newel.passes.parallel:RaiseLoopsPass",
    "par-drain-calls": "newel.passes.parallel:DrainCallsPass",
    "par-sweep-arrays": "newel.passes.parallel:SweepArraysPass",
    "par-skip-turns": "newel.passes.parallel:SkipTurnsPass",
    "par-fuse": "newel.passes.fusion:FusePass",
    "convert-maps-to-launches": "newel.lowering.maps:ConvertMapsToLaunchesPass",
    "offload-loops": "newel.lowering.gpu.loops:OffloadLoopsPass",
    "convert-par-to-gpu": "newel.lowering.gpu:ConvertParToGpuPass",
    "heap-replace-cells": "newel.passes.cells:ReplaceCellsPass",
    "heap-freeze-vectors": "newel.passes.cells:FreezeVectorsPass",
    "heap-lift-items": "newel.passes.items:LiftItemsPass",
    "heap-forward-loads": "newel.passes.cells:ForwardLoadsPass",
    "heap-mark-prefetches": "newel.passes.prefetch:MarkPrefetchesPass",
    "core-mark-short-loops": "newel.passes.short_loops:MarkShortLoopsPass",
    "heap-use-regions": "newel.passes.ownership:UseRegionsPass",
    "core-mark-rolled-loops": "newel.passes.rolled_loops:MarkRolledLoopsPass",
    "heap-loop-constructors": "newel.passes.ownership:LoopConstructorsPass",
    "heap-select-descents": "newel.passes.ownership:SelectDescentsPass",
    "heap-insert-counts": "newel.passes.ownership:InsertCountsPass",
    "core-verify": "newel.passes.verify:VerifyPass",
    "convert-core-to-llvm": "newel.lowering.llvm:ConvertCoreToLlvmPass",
}

SHARED_PASSES: dict[str, Callable[[], type[ModulePass]]] = {
    name: partial(resolve_name, where) for name, where in _PASSES.items()
}


@cache
def installed() -> dict[str, str]:
    """For each file extension, the `module:name` of its language."""
    return entry_points_of(LANGUAGES)


@cache
def language(extension: str) -> Language:
    if extension not in installed():
        known = ", ".join(f".{name}" for name in sorted(installed()))
        kind = f"`.{extension}` files" if extension else "files without an extension"
        raise UsageError(f"no language is installed for {kind}; there are {known}")
    return plugins.load(Language, _subject(extension), installed()[extension])


def _subject(extension: str) -> str:
    return f"the plug-in for `.{extension}`"


def rivals(extension: str) -> list[str]:
    """A complaint about each package that claims the extension in vain."""
    claims = [it for it in claims_in(LANGUAGES) if it.name == extension]
    return [
        f"{it.package} claims `.{extension}` too, but {claims[0].package} has it"
        for it in claims
        if it.where != claims[0].where
    ]


@cache
def all_languages() -> dict[str, Language]:
    """Those that load. A broken plug-in is reported only to whoever opens one of its files."""
    found: dict[str, Language] = {}
    for extension in sorted(installed()):
        with suppress(NewelError):
            found[extension] = language(extension)
    return found


def language_complaints() -> list[str]:
    found = [it for extension in sorted(installed()) for it in rivals(extension)]
    for extension in sorted(installed()):
        try:
            language(extension)
        except NewelError as error:
            found.append(error.args[0])
    return found


def sources() -> dict[str, Language | Plugin]:
    """All that load, by what messages call them. Newel's own are first, and so keep their names."""
    ranked = dict.fromkeys(it.name for it in claims_in(LANGUAGES))
    languages = {_subject(it): all_languages()[it] for it in ranked if it in all_languages()}
    return {**languages, **plugins.additions()[0]}


class Catalogue(NamedTuple):
    """What each name stands for. The first to bring a name keeps it."""

    dialects: dict[str, Callable[[], Dialect]]
    passes: dict[str, Callable[[], type[ModulePass]]]
    targets: dict[str, Callable[[], type[Target]]]
    owners: dict[tuple[str, str], str]
    """By kind and name, the one of the `sources` that has brought it."""
    clashes: list[str]

    def add(self, subject: str, *tables: Mapping[str, Callable[[], Any]]) -> None:
        for kind, ours, theirs in zip(("dialect", "pass", "target"), self, tables, strict=False):
            for name, factory in theirs.items():
                if name not in ours:
                    ours[name], self.owners[kind, name] = factory, subject  # pyright: ignore
                elif ours[name]() is not factory():  # pyright: ignore
                    owner = self.owners.get((kind, name), "Newel")
                    hidden = f"the {kind} `{name}` of {subject}"
                    self.clashes.append(f"{hidden} is hidden by that of {owner}")


def _giving(part: Any) -> Callable[[], Any]:
    # xDSL takes a function with parameters for a target of its older kind.
    return lambda: part


@cache
def catalogue() -> Catalogue:
    """The core, and what Newel's plug-ins bring."""
    stock = get_all_dialects()
    dialects = {name: stock[name] for name in _STOCK_CORE}
    dialects |= {name: partial(resolve_name, where) for name, where in _DIALECTS.items()}
    found = Catalogue(dialects, dict(SHARED_PASSES), {}, {}, [])
    for subject, source in sources().items():
        parts = source.dialects, plugins.passes_of(source), source.targets
        found.add(subject, *({it.name: _giving(it) for it in kind} for kind in parts))
    return found


@cache
def everything() -> Catalogue:
    """With what xDSL and its own plug-ins bring too, which gives way without a complaint."""
    theirs, ours = Catalogue({}, {}, {}, {}, []), catalogue()
    for subject, it in plugins.universes()[0].items():
        theirs.add(subject, it.all_dialects, it.all_passes, it.all_targets)
    tables = theirs.dialects | ours.dialects, theirs.passes | ours.passes
    clashes = [*ours.clashes, *theirs.clashes]
    return Catalogue(*tables, theirs.targets | ours.targets, ours.owners, clashes)


def all_passes() -> dict[str, Callable[[], type[ModulePass]]]:
    """Newel's own, and those of its plug-ins."""
    return catalogue().passes


def new_context() -> Context:
    """A context with xDSL's dialects, Newel's, and those of every plug-in."""
    context = Context()
    for name, factory in (get_all_dialects() | catalogue().dialects).items():
        context.register_dialect(name, factory)
    return context
