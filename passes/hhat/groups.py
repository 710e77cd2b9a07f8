"""Finds the groups of lazy data, their triggers and their pending values, and checks their use."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.utils.disjoint_set import DisjointSet

from ...dialects.builder import integer_attr
from ...dialects.hhat import typed
from ...dialects.hhat.base import SET, HatOp, fault
from ...dialects.hhat.typed import DEFERRED, GROUP, PENDING, TRIGGER, is_whole, ops_in, path_of
from ...dialects.hhat.types import MUTABLE, SAMPLE, VOID, Definitions, Kind, Type, type_of
from ...support.diagnostics import Errors, SourceError
from .controls import check_controls, forbidden_in
from .effects import IMPURE, Effects
from .flow import Flow, State
from .places import (
    Path,
    changed_by,
    consumes,
    mention_of,
    must_overlap,
    name_of,
    path_to,
    variable_of,
)

NEVER_RUN = "never_run"
"""On the first op of a group that is never cast."""
_FOUND = "hhat.grouped"
"""On a module: this pass has run."""


def _is_lazy(value: SSAValue) -> bool:
    return type_of(value).kind != Kind.CPU


def _is_strict(value: SSAValue) -> bool:
    variable = variable_of(value)
    return variable is not None and variable.has("strict")


class Groups(Flow):
    """Joins ops that share lazy values. The state has the ops that gave each variable its value."""

    def __init__(self, function: typed.FunctionOp) -> None:
        super().__init__(function)
        self._sets = DisjointSet[Hashable]()
        self.members: dict[Hashable, None] = {}
        self.casts: dict[typed.ConvertOp, State] = {}
        """Each cast to the CPU, with the state there."""
        self.escaping: set[Hashable] = set()
        self.joins = 0
        self._controls: list[HatOp] = []
        # The parameters have met in the call.
        if parameters := list(filter(_is_lazy, function.block.args)):
            self.join(parameters[0], parameters[1:])

    def of(self, member: Hashable) -> Hashable:
        if member not in self.members:
            self.members[member] = None
            self._sets.add(member)
        return self._sets.find(member)

    def join(self, first: Hashable, others: Iterable[Hashable]) -> None:
        for other in others:
            self.joins += self._sets.union(self.of(first), self.of(other))

    def _sources(self, value: SSAValue) -> Iterable[Hashable]:
        root = path_of(value)[0]
        if isinstance(root.owner, Block):
            self.escaping.add(root)
            return [root]
        return self.facts(root) if isinstance(root.owner, typed.VariableOp) else [root.owner]

    def step(self, op: HatOp) -> None:
        if isinstance(op, typed.PlaceOp | typed.VariableOp | typed.SettingsOp | typed.AttachOp):
            return
        operands = [it for it in op.operands if _is_lazy(it)]
        if not operands and not any(map(_is_lazy, op.results)):
            return
        self.of(op)
        if isinstance(op, typed.AssignOp) and is_whole(op.operands[0]):
            root = path_of(operands.pop(0))[0]
            if _is_strict(root):
                self.escaping.add(op)
            else:
                self.state[root] = frozenset([op])
        self.join(op, [it for value in operands for it in self._sources(value)])
        self.join(op, [it for it in self._controls if it.is_ancestor(op)])
        if isinstance(op, typed.IfOp):
            self._controls.append(op)
        elif isinstance(op, typed.LeaveOp):
            self.join(op, [op.operands[0].owner.parent_op()])
        elif isinstance(op, typed.ConvertOp) and op.is_reflective:
            if typed.reference_behind(op.operands[0]):
                raise fault(18, op, "lazy data cannot be cast through a reference")
            self.casts[op] = dict(self.state)
        elif isinstance(op, typed.ReturnOp) or (isinstance(op, typed.InvokeOp) and _may_cast(op)):
            self.escaping.add(op)


def _may_cast(call: typed.InvokeOp) -> bool:
    """Whether the callee takes lazy data that it does not give back."""
    types = [type_of(it) for it in call.operands]
    return call.type.kind == Kind.CPU and any(it.kind and not it.is_reference for it in types)


class _Triggers(Flow):
    """The state has each group's latest casts of roots."""

    repeats = False

    def __init__(self, groups: Groups) -> None:
        super().__init__(groups.function)
        self._groups = groups
        self.triggers = {
            it for it in groups.casts if is_whole(it.operands[0]) or _is_strict(it.operands[0])
        }
        self._roots = set(self.triggers)

    def step(self, op: HatOp) -> None:
        if op in self._roots:
            group = self._groups.of(op)
            self.triggers -= self.facts((group,))
            self.state[group,] = frozenset([op])


