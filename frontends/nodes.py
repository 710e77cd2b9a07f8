"""The base of a syntax tree's classes."""

from dataclasses import dataclass
from typing import dataclass_transform


@dataclass_transform(eq_default=False)
class Node:
    """Nodes are told apart by identity, so that later stages can keep facts about each."""

    def __init_subclass__(cls) -> None:
        # With a docstring and no `repr`, making a dataclass takes a fifth of the time.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(eq=False, repr=False)(cls)
