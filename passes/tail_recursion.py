"""Turns tail recursion into loops."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block
from xdsl.passes import ModulePass

from ..dialects.attributes import callee_name
from ..dialects.builder import Builder
from ..dialects.functions import entry_block, functions_of, is_tail_call
from .editing import erase


@dataclass(frozen=True)
class TailRecursionPass(ModulePass):
    """Turn a function's tail calls to itself into branches to its start."""

    name = "core-loop-tail-calls"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for name, function in functions_of(op).items():
            ends = [block.last_op for block in function.body.blocks]
            calls = [
                (call, end)
                for end in ends
                if end
                and (call := end.prev_op)
                and is_tail_call(call)
                and callee_name(call) == name
            ]
            if not calls:
                continue
            header = entry_block(function)
            entry = Block(arg_types=header.arg_types)
            function.body.insert_block_before(entry, header)
            Builder(entry, function.location).branch(header, entry.args)
            for call, end in calls:
                Builder.ahead_of(call).branch(header, call.operands)
                erase(end)
                erase(call)
