"""Checks moves and borrows, and marks where each variable's value is dropped."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass

from ...dialects.builder import Builder
from ...dialects.hhat import typed
from ...dialects.hhat.base import SET, HatOp, add, fault, flags
from ...dialects.hhat.typed import is_place, is_whole, ops_in, path_of, reference_behind
from ...dialects.hhat.types import VOID, Definitions, Kind, type_of
from ...support.diagnostics import Errors, SourceError
from .flow import Flow
from .places import Path, changed_by, consumes, may_overlap, mention_of, name_of, path_to

_UNSET, _HELD, _MOVED = "unset", "held", "moved"
_DROPPED = "hhat.dropped"
"""On a module: its drops have been inserted."""


class _Holdings(Flow):
    """Whether each variable has a value."""

    def step(self, op: HatOp) -> None:
        if isinstance(op, typed.VariableOp):
            self.state[op.result] = frozenset([_UNSET])
        elif isinstance(op, typed.AssignOp) or consumes(op):
            root = path_of(op.operands[0])[0]
            if root in self.state and is_whole(op.operands[0]):
                self.state[root] = frozenset([_MOVED if consumes(op) else _HELD])


class _Loan(NamedTuple):
    root: SSAValue
    by: HatOp
    path: Path = ()

    @property
    def is_of_owner(self) -> bool:
        """Whether it lends storage of this function's, and not what a reference leads to."""
        return not type_of(self.root).is_reference


class _Checker(_Holdings):
    """Beside what `_Holdings` knows, the state has the loans of each `(holder,)`."""

    def __init__(
        self, function: typed.FunctionOp, others: Mapping[str, typed.FunctionOp], errors: Errors
    ) -> None:
        super().__init__(function)
        self._functions, self._errors = others, errors
        self._misused: set[SSAValue] = set()
        """A variable gets one error, since its later ones may follow from that."""
        self._order: dict[Operation, int] = {it: at for at, it in enumerate(ops_in(function.block))}
        self._last_user = {
            path_of(operand)[0]: op
            for op in ops_in(function.block)
            if not isinstance(op, typed.PlaceOp)
            for operand in op.operands
        }

    def _loans(self) -> list[tuple[SSAValue, _Loan]]:
        held = (it for it in self.state.items() if type(it[0]) is tuple)
        return [(holder, loan) for (holder,), loans in held for loan in loans]  # pyright: ignore

    def _lend(self, holder: SSAValue, loans: frozenset[_Loan]) -> None:
        if loans:
            self.state[holder,] = loans | self.facts((holder,))

    def _carried(self, value: SSAValue) -> frozenset[_Loan]:
        return self.facts((path_of(value)[0],))

    def step(self, op: HatOp) -> None:
        if isinstance(op, typed.PlaceOp):
            return
        written = list(changed_by(op, self._functions))
        for at, operand in enumerate(op.operands):
            if is_place(operand) and (root := path_of(operand)[0]) not in self._misused:
                try:
                    self._access(op, operand, operand in written, at == 0 and consumes(op))
                except SourceError as error:
                    self._misused.add(root)
                    self._errors.add(error)
        super().step(op)
        carried = frozenset(it for value in op.operands for it in self._carried(value))
        match op:
            case typed.BorrowOp():
                self._lend(op.result, carried | {_Loan(path_of(op.operands[0])[0], op)})
            case typed.ForOp() if len(op.operands) == 1:
                loan = _Loan(path_of(op.operands[0])[0], op, path_to(op.operands[0]))
                self._lend(op.block.args[0], carried | {loan})
            case typed.AssignOp() if type_of(op.operands[0]).is_reference:
                for loan in carried:
                    is_temporary = loan.root not in self.state and loan.is_of_owner
                    if is_temporary and isinstance(loan.by, typed.BorrowOp):
                        raise fault(
                            20, loan.by, "this reference outlives the value that it borrows"
                        )
                self._lend(path_of(op.operands[0])[0], carried)
            case typed.LeaveOp() if op.operands[1:] and type_of(op.operands[1]).is_reference:
                scope = op.operands[0].owner.parent_op()
                assert scope is not None
                self._lend(scope.results[0], carried)
            case typed.ReturnOp():
                if any(it.is_of_owner for it in carried):
                    message = "a reference can be returned only if it comes from a parameter's"
                    raise fault(20, op, message)
            case typed.InvokeOp() | typed.CopyOp() | typed.MoveOp() if op.type.is_reference:
                self._lend(op.result, carried)
        if not isinstance(op, typed.ForOp):
            self._release(op)

    def passed(self, op: HatOp) -> None:
        if isinstance(op, typed.ForOp):
            self._release(op)
            self.state.pop((op.block.args[0],), None)

    def _release(self, op: HatOp) -> None:
        for root in (path_of(it)[0] for it in op.operands):
            is_walk = isinstance(root.owner.parent_op(), typed.ForOp) and isinstance(
                root.owner, Block
            )
            if self._last_user.get(root) is op and root not in self.state and not is_walk:
                self.state.pop((root,), None)

    def _access(self, op: HatOp, place: SSAValue, writes: bool, takes: bool) -> None:
        root, where, name = path_of(place)[0], mention_of(place), name_of(place)
        is_part = not is_whole(place)
        for _, loan in self._loans():
            if loan.root is not root:
                continue
            if isinstance(loan.by, typed.ForOp):
                if (writes or takes) and may_overlap(loan.path, path_to(place)):
                    raise fault(19, where, f"{name} cannot change while a `for` goes over it")
            elif takes and not is_part:
                raise fault(20, where, f"{name} cannot be moved while it is borrowed")
            elif writes or (loan.by.has("exclusive") and not self._came_first(op, where, loan)):
                verb = "borrowed again" if isinstance(op, typed.BorrowOp) else "used"
                help = "mutable or lazy data has one reference at a time"
                raise fault(19, where, f"{name} cannot be {verb} while it is borrowed", help)
        if takes and is_part and (isinstance(op, typed.MoveOp) or reference_behind(place)):
            holder = "a reference" if reference_behind(place) else "a part of " + name
            is_strict = type_of(place).kind == Kind.CPU
            help = "borrow it with `<&>`" + ", or `copy( )` it" * is_strict
            raise fault(18, where, f"`{type_of(place)}` cannot be moved out of {holder}", help)
        facts = self.facts(root)
        if isinstance(op, typed.AssignOp) and place is op.operands[0] and not is_part:
            if op.has("once") and facts != {_UNSET}:
                raise fault(15, where, f"{name} is immutable", "declare it with `<mut>`")
        elif _MOVED in facts:
            certainty = "has" if len(facts) == 1 else "may have"
            raise fault(
                17, where, f"{name} {certainty} been moved", "pass a `copy( )`, or borrow it"
            )
        elif _UNSET in facts:
            certainty = "has" if len(facts) == 1 else "may have"
            raise fault(16, where, f"{name} {certainty} no value here")

    def _came_first(self, op: HatOp, mention: Operation, loan: _Loan) -> bool:
        """Whether the loan is only a later argument's, of a call that reads this one in place."""
        is_call = isinstance(op, typed.InstructionOp | typed.InvokeOp)
        return is_call and self._order[mention] < self._order[loan.by] < self._order[op]

    def ends(self, variable: typed.VariableOp, where: HatOp | Block) -> None:
        self.state.pop((variable.result,), None)
        if not isinstance(where, typed.ReturnOp):
            self._expire({it for _, it in self._loans() if it.root is variable.result})

    def _expire(self, loans: set[_Loan]) -> None:
        for holder, loan in self._loans() if loans else ():
            if loan not in loans:
                continue
            if loan.is_of_owner and _outlives(holder, loan.root):
                raise fault(20, loan.by, f"this reference outlives {name_of(loan.root)}")
            self.state[holder,] -= {loan}

    def watched(self) -> set[Block | None]:
        return {_block_of(it) for holder, loan in self._loans() for it in (holder, loan.root)}

    def closes(self, block: Block) -> None:
        for holder, _ in self._loans():
            if _block_of(holder) is block and not isinstance(holder.owner, Block):
                self.state.pop((holder,), None)
        self._expire({it for _, it in self._loans() if _block_of(it.root) is block})

    def falls_out(self, op: HatOp) -> None:
        if isinstance(op, typed.FunctionOp) and op.gives != VOID:
            name = op.text.rpartition(".")[0]
            raise fault(
                24, op, f"`{name}` can reach its end without a value", "return one with `::`"
            )
        if op.results and op.type != VOID:
            raise fault(24, op, "a path through this yields no value", "give one with `::`")


