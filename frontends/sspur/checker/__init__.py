"""Checks the types and effects of each definition on its own, against the signatures of the rest.

An expected type flows inward, and is an `Unknown` where nothing is expected yet.
"""

from collections import defaultdict
from collections.abc import Sequence

from ....support.diagnostics import Errors
from ....support.source import Span
from .. import syntax
from ..declarations import Declarations, generics_of
from ..errors import Unsupported
from ..facts import Facts
from .definitions import DefinitionChecker


def check_program(declarations: Declarations, definitions: list[syntax.Definition]) -> Facts:
    facts = Facts()
    users: dict[object, list[tuple[syntax.Node, Span]]] = defaultdict(list)
    examples = [
        it for function in declarations.functions.values() for it in function.clauses_of("ex")
    ]
    with Errors() as errors:
        for definition in (*definitions, *examples):
            with errors.caught():
                for target, where in _check(definition, declarations, facts):
                    users[target].append((definition, where))

    if facts.kernels:
        from ..kernels.checker import require_plain_callees

        require_plain_callees(declarations, facts)
    pending = list(facts.refused)
    for refused in pending:
        for user, where in users[refused]:
            if user not in facts.refused:
                facts.refused[user] = facts.refused[refused].through(refused.span.text, where)
                pending.append(user)
    return facts


def _check(
    definition: syntax.Definition | syntax.Clause, declarations: Declarations, facts: Facts
) -> Sequence[tuple[object, Span]]:
    """Gives what it uses, and where."""
    if isinstance(definition, syntax.Function) and declarations.is_kernel_code(definition):
        from ..kernels.checker import check_kernel_code

        code = facts.kernels[definition] = check_kernel_code(definition, declarations)
        return [(callee, call.span) for call, callee in code.callees.items()]
    is_test = isinstance(definition, syntax.Test | syntax.Clause)
    checker = DefinitionChecker(declarations, facts, {} if is_test else generics_of(definition))
    try:
        checker.definition(definition)
    except Unsupported as refusal:
        facts.refused[definition] = refusal
    return checker.uses
