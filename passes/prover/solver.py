"""A conversation with z3, in SMT-LIB text, which is far faster to make than z3's Python terms."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

_RESOURCE_LIMIT = 150_000
"""For one question. It counts z3's own steps, not time, so every machine gets the same answer."""
PATIENCE = 3
"""Each "unknown" has used that whole limit, which can take a second, and more tend to follow."""

Answer = Literal["sat", "unsat", "unknown"]


class Solver:
    """Each has a context of its own: in a shared one, answers depend on earlier questions."""

    def __init__(self) -> None:
        import z3

        # Else z3 takes Ctrl-C for itself, and answers "unknown".
        z3.set_param("ctrl_c", False)
        self._evaluate = z3.Z3_eval_smtlib2_string
        self._context: Any = z3.Context()
        self._pending = [
            "(set-option :produce-models true)",
            "(set-option :produce-unsat-assumptions true)",
            f"(set-option :rlimit {_RESOURCE_LIMIT})",
            # From the first `push` on, z3 uses its incremental core and no tactics with clocks.
            "(push)",
        ]
        self._names = 0
        self.questions = 0
        self.patience = PATIENCE
        """After so many more "unknown" answers, z3 is not asked again."""
        self.has_nonlinear_terms = False
        self.exactly = self.declare("Bool")
        """Unless a question assumes this, products and quotients of variables are left open."""

    def close(self) -> None:
        """A context holds 16 MB, which the next one gets far more quickly than fresh memory."""
        self._context = None

    def _send(self, command: str) -> str:
        text, self._pending = "\n".join([*self._pending, command]), []
        return self._evaluate(self._context.ref(), text).strip()

    def _name(self) -> str:
        self._names += 1
        return f"v{self._names}"

    def declare(self, sort: str) -> str:
        name = self._name()
        self._pending.append(f"(declare-const {name} {sort})")
        return name

    def define(self, sort: str, term: str) -> str:
        name = self._name()
        self._pending.append(f"(define-fun {name} () {sort} {term})")
        return name

    def nonlinear(self, term: str) -> str:
        name, self.has_nonlinear_terms = self.declare("Int"), True
        self.state(f"(=> {self.exactly} (= {name} {term}))")
        return name

    def state(self, fact: str) -> None:
        self._pending.append(f"(assert {fact})")

    def implying(self, *facts: str) -> str:
        """A new condition that is true only where all the facts are."""
        name = self.declare("Bool")
        self.state(f"(=> {name} {all_of(facts)})")
        return name

    def ask(self, conditions: Iterable[str]) -> Answer:
        """Whether these conditions, each a declared name, can be true together."""
        if not self.patience:
            return "unknown"
        self.questions += 1
        answer = self._send(f"(check-sat-assuming ({' '.join(conditions)}))")
        self.patience -= answer not in ("sat", "unsat")
        return "sat" if answer == "sat" else "unsat" if answer == "unsat" else "unknown"

    def values(self, terms: Sequence[str]) -> list[int | bool | None]:
        """After "sat", what the terms are in the case that z3 has found."""
        answer = self._send(f"(get-value ({' '.join(terms)}))") if terms else ""
        pairs = re.findall(r" (true|false|\d+|\(- \d+\))\)\)?$", answer, re.MULTILINE)
        if len(pairs) != len(terms):
            return [None] * len(terms)
        return [it == "true" if it.isalpha() else int(re.sub(r"[() ]", "", it)) for it in pairs]

    def conditions_used(self) -> list[str]:
        """After "unsat", the conditions that the proof rests on."""
        return self._send("(get-unsat-assumptions)").strip("()").split()


def number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def all_of(facts: Iterable[str]) -> str:
    return f"(and true {' '.join(facts)})"


def any_of(facts: Iterable[str]) -> str:
    return f"(or false {' '.join(facts)})"


def between(term: str, interval: tuple[int, int]) -> str:
    return f"(<= {number(interval[0])} {term} {number(interval[1])})"
