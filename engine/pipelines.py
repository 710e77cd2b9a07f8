"""The passes of each tier, from a language's dialect to the core as it is run."""

from collections.abc import Mapping
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline

from ..frontends.language import Language, Plugin
from ..passes.analysis.cfg import ops_within
from . import machine_code, placement, registry
from .units import Origin, Tier

_STOCK = ("convert-scf-to-core", "convert-memref-to-core", "convert-arith-to-core")
_MEANING = ("guard-overflow", "guard-recursion")
"""What every tier needs, since it decides what the program does."""


def _optimised(audit: str) -> tuple[str, ...]:
    return (
        "core-merge-conditions",
        f"split-contracts{{audit={audit}}}",
        "core-loop-tail-calls",
        "core-simplify-cfg",
        "core-fold",
        # The prover then knows one value where it would have known two.
        "core-cse",
        # Before inlining, so that the solver sees each function once.
        f"erase-checks{{audit={audit}}}",
        # From here on, no pass has to be linear in the size of a function.
        "core-split-functions",
        "core-inline",
        "core-simplify-cfg",
        # Inlining has brought together the making of a cell and its uses.
        "heap-replace-cells",
        "heap-forward-loads",
        "core-fold",
        "core-cse",
        "core-thread-branches",
        "heap-lift-items",
        "heap-freeze-vectors",
        f"erase-checks{{solver=false hints=true audit={audit}}}",
        "core-fold",
        "core-simplify-cfg",
        # A dead loop variable would make a copy of its loop larger.
        "core-dce",
        # Before any loop is copied.
        "par-fuse",
        f"hoist-checks{{audit={audit}}}",
        "core-simplify-cfg",
        # Both go by what is left once the checks are gone.
        "core-narrow",
        "heap-lift-scans",
        "core-select-branches",
        "core-share-calls",
        "core-inline-recursion",
    )


_OPTIMISATIONS: dict[Tier, tuple[str, ...]] = {
    "interp": (),
    "dev": ("core-inline{size=30}", "par-fuse", "core-split-functions"),
    "release": _optimised(audit="false"),
    "auto": ("par-fuse", "link-add-doors"),
    "audit": _optimised(audit="true"),
}

_REPEATABLE = {it.partition("{")[0] for it in _OPTIMISATIONS["release"]}

_CORE_DIALECTS = {
    *("check", "circuit", "heap", "host", "link", "par", "process", "profile", "raw"),
    *("builtin", "func", "cf", "arith", "math", "scf", "memref", "gpu"),
}


def languages_in(module: ModuleOp, own: str) -> dict[str, Language | Plugin]:
    """The language that made the module, and any other plug-in whose dialects it uses."""
    found: dict[str, Language | Plugin] = {own: registry.language(own)}
    dialects = {op.name.partition(".")[0] for op in ops_within(module)}
    used = dialects - _CORE_DIALECTS
    if used - {dialect.name for dialect in found[own].dialects} or not found[own].lowering:
        used |= {
            it.type.name.partition(".")[0] for block in module.walk_blocks() for it in block.args
        }
        used -= {dialect.name for dialect in found[own].dialects}
        owners = {registry.catalogue().owners.get(("dialect", name)) for name in used}
        found |= {name: it for name, it in registry.sources().items() if name in owners}
    if "circuit" in dialects:
        last, circuits = next(reversed(found)), registry.SHARED_PASSES["convert-circuit-to-core"]()
        found[last] = found[last]._replace(lowering=[*found[last].lowering, circuits])
    return found


@cache
def _shared(*names: str) -> tuple[ModulePass, ...]:
    return PassPipeline.parse_spec(registry.SHARED_PASSES, ",".join(names)).passes


def _profiling(origin: Origin | None) -> tuple[ModulePass, ...]:
    """They follow the guards, so that the calls which they add cannot change a depth."""
    if origin and origin.profile:
        from ..passes.profiles.apply import ApplyProfilePass

        return (ApplyProfilePass("the profile", origin.profile),)
    return _shared("profile-count", "profile-try-choices") if origin and origin.recording else ()


def sequential_optimisations(tier: Tier, drains: str = "") -> tuple[ModulePass, ...]:
    names = list(_OPTIMISATIONS[tier])
    if drains and "core-inline-recursion" in names:
        # It needs each recursion as it was written.
        names.insert(names.index("core-inline-recursion"), drains)
    return placement.with_steps(_shared(*names))


def optimisations(tier: Tier, origin: Origin | None) -> tuple[ModulePass, ...]:
    """What a tier runs on a whole program, after the passes that decide the meaning."""
    steps, device = _parallel(tier, origin), origin.device if origin else "cpu"
    drains = _drains(origin) if steps else ""
    if device == "cuda" or (device == "auto" and steps):
        choice = f"{{auto={str(device == 'auto').lower()}}}"
        steps = (*_shared(f"offload-loops{choice}"), *steps) if steps else ()
        steps += _shared(f"convert-par-to-gpu{choice}")
    return *sequential_optimisations(tier, drains), *placement.with_steps(steps)


def _drains(origin: Origin | None) -> str:
    origin = origin or Origin("", "", b"")
    if machine_code.has_widest_vectors(origin.cpu, origin.triple):
        return "par-drain-calls"
    can_pack = machine_code.has_permutes(origin.cpu, origin.triple)
    return "par-drain-calls{by_table=true}" if can_pack else ""


def _parallel(tier: Tier, origin: Origin | None) -> tuple[ModulePass, ...]:
    """A recording counts in memory, and so needs its turns in order. WASI has no threads."""
    origin = origin or Origin("", "", b"")
    if tier in ("interp", "dev") or origin.recording or origin.triple.startswith("wasm"):
        return ()
    has_lanes = machine_code.has_wide_vectors(origin.cpu, origin.triple)
    if not has_lanes:
        return _shared("raise-loops-to-par{lanes=false}")
    scans = str(machine_code.has_widest_vectors(origin.cpu, origin.triple)).lower()
    return _shared(
        f"par-sweep-arrays{{scans={scans}}}", "raise-loops-to-par{lanes=true}", "par-skip-turns"
    )


def misplaced_steps() -> list[str]:
    in_lanes = "par-drain-calls", "par-sweep-arrays", "raise-loops-to-par", "par-skip-turns"
    others = *_STOCK, "offload-loops", *in_lanes, "convert-par-to-gpu"
    return placement.misplaced({*_MEANING, *_REPEATABLE, *others})


def passes_for(
    languages: Mapping[str, Language | Plugin], tier: Tier, origin: Origin | None = None
) -> list[ModulePass]:
    on_dialects, on_core = placement.tried(origin.passes if origin else "", _REPEATABLE)
    is_reference = origin.is_reference if origin else tier == "interp"
    lowering = [
        kind()
        for it in languages.values()
        for kind in (*(() if is_reference else getattr(it, "optimisations", ())), *it.lowering)
    ]
    return [
        *on_dialects,
        *placement.with_steps([*lowering, *_shared(*_STOCK, *_MEANING)]),
        *_profiling(origin),
        *_shared("profile-take-first"),
        *on_core,
        *optimisations(tier, origin),
    ]
