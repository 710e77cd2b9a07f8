"""Makes a failing case smaller for as long as it still fails."""

from dataclasses import replace

from . import model
from .evaluator import evaluate
from .semantics import Unusable

_MAX_TRIALS = 400
_REMOVABLE = (model.Statement, model.Function)


def shrink(case, fails, variants, is_runnable):
    """`fails` says whether a case still shows the fault."""
    trials, position, progressed = 0, 0, False
    while trials < _MAX_TRIALS:
        for variant in list(variants(case.program))[position:]:
            smaller = case._replace(program=variant)
            if is_runnable(smaller):
                trials += 1
                if fails(smaller):
                    case, progressed = smaller, True
                    break
            position += 1
        else:
            if not progressed:
                break
            position, progressed = 0, False
    return case


def variants(program):
    return map(model.rebuilt, _variants(program))


def is_runnable(case):
    """A variant may have lost a name that it uses, or the step that ends a loop."""
    try:
        case.rendered()
        case.program.function(model.ENTRY)
        for arguments in case.inputs:
            evaluate(case.program, arguments)
    except (Unusable, LookupError):
        return False
    return True


def _variants(tree):
    """Each tree that is one edit smaller, the larger edits first."""
    if isinstance(tree, tuple):
        for index, item in enumerate(tree):
            yield from (tree[:index] + it + tree[index + 1 :] for it in _stand_ins(item))
        for index, item in enumerate(tree):
            yield from ((*tree[:index], it, *tree[index + 1 :]) for it in _variants(item))
        return
    if isinstance(tree, model.Expression) and not isinstance(tree, model.Constant | model.Variable):
        parts = [it for it in model.walk(tree) if it is not tree and it.type == tree.type]
        yield from parts[:3]
        yield from map(
            model.Constant, {"int": [1], "float": [1.0], "bool": [True, False]}.get(tree.type, ())
        )
    for name in ("where", "shortcut", "depth_limit"):
        if getattr(tree, name, None):
            yield replace(tree, **{name: None})
    for name, held in model.children(tree):
        yield from (replace(tree, **{name: it}) for it in _variants(held))


def _stand_ins(item):
    if isinstance(item, _REMOVABLE):
        yield ()
    if isinstance(item, model.If):
        yield from filter(None, (item.if_true, item.if_false))
    if isinstance(item, model.While):
        yield item.body + item.step
