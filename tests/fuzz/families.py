"""What the campaign needs of each family of programs."""

from collections.abc import Callable
from typing import NamedTuple

from . import cases, figures, lit_tests, shrinker
from .comparison import ScalarComparison
from .everywhere import generator as wider
from .everywhere.comparison import TOGETHER, ModesComparison
from .everywhere.figures import Figures as ModesFigures
from .heap import failures, generator
from .heap.comparison import HeapComparison
from .heap.figures import Figures

HEAP = "ssp-heap"
"""It stands where the other family has a language."""
EVERYWHERE = "everywhere"
"""An effort that has programs of its own."""


class Family(NamedTuple):
    generate: Callable
    compare: Callable
    variants: Callable
    is_runnable: Callable
    lit_test: Callable
    figures: Callable
    languages: tuple = cases.LANGUAGES
    """Unless one is given, the seeds take them in turn."""
    together: int = 1
    """So many seeds in a row are compared at once."""


_SCALAR = Family(
    *(cases.generate, ScalarComparison.of, shrinker.variants, shrinker.is_runnable),
    *(lit_tests.lit_test, figures.Figures),
)
_HEAP = Family(
    *(lambda _, seed, count: generator.generate(seed, count), HeapComparison.of),
    *(failures.variants, failures.is_runnable, failures.lit_test, Figures),
)
_EVERYWHERE = _SCALAR._replace(
    generate=wider.generate,
    compare=ModesComparison.of,
    figures=ModesFigures,
    languages=wider.LANGUAGES,
    together=TOGETHER,
)


def family_of(language, effort):
    return _HEAP if language == HEAP else _EVERYWHERE if effort == EVERYWHERE else _SCALAR
