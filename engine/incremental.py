"""Compiles a large program in pieces, each of which the cache keeps under its own content.

A piece's code knows none of its places, only their numbers, so it outlives an inserted line.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import LocationAttr, ModuleOp, UnitAttr

from ..dialects.attributes import callee_name, location, place_at
from ..dialects.builder import integer_attr
from ..dialects.functions import COLD
from ..dialects.host import ExportOp
from ..dialects.process import STACK_BEYOND, SpawnOp
from ..passes.analysis.calls import CallGraph, only_resumed
from ..passes.analysis.cfg import ops_within
from ..passes.pieces.cuts import Cut, cuts_of, runs_of
from ..passes.pieces.frozen import Digest, Digester, Relocation, freeze, thaw
from ..passes.pieces.names import rename_numbered_functions
from ..passes.pieces.whole import Whole, can_be_cut, entry_symbol
from ..support.diagnostics import SourceError
from ..support.source import Place
from . import fingerprints, machine_code
from .backend import with_code
from .cache import cached, digest
from .claims import fingerprints_of_additions
from .exports import export_name, exports_of
from .pieces import Piece, compile_piece
from .stages import note_use, stage
from .units import Tier, Unit


class Placed(NamedTuple):
    piece: Piece
    name: str
    places: list[Place]
    """The code has `NAME.F:N:1` for the Nth of these, from 1, in the Fth of their files, from 0."""


def unit_in_pieces(unit: Unit, module: ModuleOp, tier: Tier, verifying: bool) -> Unit | None:
    settings = tier, verifying, machine_code.describe("native")
    placed = compile_in_pieces(
        module, settings, lambda it: compile_piece(it, tier, verifying), tier != "dev"
    )
    if placed is None:
        return None
    first, *more = [it.piece.code for it in placed]
    lines = {it.name: "\0".join(map(str, it.places)) for it in placed}
    places = {name: it.encode(errors="replace").decode() for name, it in lines.items()}
    needs = list(dict.fromkeys(name for it in placed for name in it.piece.needs))
    return with_code(unit._replace(pieces=tuple(more), places=places), first, needs)


@stage("cutting into pieces")
def compile_in_pieces(
    module: ModuleOp, settings: object, compile: Callable[[ModuleOp], Piece], inlines_much: bool
) -> list[Placed] | None:
    """`settings` is all else that `compile` goes by. The module keeps its meaning.

    After an error it gives nothing: only a compilation of the whole can say where that is.
    """
    try:
        return (
            _Compilation(module, settings, compile).run(inlines_much)
            if can_be_cut(module)
            else None
        )
    except SourceError:
        return None


class _Compilation:
    def __init__(
        self, module: ModuleOp, settings: object, compile: Callable[[ModuleOp], Piece]
    ) -> None:
        self._compile = compile
        rename_numbered_functions(module)
        self._graph = graph = CallGraph(module)
        self._whole = Whole(module, graph)
        self._exports = exports_of(module, helpers=True)
        self._cold = only_resumed(module, graph)
        self._with_heap = graph.with_callers(set(graph.heap_users()))
        self._digester = digester = Digester()
        self._digests = {name: digester.digest(it) for name, it in self._whole.functions.items()}
        attributes = [(name, digester.spell(it)) for name, it in module.attributes.items()]
        compiler = fingerprints.of_newel(), fingerprints_of_additions()
        self._settings = digest(ascii((settings, attributes, compiler)).encode())

    def run(self, inlines_much: bool) -> list[Placed]:
        roots = [callee_name(it) or "" for it in self._exports]
        placed: list[Placed] = []
        for cut in cuts_of(self._graph, roots, inlines_much):
            placed.append(self._functions(cut, self._stack_of_processes(cut, placed)))
        stacks = self._stacks(placed)
        # An entry point and its `resume` export have one name, and must know of each other.
        named: dict[str, list[ExportOp]] = {}
        for export in self._exports:
            named.setdefault(export_name(export), []).append(export)
        for run in runs_of(named.items(), length=16):
            placed.append(self._entries([it for same in run for it in same], stacks))
        return placed

    def _stacks(self, placed: Sequence[Placed]) -> dict[str, int]:
        """What a call of each function can need, in whichever pieces it goes on."""
        own = {name: it for one in placed for name, it in one.piece.stacks.items()}
        needs: dict[str, int] = {}
        for group in self._graph.components:
            below = [needs.get(it, 0) for name in group for it in self._whole.callees[name]]
            need = max(own.get(entry_symbol(name), 0) for name in group) + max(below, default=0)
            needs.update(dict.fromkeys(group, need))
        return needs

    def _stack_of_processes(self, cut: Cut, earlier: Sequence[Placed]) -> int:
        """What those that the piece starts can need in the pieces that it calls."""
        references = [it for name in cut.held for it in self._graph.references[name]]
        if not (started := [name for op, name in references if isinstance(op, SpawnOp)]):
            return 0
        stacks, reached = self._stacks(earlier), self._graph.reachable(started)
        return _rounded_up(max((stacks[it] for it in cut.far if it in reached), default=0))

    def _functions(self, cut: Cut, stack_beyond: int) -> Placed:
        whole, is_cold = self._whole, self._cold.issuperset(cut.entries)

        def make(relocations: Sequence[Relocation]) -> ModuleOp:
            stubs = [whole.stub(it, it in self._with_heap) for it in cut.far]
            module = whole.module([*map(whole.copy, cut.held, relocations), *stubs], cut.entries)
            module.attributes.update({COLD: UnitAttr()} if is_cold else {})
            for op in ops_within(module) if stack_beyond else ():
                if isinstance(op, SpawnOp):
                    op.attributes[STACK_BEYOND] = integer_attr(stack_beyond)
            return module

        key = cut.entries, is_cold, stack_beyond, [*map(self._interface, cut.far)]
        placed, is_reused = self._piece(key, [self._digests[it] for it in cut.held], make)
        note_use("functions", is_reused, len(cut.held))
        return placed

    def _entries(self, exports: Sequence[ExportOp], stacks: dict[str, int]) -> Placed:
        frozen = [*map(freeze, exports)]
        needs = {name: _rounded_up(stacks[name]) for it in exports if (name := callee_name(it))}

        def make(relocations: Sequence[Relocation]) -> ModuleOp:
            stubs = [self._whole.stub(it, it in self._with_heap, needs[it]) for it in needs]
            return self._whole.module([*stubs, *map(thaw, frozen, relocations)])

        key = needs, [*map(self._interface, needs)]
        return self._piece(key, [*map(self._digester.digest, frozen)], make)[0]

    def _interface(self, name: str) -> object:
        return name, self._digester.spell(self._whole.type_of(name)), name in self._with_heap

    def _piece(
        self,
        rest: object,
        digests: Sequence[Digest],
        make: Callable[[Sequence[Relocation]], ModuleOp],
    ) -> tuple[Placed, bool]:
        """Gives whether it was in the cache too."""
        files: dict[str, int] = {}
        places: list[Place] = []
        numbered: list[dict[str, tuple[int, int]]] = [{} for _ in digests]
        for own, numbers in zip(digests, numbered, strict=True):
            for where in own.locations:
                if place := place_at(where):
                    places.append(place)
                    file = files.setdefault(place.file, len(files))
                    numbers[self._digester.spell(where)] = file, len(places)
        content = [(it.content, [*own.values()]) for it, own in zip(digests, numbered, strict=True)]
        name = f"piece.{digest(ascii((self._settings, rest, content)).encode()).hex()}"

        def relocation(own: dict[str, tuple[int, int]]) -> Relocation:
            new = {
                it: location(Place(f"{name}.{file}", line, 1)) for it, (file, line) in own.items()
            }

            def relocate(where: LocationAttr) -> LocationAttr:
                return new.get(self._digester.spell(where), where)

            return relocate

        compiled: list[Piece] = []

        def compile() -> tuple[Any, ...]:
            compiled.append(self._compile(make([*map(relocation, numbered)])))
            return tuple(compiled[0]), _plugins(compiled[0].needs)

        data, _ = cached(name, compile, lambda it: it[1] == _plugins(it[1]), "pieces")
        return Placed(Piece(*data), name, places), not compiled


def _rounded_up(stack: int) -> int:
    """So that most edits leave it as it was. No machine has the greatest."""
    return 1 << min(stack.bit_length(), 62)


def _plugins(modules: Sequence[str]) -> dict[str, bytes]:
    """A plug-in's run-time module may have been inlined."""
    return {name: fingerprints.of_plugin(name) for name in modules}
