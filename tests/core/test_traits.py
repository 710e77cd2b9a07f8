"""The shared passes optimise ops that they have never seen, through traits and interfaces."""

import re

from stages import parsed, printed, transformed
from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.interfaces import HasFolderInterface
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.traits import Pure

from newel.dialects.traits import RangeInterface, Repeatable
from newel.engine import registry
from newel.passes.editing import constant_of


class UnaryOp(IRDLOperation):
    operand = operand_def(i64)
    result = result_def(i64)
    assembly_format = "$operand attr-dict"


@irdl_op_definition
class DigitOp(UnaryOp, HasFolderInterface, RangeInterface):
    name = "toy.digit"
    traits = traits_def(Pure())

    def fold(self):
        if isinstance(self.operand.owner, DigitOp):
            return [self.operand]
        number = constant_of(self.operand)
        return None if number is None else [IntegerAttr(number % 10, i64)]

    def result_ranges(self, operands):
        return [(0, 9)]


@irdl_op_definition
class LookUpOp(UnaryOp):
    name = "toy.look_up"
    traits = traits_def(Repeatable())


@irdl_op_definition
class RollOp(UnaryOp):
    name = "toy.roll"


def after(passes, body):
    """The lines of a function of `%a` that gives `%r`."""
    context = registry.new_context()
    context.load_dialect(Dialect("toy", [DigitOp, LookUpOp, RollOp]))
    text = f"func.func @f(%a: i64) -> i64 {{ {body} func.return %r : i64 }}"
    lines = printed(transformed(parsed(text, context), passes)).strip().splitlines()
    return [re.sub(r"^ *(%\w+ = )?| : i64$", "", line) for line in lines[2:-2]]


def test_a_folder_gives_a_constant():
    body = "%c = arith.constant 47 : i64  %d = toy.digit %c  %r = arith.addi %d, %d : i64"
    assert after("core-fold,core-dce", body)[0] == "arith.constant 14"


def test_a_folder_gives_a_value():
    body = "%d = toy.digit %a  %r = toy.digit %d"
    assert after("core-fold", body) == ["toy.digit %a", "func.return %d"]


def test_traits_say_what_may_merge_and_what_may_go():
    names = ["digit", "look_up", "roll"]
    body = " ".join(f"%{name}{copy} = toy.{name} %a" for name in names for copy in "ab")
    body += " %r = toy.roll %a"
    kept = ["toy.look_up %a", *["toy.roll %a"] * 3, "func.return %r"]
    assert after("core-cse", body) == ["toy.digit %a", *kept]
    assert after("core-cse,core-dce", body) == kept


def test_a_range_erases_a_check():
    body = """
    %nine = arith.constant 9 : i64
    %ten = arith.constant 10 : i64
    %r = toy.digit %a
    %unknown = toy.roll %a
    check.bounds %r, %ten else #check.deopt : i64
    check.bounds %r, %nine else #check.deopt : i64
    check.bounds %unknown, %ten else #check.deopt : i64
    """
    kept = [line for line in after("erase-checks", body) if line.startswith("check.")]
    assert kept == [
        "check.bounds %r, %nine else #check.deopt",
        "check.bounds %unknown, %ten else #check.deopt",
    ]
