"""Harn's rule that a function with a declared result returns on every path.

It goes by the syntax alone: a `for` may always end, and a bare name covers no `match`.
"""

from collections.abc import Iterator

from . import syntax


def always_returns(block: syntax.Block) -> bool:
    return any(_returns(statement) for statement in block)


def _returns(statement: syntax.Statement) -> bool:
    match statement:
        case syntax.Return():
            return True
        case syntax.If(_, _, if_true, if_false):
            return always_returns(if_true) and always_returns(if_false or [])
        case syntax.Match(_, _, arms):
            has_default = any(arm.binds and arm.binds.text == "_" and not arm.guard for arm in arms)
            covers = has_default or not missing_bools(arms)
            return covers and all(always_returns(arm.body) for arm in arms)
        case syntax.While():
            breaks = any(jump.span.text == "break" for jump in jumps(statement.body))
            return syntax.loops_for_ever(statement) and not breaks
        case syntax.Binding() | syntax.Assignment():
            return _returns(statement.value)
        case _:
            return False


def missing_bools(arms: list[syntax.Arm]) -> list[bool]:
    """The bools for which no arm has a literal and no guard."""
    covered = [it.value for arm in arms if not arm.guard for it in arm.literals]
    return [value for value in (True, False) if not any(it is value for it in covered)]


def jumps(node: object) -> Iterator[syntax.Jump]:
    """Each `break` and `continue` in here that belongs to a loop outside."""
    if isinstance(node, syntax.Jump):
        yield node
    elif isinstance(node, syntax.For):
        yield from jumps([node.start, node.end])
    elif isinstance(node, syntax.Node) and not isinstance(node, syntax.While):
        yield from jumps(list(vars(node).values()))
    elif isinstance(node, list):
        for child in node:
            yield from jumps(child)
