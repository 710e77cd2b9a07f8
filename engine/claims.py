"""The entry points of languages, plug-ins and toolchains. A cached run finds them in the cache."""

import os
from functools import cache
from typing import Any, NamedTuple

from .cache import cached
from .fingerprints import of_newel, of_plugin

LANGUAGES = "newel.languages"
PLUGINS = "newel.plugins"


class Claim(NamedTuple):
    """An entry point."""

    name: str
    where: str
    """`module:name`"""
    package: str

    @staticmethod
    def of(entry: Any) -> "Claim":
        return Claim(entry.name, entry.value, entry.dist.name)

    @property
    def is_own(self) -> bool:
        return self.where.startswith("newel.")


loaded_claims: dict[str, list[Claim]] = {}
"""By group, what `--load` has added."""


@cache
def _installed_claims(group: str) -> list[Claim]:
    def discover() -> list[tuple[str, ...]]:
        from importlib.metadata import entry_points

        return [tuple(Claim.of(entry)) for entry in entry_points(group=group)]

    return [*map(Claim._make, cached((group, of_newel()), discover))]


def claims_in(group: str) -> list[Claim]:
    """By rank: Newel's own, those of `--load`, and the others in the order of `sys.path`."""
    claims = [*loaded_claims.get(group, ()), *_installed_claims(group)]
    return sorted(claims, key=lambda it: not it.is_own)


def entry_points_of(group: str) -> dict[str, str]:
    """The `module:name` that has each name of a group."""
    return {it.name: it.where for it in reversed(claims_in(group))}


def fingerprints_of_additions() -> list[bytes]:
    """The plug-ins that are no languages, any of which may have a part in any program."""
    if loaded_claims:
        # Nothing says what else such a file reads, so nothing that it has made is used again.
        return [os.urandom(16)]
    return [of_plugin(it.where.partition(":")[0]) for it in claims_in(PLUGINS)]
