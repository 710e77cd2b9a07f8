"""Turns each probe into a check at the edge of the values that reached it.

Inputs sit at the ends of their domains, so the extreme that was seen is often the true one. A check
that just holds can then be proved, and one that just fails shows any prover that is off by one.
"""

from . import model
from .model import Constant, compare

_FAILING = 0.45
"""The share of checks that the most extreme value fails."""


def settle(program, seen, generator):
    def change(node):
        if not isinstance(node, model.Probe):
            return node
        values = [it for it in seen.get(node, ()) if type(it) is int] or [0]
        # A check that every run fails would hide all that comes after it.
        fails = generator.chance(_FAILING if min(values) < max(values) else 0.1)
        make = _condition if node.type == model.BOOL else _arithmetic
        return make(node, min(values), max(values), fails, generator)

    return model.rebuilt(program, change)


def _rises(low, high, generator):
    """Whether to test the upper end. The limit of the type is no use."""
    if (low <= generator.least) != (high >= generator.most):
        return low <= generator.least
    return generator.chance(0.6)


def _condition(probe, low, high, fails, generator):
    if probe.other is None:
        rises = _rises(low, high, generator)
    else:
        rises = abs(high) < abs(low) if abs(high) != abs(low) else generator.chance(0.5)
    relation, bound = ("<", high - fails) if rises else (">", low + fails)
    is_strict = generator.chance(0.5)
    bound = generator.clamped(bound + is_strict * (1 if rises else -1))
    relation += "" if is_strict else "="
    if probe.other is None:
        return compare(relation if generator.chance(0.9) else "!=", probe.subject, bound)
    other = generator.op("+", probe.other, bound) if bound else probe.other
    return compare(relation, probe.subject, other)


def _arithmetic(probe, low, high, fails, generator):
    op, subject, rises = generator.op, probe.subject, _rises(low, high, generator)
    extreme = high if rises else low
    if generator.chance(0.35):
        zero_at = generator.clamped(extreme + (not fails) * (1 if rises else -1))
        return op(generator.pick("/", "%"), Constant(100), op("-", subject, zero_at))
    if abs(extreme) > 1 and generator.chance(0.3):
        factor = generator.clamped(generator.most // abs(extreme) + fails)
        return op("/", op("*", subject, factor), factor or 1)
    room = generator.most - high + fails if rises else generator.least - low - fails
    return op("%", op("+", subject, generator.clamped(room)), 7)
