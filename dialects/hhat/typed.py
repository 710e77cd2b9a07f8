"""The ops that `hhat-resolve` makes: each has its types, and each call its one callee."""

import math
from abc import ABC
from collections.abc import Iterator
from decimal import Decimal
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.irdl import irdl_op_definition
from xdsl.utils.exceptions import VerifyException

from ..attributes import text_of
from .base import MANY, HatOp
from .types import (
    VOID,
    Definition,
    Definitions,
    Kind,
    Type,
    Variant,
    kind_of_name,
    type_attr,
    type_in,
    type_of,
)

PENDING = "pending"
"""On an op: it needs a deferred cast's value, and so waits for the trigger of its `GROUP`."""
GROUP = "group"
"""On a cast of lazy data and on a pending op: a number for the group, within its function."""
TRIGGER, DEFERRED = "trigger", "deferred"
"""On a cast of lazy data to a CPU type: which of the two it is."""


def _items(attribute: Attribute | None) -> tuple[Attribute, ...]:
    return attribute.data if isinstance(attribute, ArrayAttr) else ()


def _rounded_to_odd(text: str) -> float:
    """A double that rounds to the `f32` nearest the text. The nearest double can be a false tie."""
    number, exact = float(text), Decimal(text)
    if not math.isfinite(number) or exact == number or number / math.ulp(number) % 2:
        return number
    return math.nextafter(number, math.inf if exact > number else -math.inf)


class Statement(HatOp, ABC):
    RESULTS: ClassVar = (0, 0)


@irdl_op_definition
class TypeOp(Statement):
    """Defines `type`. The text is its form, and each of `variants` is a name and its members."""

    name = "hhat.definition"

    @staticmethod
    def describe(type: Type, definition: Definition) -> dict[str, Attribute]:
        variants = [
            [
                StringAttr(variant.name),
                *(
                    part
                    for name, member in variant.members.items()
                    for part in (StringAttr(name), type_attr(member))
                ),
            ]
            for variant in definition.variants
        ]
        return {"type": type_attr(type), "variants": ArrayAttr(map(ArrayAttr, variants))}

    @property
    def defined(self) -> Type:
        return type_in(self.attributes["type"])

    @property
    def definition(self) -> Definition:
        variants = (
            Variant(
                text_of(name),
                dict(zip(map(text_of, rest[::2]), map(type_in, rest[1::2]), strict=True)),
            )
            for name, *rest in map(_items, _items(self.attributes.get("variants")))
        )
        return Definition(self.text, tuple(variants))

    def inferred_kind(self) -> Kind:
        return self.defined.kind

    def verify_(self) -> None:
        if not self.has("type"):
            raise VerifyException("it needs a `type`")
        super().verify_()
        for variant in self.definition.variants:
            if any(it.kind > self.kind for it in variant.members.values()):
                raise VerifyException("a member is of a higher kind than its type")


@irdl_op_definition
class FunctionOp(Statement):
    """One copy of a function, whose text is unique and whose result is of the type `gives`.

    `sort` is "main", "fn", "cast", "hook" or "const". `offered` is its name for `--call`.
    """

    name = "hhat.function"
    REGIONS: ClassVar = 1

    @property
    def gives(self) -> Type:
        return type_in(self.attributes.get("gives", type_attr(VOID)))

    @property
    def takes(self) -> list[Type]:
        return [type_of(it) for it in self.block.args]

    def inferred_kind(self) -> Kind:
        if self.note("sort") == "fn":
            return kind_of_name(self.text)
        return max(it.kind for it in (self.gives, *self.takes))

    def verify_(self) -> None:
        super().verify_()
        if any(it.kind > self.kind for it in (self.gives, *self.takes)):
            raise VerifyException("it takes or gives data of a higher kind than its own")


@irdl_op_definition
class EvaluateOp(Statement):
    """The compiler is to call this function of no arguments. A panic is the error `code`."""

    name = "hhat.evaluate"


@irdl_op_definition
class VariableOp(HatOp):
    """Storage until the end of the region. It may be `mut`, `lazy` or `strict`."""

    name = "hhat.variable"
    OPERANDS: ClassVar = (0, 0)

    def verify_(self) -> None:
        super().verify_()
        if self.text and kind_of_name(self.text) != self.type.kind:
            raise VerifyException("its name must have the sigil of its type")