def _block_of(value: SSAValue) -> Block | None:
    return value.owner.parent if isinstance(value.owner, Operation) else value.owner


def _outlives(holder: SSAValue, owner: SSAValue) -> bool:
    """A temporary of the owner's own block, or of one within it, is only being abandoned."""
    if isinstance(holder.owner, typed.VariableOp):
        return True
    home = _block_of(owner)
    return home is not None and not home.is_ancestor(holder.owner)


@dataclass(frozen=True)
class CheckOwnershipPass(ModulePass):
    """Check H-hat's assignments, moves and borrows."""

    name = "hhat-check-ownership"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = typed.functions_in(op)
        with Errors() as errors:
            for function in () if _DROPPED in op.attributes else functions.values():
                with errors.caught():
                    _Checker(function, functions, errors).run()


class _Drops(_Holdings):
    def __init__(self, function: typed.FunctionOp, definitions: Definitions) -> None:
        super().__init__(function)
        self._definitions = definitions
        attachments = (it for it in ops_in(function.block) if isinstance(it, typed.AttachOp))
        self._hooked = {value for it in attachments for value in it.operands}
        self.found: dict[tuple[HatOp | Block, typed.VariableOp], bool] = {}
        """Each end of a variable that may have a value, and whether it also may have none."""

    def ends(self, variable: typed.VariableOp, where: HatOp | Block) -> None:
        facts, type = self.facts(variable.result), variable.type
        is_owner = not type.is_reference and not self._definitions.is_copied(type)
        if _HELD in facts and (is_owner or variable.result in self._hooked):
            self.found[where, variable] = len(facts) > 1


@dataclass(frozen=True)
class InsertDropsPass(ModulePass):
    """Drop each of H-hat's variables where its scope ends, the latest first."""

    name = "hhat-insert-drops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions, definitions = typed.functions_in(op), typed.definitions_in(op)
        if not functions or _DROPPED in op.attributes:
            return
        for function in functions.values():
            drops = _Drops(function, definitions)
            drops.run()
            order = {it: at for at, it in enumerate(ops_in(function.block))}
            for (where, variable), maybe in sorted(
                drops.found.items(), key=lambda it: -order[it[0][1]]
            ):
                is_end = isinstance(where, Block)
                ir = Builder(where, variable.location) if is_end else Builder.ahead_of(where)
                add(ir, typed.DropOp, [variable.result], attributes=flags(maybe=maybe))
        op.attributes[_DROPPED] = SET
