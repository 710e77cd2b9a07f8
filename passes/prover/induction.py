"""Finds which guesses are invariants, by Houdini's method: drop what fails until nothing does."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from xdsl.ir import Block, SSAValue

from .encoding import Arrival, Call
from .solver import all_of
from .templates import Guess

MAX_QUESTIONS = 300
"""Past this nothing is kept, since a guess may lean on one that is not yet tried."""

_MAX_SINGLED_OUT = 64
"""When z3 gives up on more claims than this at once, they are all dropped."""

Switches = Mapping[Block, Mapping[str, Guess]]
"""For each loop header, the conditions that, when true, make the encoding assume each guess."""


def stated(guess: Guess, call: Call, header: Block, now: Sequence[str] | None = None) -> str:
    """The guess about the header's own arguments, or about these values for them."""
    start: dict[SSAValue, str] = dict(zip(header.args, call.entered[header].values, strict=True))
    return guess.said_of(call.terms, dict(zip(header.args, now or (), strict=False)), start)


def first_turns(call: Call) -> str:
    """The condition that no loop has turned yet. No invariant rules out what can happen then."""
    return call.solver.implying(
        *(
            f"(= {call.terms[argument]} {start})"
            for header, way_in in call.entered.items()
            for argument, start in zip(header.args, way_in.values, strict=True)
        )
    )


def invariants(call: Call, tried: Switches, proved: Sequence[str]) -> list[str]:
    """The switches of the most guesses that hold on the way in, and that each turn keeps true.

    There are none if the solver's patience runs out.
    """
    standing = {header: dict(guesses) for header, guesses in tried.items()}
    ways = [
        (
            header,
            way,
            {
                it: call.solver.define("Bool", stated(guess, call, header, way.values))
                for it, guess in standing[header].items()
            },
        )
        for header in standing
        for way in (call.entered[header], *call.repeated[header])
    ]
    limit, settled = call.solver.questions + MAX_QUESTIONS, 0
    for header, way, claims in cycle(ways):
        if settled == len(ways):
            break
        settled += 1
        while claims := {it: claim for it, claim in claims.items() if it in standing[header]}:
            if call.solver.questions > limit or not call.solver.patience:
                return []
            assumed = [*proved, *(it for guesses in standing.values() for it in guesses)]
            broken = _broken(call, way, claims, assumed)
            if not broken:
                break
            settled = 1
            for switch in broken:
                del standing[header][switch]
    return [switch for guesses in standing.values() for switch in guesses]


def _broken(
    call: Call, way: Arrival, claims: Mapping[str, str], assumed: Sequence[str]
) -> list[str]:
    """Some of the claims that are not proved along this way, or none if all are."""
    solver = call.solver
    answer = solver.ask(
        [solver.implying(way.condition, f"(not {all_of(claims.values())})"), *assumed]
    )
    if answer == "unsat":
        return []
    truths = solver.values(list(claims.values())) if answer == "sat" else ()
    if refuted := [switch for switch, truth in zip(claims, truths, strict=False) if truth is False]:
        return refuted
    if not 1 < len(claims) <= _MAX_SINGLED_OUT or not solver.patience:
        return list(claims)
    items = list(claims.items())
    halves = items[: len(items) // 2], items[len(items) // 2 :]
    return [switch for half in halves for switch in _broken(call, way, dict(half), assumed)]