class PlaceOp(HatOp, ABC):
    OPERANDS: ClassVar = (1, 1)

    def inferred_kind(self) -> Kind:
        return self.type.kind


@irdl_op_definition
class UseOp(PlaceOp):
    """The whole of a variable, or again the operand of an instruction that has changed it."""

    name = "hhat.use"


@irdl_op_definition
class MemberOp(PlaceOp):
    """A member of a struct, or of an enum's `variant`. It panics if another is active."""

    name = "hhat.member"


@irdl_op_definition
class IndexOp(PlaceOp):
    """An array's element or an integer's qubit, by any CPU integer. It panics out of range."""

    name = "hhat.index"
    OPERANDS: ClassVar = (2, 2)


@irdl_op_definition
class TargetOp(PlaceOp):
    """What a reference or a box holds."""

    name = "hhat.target"


class AccessOp(HatOp, ABC):
    OPERANDS: ClassVar = (1, 1)


@irdl_op_definition
class CopyOp(AccessOp):
    name = "hhat.copy"


@irdl_op_definition
class MoveOp(AccessOp):
    """Takes the value of a whole variable. With `cast`, a user's cast consumes it."""

    name = "hhat.move"


@irdl_op_definition
class BorrowOp(AccessOp):
    """A reference to a place. If it is `exclusive`, nothing else may use the place meanwhile."""

    name = "hhat.borrow"


@irdl_op_definition
class AddressOp(AccessOp):
    name = "hhat.address"


@irdl_op_definition
class AssignOp(Statement):
    """Stores a value in a place. With `first` it is a declaration's, and with `once` the
    variable must never have had a value."""

    name = "hhat.assign"
    OPERANDS: ClassVar = (2, 2)

    def verify_(self) -> None:
        super().verify_()
        place, value = map(type_of, self.operands)
        if value.name not in (place.name, "!") or value.arguments not in (place.arguments, ()):
            raise VerifyException(f"`{place}` cannot hold `{value}`")


@irdl_op_definition
class ConstantOp(HatOp):
    """A string, a number as Python spells it, or a truth value as 0 or 1."""

    name = "hhat.constant"
    OPERANDS: ClassVar = (0, 0)

    @property
    def number(self) -> int | float:
        if self.type.bare == "f32":
            return _rounded_to_odd(self.text)
        return float(self.text) if self.type.is_float else int(self.text)


@irdl_op_definition
class BuildOp(HatOp):
    """An array, a box, a struct, or the variant that the text names, of its operands.

    A struct of no operands is all zeros and empty arrays.
    """

    name = "hhat.build"


class CallingOp(HatOp, ABC):
    def inferred_kind(self) -> Kind:
        return kind_of_name(self.text)

    def verify_(self) -> None:
        super().verify_()
        if any(type_of(it).kind > self.kind for it in (*self.operands, *self.results)):
            raise VerifyException("it takes or gives data of a higher kind than its own")


@irdl_op_definition
class InstructionOp(CallingOp):
    """A built-in function, or an instruction of a lazy kind. Some have a `function` to apply."""

    name = "hhat.instruction"


@irdl_op_definition
class InvokeOp(HatOp):
    """A call of a `hhat.function`. A library's may get a place for a reference."""

    name = "hhat.invoke"


class ConfiguredOp(HatOp, ABC):
    """After the first operand comes one for each of the `settings`, such as "shots"."""

    OPERANDS: ClassVar = (1, MANY)

    @property
    def settings(self) -> dict[str, SSAValue]:
        names = map(text_of, _items(self.attributes.get("settings")))
        return dict(zip(names, self.operands[1:], strict=False))


@irdl_op_definition
class ConvertOp(ConfiguredOp):
    """A built-in cast. Lazy data is given as a place or a temporary, and `_` is the type `()`."""

    name = "hhat.convert"

    @property
    def is_reflective(self) -> bool:
        """Whether it takes lazy data to the CPU."""
        return self.type.kind == Kind.CPU and type_of(self.operands[0]).kind != Kind.CPU


@irdl_op_definition
class SettingsOp(ConfiguredOp):
    """The settings of a lazy variable. Its casts have them too."""

    name = "hhat.settings"
    RESULTS: ClassVar = (0, 0)


@irdl_op_definition
class AttachOp(Statement):
    """From here on a variable has the hooks that `rt_init` and its kin name. The other operands
    are the variables that hold the modifier's arguments."""

    name = "hhat.attach"
    OPERANDS: ClassVar = (1, MANY)


