"""Tally, a whole language as a plug-in: functions over integers that trap on overflow."""

from newel.frontends.language import Language

from .dialect import Tally
from .frontend import translate
from .lowering import ConvertTallyToCorePass

TALLY = Language(translate, [Tally], [ConvertTallyToCorePass], c_prefix="tally_")