class _Uses(Flow):
    """The state has each variable's parts that have been cast, and under `(value,)` the deferred
    casts that a value waits for."""

    def __init__(
        self, groups: Groups, triggers: set[typed.ConvertOp], effects: Effects, types: Definitions
    ) -> None:
        super().__init__(groups.function)
        self._groups, self._triggers = groups, triggers
        self._effects, self._types = effects, types
        self.errors: list[tuple[int, SourceError]] = []
        self.pending: dict[HatOp, Hashable] = {}

    def _report(self, code: int, where: Operation, message: str, help: str = "") -> None:
        self.errors.append((code, fault(code, where, message, help)))

    def step(self, op: HatOp) -> None:
        if isinstance(op, typed.PlaceOp):
            return
        for operand in filter(typed.is_place, op.operands):
            self._use(op, operand)
        if waited := frozenset(it for value in op.operands for it in self._waited(value)):
            self._wait(op, waited)
        is_cast = isinstance(op, typed.ConvertOp | typed.ReplayOp) or op.has("cast")
        if is_cast and consumes(op) and variable_of(place := op.operands[0]) is not None:
            root, path = path_of(place)[0], path_to(place)
            is_lazy = (_is_lazy(place) and not _is_strict(place)) or isinstance(op, typed.ReplayOp)
            if isinstance(op, typed.ConvertOp) and op.type == VOID:
                self._require_spent(op, type_of(place), path, self.facts(root))
            if is_lazy and None not in path and not typed.reference_behind(place):
                self.state[root] = self.facts(root) | {path}
        elif isinstance(op, typed.ConvertOp) and op.type == VOID:
            self._require_spent(op, type_of(op.operands[0]), (), frozenset())
        if isinstance(op, typed.ConvertOp) and op in self._groups.casts:
            self._cast(op)

    def _use(self, op: HatOp, place: SSAValue) -> None:
        root, path, variable = path_of(place)[0], path_to(place), variable_of(place)
        if isinstance(op, typed.AssignOp) and place is op.operands[0] and is_whole(place):
            self.state.pop(root, None)
            return
        # A cast of the whole takes what is left of it.
        is_cast = isinstance(op, typed.ConvertOp) and op.is_reflective
        spent = [it for it in self.facts(root) if not is_cast or len(it) <= len(path)]
        if any(must_overlap(it, path) for it in spent):
            help = "a cast runs all of its group, and ends it"
            self._report(21, mention_of(place), f"{name_of(place)} has been cast already", help)
        elif variable is not None and variable.has("lazy") and not isinstance(op, typed.ReplayOp):
            records = (it.operation for it in root.uses if isinstance(it.operation, typed.RecordOp))
            if not any(it.is_ancestor(op) for it in records):
                message = f"{name_of(place)} is lazy: only its assignments read it until it is cast"
                self._report(22, mention_of(place), message)

    def _require_spent(self, op: HatOp, type: Type, path: Path, spent: frozenset[Path]) -> None:
        def uncast(holder: Type, at: Path) -> Iterator[str]:
            definition = self._types.find(holder)
            members = definition.members if definition and definition.form == "struct" else {}
            for name, member in members.items():
                inner = (*at, f".{name}")
                if member.kind == type.kind and inner not in spent:
                    has_cast_parts = any(it[: len(inner)] == inner for it in spent)
                    yield from uncast(member, inner) if has_cast_parts else [name]

        if (name := next(uncast(type, path), None)) is not None:
            self._report(33, op, f"the member `{name}` has not been cast", "cast it first")

    def _cast(self, op: typed.ConvertOp) -> None:
        groups = self._groups
        if op not in self._triggers:
            self.state[op.result,] = frozenset([op])
            return
        group = groups.of(op)
        for variable, sources in groups.casts[op].items():
            if any(groups.of(it) == group for it in sources):
                self.state[variable] = frozenset([()])
        for key in [it for it in self.state if type(it) is tuple]:
            self.state[key] = frozenset(it for it in self.state[key] if groups.of(it) != group)

    def _waited(self, value: SSAValue) -> Iterator[HatOp]:
        root, steps = path_of(value)
        yield from self.facts((root,))
        for step in steps:
            if isinstance(step, typed.IndexOp):
                yield from self._waited(step.operands[1])

    def _wait(self, op: HatOp, waited: frozenset[HatOp]) -> None:
        """An op has a pending operand."""
        first = next(iter(waited))
        self._groups.join(first, waited)
        self.pending[op] = first
        is_lazy = op in self._groups.members
        is_cast = isinstance(op, typed.ConvertOp) and op.is_reflective
        if isinstance(op, typed.IfOp) and not is_lazy:
            inside = [it for region in op.regions for it in ops_in(region.block)]
            self._groups.join(first, [it for it in inside if it in self._groups.members])
            is_allowed = forbidden_in(op, self._effects) is None
        elif is_lazy:
            self._groups.join(first, [op])
            is_allowed = not is_cast and not isinstance(op, typed.InvokeOp | typed.AssignOp)
        elif isinstance(op, typed.AssignOp):
            variable = variable_of(op.operands[0])
            is_allowed = op.has("first") or op.has("once")
            is_allowed = is_allowed and variable is not None and not variable.has("mut")
            self.state[path_of(op.operands[0])[0],] = waited
        else:
            writes = any(changed_by(op, self._effects.functions)) or any(
                type_of(it).name == MUTABLE for it in op.operands
            )
            is_allowed = bool(op.results) and not writes and not self._effects.of(op) & IMPURE
            self.state.update({(it,): waited for it in op.results})
        if not is_allowed:
            help = "it has no value until the last cast of its group"
            self._report(22, op, "this uses the value of a deferred cast too early", help)


