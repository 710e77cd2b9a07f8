"""H-hat, in its Heather syntax."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...dialects.attributes import place_of
from ...dialects.hhat import Hhat
from ...dialects.hhat.typed import ops_in
from ...lowering.hhat import ConvertHhatToCorePass, lower
from ...passes.hhat.groups import NEVER_RUN, FindGroupsPass
from ...passes.hhat.kinds import CheckConstantsPass, InferKindsPass
from ...passes.hhat.modifiers import ExpandModifiersPass
from ...passes.hhat.ownership import CheckOwnershipPass, InsertDropsPass
from ...passes.hhat.partition import PartitionPass
from ...passes.hhat.resolve import ResolvePass
from ...passes.hhat.resolve.declarations import UNKNOWN
from ...support.diagnostics import Diagnostic, SourceError
from ...support.source import Source
from ..language import Language, Services, Translation
from .constants import evaluate
from .project import Project

CHECKS = (
    ResolvePass,
    CheckConstantsPass,
    InferKindsPass,
    FindGroupsPass,
    CheckOwnershipPass,
    InsertDropsPass,
    ExpandModifiersPass,
    PartitionPass,
)


def _warnings(module: ModuleOp) -> list[Diagnostic]:
    places = (place_of(op) for op in ops_in(module.body.block) if op.has(NEVER_RUN))
    message = "W01: this lazy data is never cast, and so never runs"
    return [Diagnostic("warning", message, it) for it in dict.fromkeys(places)]


def _with_imports(diagnostic: Diagnostic, project: Project) -> Diagnostic:
    """The resolver knows only the files that are imported."""
    if not diagnostic.message.endswith(UNKNOWN):
        return diagnostic
    imports = " or ".join(f"`{it}`" for it in project.imports_of(diagnostic.message.split("`")[1]))
    return diagnostic._replace(help=f"import it with {imports}") if imports else diagnostic


def _translate(source: Source, services: Services) -> Translation:
    project = Project(source, services)
    try:
        module = project.load()
        if services.wanted.as_written:
            return Translation(module, inputs=project.inputs)
        for kind in CHECKS:
            kind().apply(Context(), module)
        warnings = [project.quoted(it) for it in (*_warnings(module), *evaluate(module, services))]
        offered = lower(module, services.wanted.name)
    except SourceError as error:
        error.revise(lambda it: _with_imports(project.quoted(it), project))
        raise
    return Translation(module, warnings, unwanted=offered, inputs=project.inputs)


HHAT = Language(_translate, [Hhat], [*CHECKS, ConvertHhatToCorePass], c_prefix="hhat_")
