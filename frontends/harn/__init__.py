"""Harn: every function over `int`, `float` and `bool` is compiled, and the others are named."""

from ...dialects.harn import Harn
from ...lowering.harn import ConvertHarnToCorePass
from ...support.diagnostics import Diagnostic, Errors
from ...support.source import Source
from ..language import ENTRY_POINT, Language, Services, Translation
from .emit import emit_module
from .inference import Inference
from .instances import Instance
from .outline import Declaration, read_outline
from .parser import GRAMMAR
from .unsupported import Unsupported


def _translate(source: Source, services: Services) -> Translation:
    GRAMMAR.load(services)
    outline = read_outline(source)
    with Errors() as errors:
        inference = Inference(
            outline, lambda it: services.evaluate(emit_module(outline, [it])), errors
        )
        exported, remarks, refused = _verdicts(inference)
    return Translation(emit_module(outline, exported), remarks, refused)


def _verdicts(
    inference: Inference,
) -> tuple[list[Instance], list[Diagnostic], dict[str, Diagnostic]]:
    """What is exported, what is said of each function, and why the others cannot be called."""
    outline = inference.outline
    entry = outline.entry_point()
    declarations = list(outline.functions.values())
    if entry and entry.keyword == "pipeline":
        declarations.append(entry)

    exported: list[Instance] = []
    remarks: list[Diagnostic] = []
    refused: dict[str, Diagnostic] = {}
    for declaration in sorted(declarations, key=lambda it: it.name.start):
        name, function = declaration.name.text, inference.function(declaration)
        instances = [] if isinstance(function, Unsupported) else inference.as_declared(function)
        blocker = function if isinstance(function, Unsupported) else instances[0].blocker
        exported += [instance for instance in instances if not instance.blocker]
        if blocker:
            remarks.append(_unsupported(name, blocker))
            refusal = remarks[-1]._replace(severity="error")
            if declaration.keyword != "pipeline":
                refused[name] = refusal
            if declaration is entry:
                refused[ENTRY_POINT] = refusal
            continue
        verdict = f"`{name}` is eligible (level {instances[0].level})"
        remarks += [*_warnings(declaration), Diagnostic("note", verdict, declaration.name.place)]
        if instances[0].function.role == "main":
            message = "`main` is the entry point, and cannot be called as a function"
            refused[name] = Diagnostic("error", message, declaration.name)
        elif declaration is entry and declaration.keyword == "fn":
            message = "the entry point must be written `fn main(harness: Harness)`"
            refused[ENTRY_POINT] = Diagnostic("error", message, declaration.name)
    return exported, remarks, refused


def _unsupported(name: str, blocker: Unsupported) -> Diagnostic:
    root = blocker.root
    reason = "" if root is blocker else f"that comes down to {root.construct}, at {root.span.place}"
    return Diagnostic(
        "note", f"`{name}` is unsupported: {blocker.construct}", blocker.span, help=reason
    )


def _warnings(declaration: Declaration) -> list[Diagnostic]:
    message = "`var` is read as `let`; Harn's own VM refuses it"
    return [Diagnostic("warning", message, it.span) for it in declaration.body if it.type == "var"]


HARN = Language(_translate, [Harn], [ConvertHarnToCorePass], c_prefix="harn_scalar_", typed_c=False)