@irdl_op_definition
class DropOp(Statement):
    """The end of a variable that holds a value, or with `maybe` that does on some paths."""

    name = "hhat.drop"
    OPERANDS: ClassVar = (1, 1)


@irdl_op_definition
class ScopeOp(HatOp):
    """Runs its region, whose argument is its label. Only a `hhat.leave` gives it a value."""

    name = "hhat.scope"
    OPERANDS: ClassVar = (0, 0)
    REGIONS: ClassVar = 1


@irdl_op_definition
class LeaveOp(Statement):
    """Ends the scope with this label, perhaps with a value."""

    name = "hhat.leave"
    OPERANDS: ClassVar = (1, 2)


@irdl_op_definition
class ReturnOp(Statement):
    name = "hhat.return"
    OPERANDS: ClassVar = (0, 1)


@irdl_op_definition
class IfOp(Statement):
    """Runs one of two regions. On a `@bool`, both are recorded, each under that control."""

    name = "hhat.if"
    OPERANDS: ClassVar = (1, 1)
    REGIONS: ClassVar = 2


@irdl_op_definition
class LoopOp(Statement):
    """Repeats its region until that is left."""

    name = "hhat.loop"
    OPERANDS: ClassVar = (0, 0)
    REGIONS: ClassVar = 1


@irdl_op_definition
class ForOp(Statement):
    """Runs its region for each integer between two bounds, or for each element of one array."""

    name = "hhat.for"
    OPERANDS: ClassVar = (1, 2)
    REGIONS: ClassVar = 1


@irdl_op_definition
class RecordOp(Statement):
    """An assignment of a `lazy` CPU variable, which waits for the `hhat.replay`."""

    name = "hhat.record"
    OPERANDS: ClassVar = (1, 1)
    REGIONS: ClassVar = 1


@irdl_op_definition
class ReplayOp(AccessOp):
    """Runs what a `lazy` CPU variable has recorded, and takes its value."""

    name = "hhat.replay"


def is_place(value: SSAValue) -> bool:
    return isinstance(value.owner, PlaceOp)


def path_of(value: SSAValue) -> tuple[SSAValue, list[PlaceOp]]:
    """The variable or temporary that a place lies in, and the steps from there."""
    steps: list[PlaceOp] = []
    while isinstance(step := value.owner, PlaceOp):
        steps.append(step)
        value = step.operands[0]
    return value, steps[::-1]


def is_whole(value: SSAValue) -> bool:
    return all(isinstance(it, UseOp) for it in path_of(value)[1])


def reference_behind(value: SSAValue) -> Type | None:
    """The type of the reference that a place is reached through."""
    root = type_of(path_of(value)[0])
    return root if root.is_reference and not is_whole(value) else None


def ops_in(block: Block) -> Iterator[HatOp]:
    """All, also the nested ones, in the order of the text."""
    # Each option of an `if` nests in the one before, and nested generators would be quadratic.
    pending = [iter(block.ops)]
    while pending:
        if (op := next(pending[-1], None)) is None:
            pending.pop()
        elif isinstance(op, HatOp):
            yield op
            if op.regions:
                pending += [iter(it.block.ops) for it in reversed(op.regions)]


def callees_of(op: HatOp) -> list[str]:
    if isinstance(op, InvokeOp):
        return [op.text]
    if isinstance(op, AttachOp):
        return [op.note(it) for it in op.attributes if it.startswith("rt_")]
    return [op.note("function")] if op.has("function") else []


def functions_in(module: ModuleOp) -> dict[str, FunctionOp]:
    return {op.text: op for op in module.ops if isinstance(op, FunctionOp)}


def definitions_in(module: Operation) -> Definitions:
    ops = module.regions[0].block.ops
    return Definitions({op.defined: op.definition for op in ops if isinstance(op, TypeOp)})


OPS = (
    *(TypeOp, FunctionOp, EvaluateOp, VariableOp, UseOp, MemberOp, IndexOp, TargetOp, CopyOp),
    *(MoveOp, BorrowOp, AddressOp, AssignOp, ConstantOp, BuildOp, InstructionOp, InvokeOp),
    *(ConvertOp, SettingsOp, AttachOp, DropOp, ScopeOp, LeaveOp, ReturnOp, IfOp, LoopOp, ForOp),
    *(RecordOp, ReplayOp),
)
