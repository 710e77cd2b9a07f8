"""Harn's rule that a function with a declared result returns on every path.

It goes by the syntax alone: a `for` may always end, and a bare name covers no `match`.
"""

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
            return syntax.loops_for_ever(statement) and not _breaks(statement.body)
        case syntax.Binding() | syntax.Assignment():
            return _returns(statement.value)
        case _:
            return False


def missing_bools(arms: list[syntax.Arm]) -> list[bool]:
    """The bools for which no arm has a literal and no guard."""
    covered = [it.value for arm in arms if not arm.guard for it in arm.literals]
    return [value for value in (True, False) if not any(it is value for it in covered)]


def _breaks(node: object) -> bool:
    """Whether a `break` in here leaves the loop around it."""
    if isinstance(node, syntax.Jump):
        return node.span.text == "break"
    if isinstance(node, syntax.While | syntax.For):
        return False
    if isinstance(node, syntax.Node):
        return _breaks(list(vars(node).values()))
    return isinstance(node, list) and any(_breaks(child) for child in node)
