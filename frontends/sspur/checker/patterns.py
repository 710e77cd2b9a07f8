"""The types of patterns, and the names that they bind."""

from abc import ABC

from ....support.diagnostics import SourceError
from .. import syntax, types
from ..errors import Unsupported, error
from ..facts import Variable
from ..types import Type, show
from .context import Context

LITERAL_TYPES = {bool: types.BOOL, int: types.INT, float: types.F64, str: types.STR}

_Bound = dict[str, list[syntax.Name]]
"""For each name, where it is bound: once in each alternative."""


class PatternChecker(Context, ABC):
    def bind(self, pattern: syntax.Node, type: Type, mutable: bool = False) -> None:
        """Check a pattern against a type, and put its names in the current scope."""
        for name, places in self._names(pattern, type).items():
            variable = Variable(name, self.facts.types[places[0]], mutable)
            for place in places:
                self.declare(place, variable)

    def _names(self, pattern: syntax.Node, type: Type) -> _Bound:
        self.facts.types[pattern] = type
        match pattern:
            case syntax.Name(span):
                return {span.text: [pattern]}
            case syntax.Underscore():
                return {}
            case syntax.Literal(_, value):
                if not types.unify(type, LITERAL_TYPES[value.__class__]):
                    raise _misfit(pattern, type)
                return {}
            case syntax.Tuple():
                return self._tuple(pattern, type)
            case syntax.Alternatives():
                return self._alternatives(pattern, type)
        refusal = self.refuse_construct(pattern) if isinstance(pattern, syntax.Construct) else None
        if types.known(type) in LITERAL_TYPES.values() or isinstance(
            types.known(type), types.Tuple
        ):
            raise _misfit(pattern, type)
        feature = "lists" if isinstance(pattern, syntax.List) else "`Opt` and `Res`"
        raise refusal or Unsupported(feature, pattern.span)

    def _tuple(self, pattern: syntax.Tuple, type: Type) -> _Bound:
        item_types = self.require_tuple(type, len(pattern.items))
        if item_types is None:
            raise _misfit(pattern, type)
        bound: _Bound = {}
        for item, item_type in zip(pattern.items, item_types, strict=True):
            for name, places in self._names(item, item_type).items():
                if bound.setdefault(name, places) is not places:
                    raise error("E_DUPLICATE", f"the pattern binds `{name}` twice", places[0].span)
        return bound

    def _alternatives(self, pattern: syntax.Alternatives, type: Type) -> _Bound:
        first, *others = pattern.options
        bound, found = self._names(first, type), self.facts.types
        for option in others:
            names = self._names(option, type)
            if names.keys() != bound.keys() or not all(
                types.unify(found[names[name][0]], found[bound[name][0]]) for name in names
            ):
                message = "all alternatives must bind the same names, with the same types"
                raise error("E_PATTERN_OR_BINDS", message, option.span)
            for name, places in names.items():
                bound[name] += places
        return bound


def _misfit(pattern: syntax.Node, type: Type) -> SourceError:
    return error("E_PATTERN_TYPE", f"this pattern cannot match `{show(type)}`", pattern.span)