def _source_block(op: Operation) -> Block | None:
    while isinstance(holder := op.parent_op(), typed.ScopeOp):
        op = holder
    return op.parent


def _find(function: typed.FunctionOp, effects: Effects, types: Definitions) -> None:
    groups = Groups(function)
    groups.run()
    while True:
        joins, search = groups.joins, _Triggers(groups)
        search.run()
        uses = _Uses(groups, search.triggers, effects, types)
        uses.run()
        if groups.joins == joins:
            break
    check_controls(function, effects)
    for _, error in sorted(uses.errors, key=lambda it: it[0] != 21):
        raise error
    numbers: dict[Hashable, int] = {}

    def mark(op: HatOp, role: str, member: Hashable) -> None:
        number = numbers.setdefault(groups.of(member), len(numbers))
        op.attributes |= {role: SET, GROUP: integer_attr(number)}

    blocks = {(groups.of(it), _source_block(it)) for it in search.triggers}
    for cast in groups.casts:
        if cast not in search.triggers and cast.type == SAMPLE:
            raise fault(11, cast, "only the last cast of a group can count its outcomes")
        if (groups.of(cast), _source_block(cast)) not in blocks:
            help = "cast the whole later in this block, if only with `* _`"
            raise fault(22, cast, "this cast is deferred, and nothing here triggers it", help)
        mark(cast, TRIGGER if cast in search.triggers else DEFERRED, cast)
    for op, cast in uses.pending.items():
        mark(op, PENDING, cast)
    used = {groups.of(it) for it in (*groups.casts, *groups.escaping)}
    for op in ops_in(function.block):
        if op in groups.members and groups.of(op) not in used:
            used.add(groups.of(op))
            op.attributes[NEVER_RUN] = SET


def _mark_unreplayed(function: typed.FunctionOp) -> None:
    ops = list(ops_in(function.block))
    cast = {variable_of(it.operands[0]) for it in ops if isinstance(it, typed.ReplayOp)}
    for op in ops:
        if isinstance(op, typed.VariableOp) and op.has("lazy") and op not in cast:
            op.attributes[NEVER_RUN] = SET


@dataclass(frozen=True)
class FindGroupsPass(ModulePass):
    """Mark each cast of H-hat's lazy data as a trigger or as deferred, and what waits for it."""

    name = "hhat-find-groups"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        effects, types = Effects(op), typed.definitions_in(op)
        if not effects.functions or _FOUND in op.attributes:
            return
        with Errors() as errors:
            for function in effects.functions.values():
                if any(it.kind or it.has("lazy") for it in ops_in(function.block)):
                    with errors.caught():
                        _find(function, effects, types)
                        _mark_unreplayed(function)
        op.attributes[_FOUND] = SET
