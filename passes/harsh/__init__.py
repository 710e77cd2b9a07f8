"""Harsh's rewrites, each from runs to runs."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.harsh import locating, root_of, set_spelling
from .apply import apply_all
from .facts import Facts, declared_in
from .forms import lay_out
from .pipes import rewrite_pipes
from .unapply import unapply_all


def own_facts(module: ModuleOp) -> Facts:
    with locating(module):
        return declared_in(root_of(module, "harsh"))


def remove_pipes(module: ModuleOp, facts: Facts) -> None:
    with locating(module) as faults:
        rewrite_pipes(root_of(module, "harsh"), facts.arities, {}, faults)


def apply(module: ModuleOp, facts: Facts) -> None:
    with locating(module) as faults:
        apply_all(root_of(module, "harsh"), facts.constructors, faults)
    set_spelling(module, "rust")


def unapply(module: ModuleOp) -> None:
    with locating(module):
        root = root_of(module, "rust")
        lay_out(root)
        unapply_all(root)
    set_spelling(module, "harsh")


@dataclass(frozen=True)
class PipesPass(ModulePass):
    """Turn Harsh's pipes into applications and closures."""

    name = "harsh-pipes"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        remove_pipes(op, own_facts(op))


@dataclass(frozen=True)
class ApplyPass(ModulePass):
    """Turn Harsh's calls, paths and line ends into Rust's tokens."""

    name = "harsh-apply"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply(op, own_facts(op))


@dataclass(frozen=True)
class UnapplyPass(ModulePass):
    """Turn Rust's calls, paths, braces and separators into Harsh's."""

    name = "harsh-unapply"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        unapply(op)
