"""What becomes of each check of a program in the `release` tier."""

import os
from typing import Literal, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ..dialects import check
from ..dialects.attributes import callee_name, place_of, text_of, user_name
from ..dialects.functions import entry_block, functions_of
from ..passes.analysis.cfg import ops_within
from ..passes.analysis.ranges import Ranges
from ..passes.erase_checks import EraseChecksPass
from ..passes.guard_recursion import GuardRecursionPass
from ..passes.prover.explanations import Explainer, kind_of_check
from ..passes.prover.proofs import Verdict, open_failures
from ..passes.split_contracts import CALL_KIND
from ..support.source import Place
from . import compiler, pipelines
from .exports import exports_of, keep_exports
from .units import Origin

Status = Literal["erased", "hoisted", "kept"]

_Key = tuple[Place, str]

_SIMPLIFIED = "it is never reached, its operands are constant, or an earlier check is the same"


class CheckReport(NamedTuple):
    kind: str
    function: str
    line: int
    column: int
    status: Status
    reason: str


def prove(path: str | os.PathLike[str]) -> list[CheckReport]:
    """Each check in a file's functions, any of which may be called with any arguments."""
    return prove_origin(Origin.of_file(path))[0]


def prove_origin(origin: Origin) -> tuple[list[CheckReport], list[str]]:
    """Also gives the functions that cannot be compiled, and so have no checks to list."""
    with compiler.compiling(origin):
        module, _, refused = compiler.translate(origin)
        compiled = {text_of(export.export_name) for export in exports_of(module)}
        keep_exports(module, lambda export: not export.resume)
        watcher, context = _Watcher(module), Context()
        for step in pipelines.passes_for(
            pipelines.languages_in(module, origin.language), "release"
        ):
            if isinstance(step, EraseChecksPass):
                step.apply(context, module, watcher.hear)
            else:
                step.apply(context, module)
            if isinstance(step, GuardRecursionPass):
                watcher.note_checks()
        return watcher.reports(), [name for name in refused if name and name not in compiled]


def _key(op: Operation) -> _Key | None:
    """Copies of a check share its place. The depth of calls is a limit, not a check."""
    place = place_of(op)
    if place is None or not isinstance(op, check.CheckOp) or isinstance(op, check.DepthOp):
        return None
    kind = kind_of_check(op)
    return place, check.ENTRY_KIND if kind == CALL_KIND.data else kind


def _can_fail(op: Operation) -> bool:
    return bool(open_failures(op, Verdict({})))


class _Watcher:
    """Statuses come from the code that the passes leave, and only reasons from the prover."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._parameters = {
            callee_name(export): [text_of(name) for name in export.parameters]
            for export in exports_of(module)
        }
        self._functions: dict[_Key, str] = {}
        self._reasons: dict[tuple[_Key, bool], tuple[int, str]] = {}

    def note_checks(self) -> None:
        for name, function in functions_of(self._module).items():
            for op in filter(_can_fail, ops_within(function)):
                if key := _key(op):
                    self._functions.setdefault(key, user_name(name))

    def hear(self, op: Operation, verdict: Verdict, ranges: Ranges) -> None:
        key, function = _key(op), op.parent_op()
        if key not in self._functions or not _can_fail(op) or not isinstance(function, FuncOp):
            return
        name, is_open = function.sym_name.data, bool(open_failures(op, verdict))
        # A check is best explained in its own function, and before inlining.
        rank = user_name(name) != self._functions[key] or kind_of_check(op) == CALL_KIND.data
        if (key, is_open) not in self._reasons or rank < self._reasons[key, is_open][0]:
            given = self._parameters.get(name.removesuffix(".body"), [])
            names: dict[SSAValue, str] = dict(zip(entry_block(function).args, given, strict=False))
            self._reasons[key, is_open] = rank, Explainer(ranges, names).reason(op, verdict)

    def reports(self) -> list[CheckReport]:
        statuses: dict[_Key, Status] = {}
        for op in filter(_can_fail, ops_within(self._module)):
            if (
                (key := _key(op))
                and check.GUARD not in op.attributes
                and statuses.get(key) != "kept"
            ):
                statuses[key] = "hoisted" if check.FALLBACK in op.attributes else "kept"
        found: list[CheckReport] = []
        for key, function in sorted(self._functions.items()):
            (place, kind), status = key, statuses.get(key, "erased")
            _, reason = self._reasons.get(
                (key, status != "erased"),
                (0, _SIMPLIFIED if status == "erased" else "no run gets past an earlier check"),
            )
            if status == "hoisted":
                reason = f"tested once, ahead of its loop; {reason}"
            found.append(CheckReport(kind, function, place.line, place.column, status, reason))
        return found
