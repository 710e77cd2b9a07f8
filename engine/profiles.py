"""Recording a program's profile, and giving a program one. A cached run needs no xDSL for it."""

import ctypes
import hashlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

from ..runtime import trials
from ..support import profiles
from ..support.diagnostics import NewelError, UsageError
from ..support.profiles import Branch, Choice, Cost, Function, Profile, Site
from ..support.source import Source
from .files import require_no_input, write_output
from .runner import Code, Runner
from .units import Origin, Selection, Tier

_OUTCOMES: dict[int, profiles.Outcome] = {
    trials.FINISHED: "finished",
    trials.ABANDONED: "abandoned",
    trials.TRAPPED: "trapped",
    trials.DIFFERED: "differed",
}


def _digest(origin: Origin) -> str:
    """Line ends and a byte-order mark play no part."""
    text = Source(origin.name, origin.data.decode(errors="surrogateescape")).text
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def guided(origin: Origin, path: str) -> Origin:
    profile = profiles.read(path)
    if profile.sha256 != _digest(origin):
        is_edited = profile.source == os.path.basename(origin.name)
        subject = "another version of " if is_edited else f"{profile.source!r}, not of "
        raise UsageError(
            f"{path} is a profile of {subject}{origin.name}; `newel run --profile` records it anew"
        )
    return origin._replace(profile=profiles.encode(profile).decode())


class Recorder(Runner):
    """Runs a program that counts what it does."""

    def __init__(self, origin: Origin, tier: Tier, verifying: bool, path: str) -> None:
        if tier == "interp":
            raise UsageError("`--profile` needs a native tier; the counts are the same in each")
        tier = "dev" if tier == "auto" else tier
        super().__init__(origin._replace(recording=True), tier, verifying)
        self._plain = Runner(origin, tier, verifying)
        self._path = path
        self._check_destination()

    def _check_destination(self) -> None:
        path = self._path
        if not os.path.basename(path) or os.path.isdir(path):
            raise UsageError(f"the profile must be a file, not the folder `{path}`")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise NewelError(f"cannot write {path}: its folder does not exist")
        if not os.path.isfile(path):
            return
        require_no_input(path, "the profile")
        with open(path, "rb") as file:
            if not profiles.may_replace(file.read()):
                raise UsageError(f"the profile would replace {path}, which is not a profile")

    def code(self, selection: Selection) -> Code:
        # After a deopt the call starts again, and would be counted twice.
        return self._plain.code(selection) if selection.resume else super().code(selection)

    def save(self, selection: Selection) -> None:
        """Write what the calls of these exports have counted."""
        unit, _, addresses = self.code(selection)
        sites = sorted(map(Site._make, unit.sites), key=lambda it: (it.line, it.column, it))
        name = os.path.basename(self.origin.name)
        profile = Profile(name, _digest(self.origin), 0, [], [], [])
        if sites:
            address = addresses[trials.COUNTERS_SYMBOL]
            profile = _filled(profile, sites, ctypes.cast(address, ctypes.POINTER(ctypes.c_uint64)))
        self._check_destination()
        write_output(self._path, profiles.encode(profile))


def _filled(profile: Profile, sites: Sequence[Site], counters: Any) -> Profile:
    for kind, function, line, column, number, at in sites:
        pair = counters[at], counters[at + 1]
        if kind == "function":
            profile.functions.append(Function(function, line, column, *pair))
        elif kind == "branch":
            profile.branches.append(Branch(function, line, column, number, *pair))
        else:
            guards = [_cost(counters, trials.guard_at(at, it), it) for it in range(1, number - 1)]
            cases = sorted(_cases(counters, at, number))
            profile.choices.append(Choice(function, line, column, number, guards, cases))
    return profile._replace(work=counters[trials.WORK])


def _cases(counters: Any, choice: int, branches: int) -> Iterator[list[Cost]]:
    for index in range(trials.case_count(branches)):
        case = trials.case_at(choice, branches, index)
        eligible = [it for it in range(branches) if counters[case + trials.ELIGIBLE] >> it & 1]
        costs = [_cost(counters, trials.tally_at(case, it), it) for it in eligible]
        if costs and costs[0].runs:
            yield costs


def _cost(counters: Any, tally: int, branch: int) -> Cost:
    outcome = _OUTCOMES[counters[tally + trials.OUTCOME]]
    return Cost(branch + 1, counters[tally + trials.RUNS], counters[tally + trials.COST], outcome)
