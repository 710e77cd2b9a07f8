"""Parses a file straight into `hhat` ops, and enforces the shapes that need no callee."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects.builtin import LocationAttr, StringAttr
from xdsl.ir import Attribute, Block, Region

from ...dialects.attributes import location, text_attr
from ...dialects.hhat import written
from ...dialects.hhat.base import KIND, fault, flags
from ...dialects.hhat.types import CODE, kind_attr, type_attr
from ...dialects.hhat.written import Node, unmodified
from ...support.diagnostics import Errors, SourceError
from ...support.source import Source, Span
from ..grammar import Grammar, Token, UnexpectedToken
from ..language import Services
from .lexer import BAD, NAME, error_in, shape_error, tokens_of
from .recovery import without_item

N = TypeVar("N", bound=Node)

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "{": "{", "}": "}"}
_PIECE = re.compile(rf"\\(?P<escape>.)|\{{(?P<name>{NAME})\}}|[^\\{{]+|\{{")


class Import(NamedTuple):
    sort: str
    path: list[str]
    where: Node


class Parsed(NamedTuple):
    imports: list[Import]
    definitions: list[written.DefineOp]


def node(
    kind: type[N],
    where: Token | Node | LocationAttr,
    parts: Iterable[Node] = (),
    text: str | None = None,
    attributes: dict[str, Attribute] | None = None,
    items: Iterable[Node] | None = None,
) -> N:
    if isinstance(where, Token):
        where = location(where.span.place)
    made = kind.create(
        operands=[it.results[0] for it in parts],
        result_types=[type_attr(CODE)],
        properties={} if text is None else {"word": text_attr(text)},
        attributes=attributes or {},
        regions=[] if items is None else [Region(_block_of(items))],
        location=where.location if isinstance(where, Node) else where,
    )
    if text and (backend := made.inferred_kind()):
        made.attributes[KIND] = kind_attr(backend)
    return made


def _block_of(items: Iterable[Node]) -> Block:
    """Each op comes after its operands."""
    reverse: list[Node] = []
    pending = list(items)
    while pending:
        reverse.append(pending.pop())
        pending += reverse[-1].parts
    return Block(reverse[::-1])


def _segments(path: Node) -> list[str] | None:
    later: list[str] = []
    while isinstance(path, written.DotOp):
        later.append(path.text)
        path = path.parts[0]
    return [path.text, *reversed(later)] if isinstance(path, written.NameOp) else None


def _all_or_none(items: Sequence[Node], kind: type[Node], message: str) -> None:
    for item in items:
        if isinstance(item, kind) != isinstance(items[0], kind):
            raise fault(1, item, message)


def _define(
    sort: str,
    name: Token,
    modifiers: Sequence[Node] | None,
    members: Sequence[Node],
    type: Node | None,
    body: Node | None = None,
) -> written.DefineOp:
    typed = () if type is None else (type,)
    lists = [node(written.ListOp, name, it) for it in (modifiers or (), members, typed)]
    parts = [*lists, body or node(written.ListOp, name)]
    return node(written.DefineOp, name, parts, name.text, {"sort": StringAttr(sort)})


class _Builder:
    def start(self, imports: list[Import], definitions: Any, main: Any) -> Parsed:
        return Parsed(imports, [*definitions, *([main] if main else [])])

    def imports(self, *lists: list[Import]) -> list[Import]:
        return [it for some in lists for it in some]

    use = imports

    def definitions(self, *parts: Node) -> Sequence[Node]:
        return parts

    params = mods = definitions

    def sort(self, word: Token) -> str:
        return word.text

    def group(self, sort: str, *trees: list[Import]) -> list[Import]:
        return [it._replace(sort=sort) for tree in trees for it in tree]

    def leaf(self, path: Node, modifiers: Sequence[Node] | None) -> list[Import]:
        if modifiers:
            raise fault(27, modifiers[0], "an import takes no modifiers")
        return [Import("", _segments(path) or [], path)]

    def branch(self, path: Node, modifiers: Any, *trees: list[Import]) -> list[Import]:
        (first,) = self.leaf(path, modifiers)
        return [it._replace(path=first.path + it.path) for tree in trees for it in tree]

    def main(self, word: Token, body: Node) -> Node:
        return _define("main", word, None, (), None, body)

    def function(self, sort: Token, name: Token, *rest: Any) -> Node:
        return _define(sort.text, name, *rest)

    def modifier(self, name: Token, holder: Token, members: Any, type: Node, body: Any) -> Node:
        if holder.text != "self":
            raise shape_error("a modifier's first parameter is `self`", holder.span)
        _all_or_none(body.items, written.HookOp, "a modifier's items are all hooks, or none is")
        return _define("modifier", name, None, members, type, body)

    def super_type(self, name: Token, *entries: Node) -> Node:
        return _define("super-type", name, None, entries, None)

    def wrapper(self, name: Token, modifiers: Any, type: Node) -> Node:
        return _define("type", name, modifiers, (), type)

    def record(self, name: Token, modifiers: Any, *members: Node) -> Node:
        _all_or_none(members, written.PairOp, "a type has members or variants, but not both")
        return _define("type", name, modifiers, members, None)

    def constant(self, declared: Node, value: Node) -> Node:
        name, _ = unmodified(declared.parts[0])
        lists = [node(written.ListOp, name, it) for it in ((), [declared], ())]
        attributes: dict[str, Attribute] = {"sort": StringAttr("const")}
        return node(written.DefineOp, name, [*lists, value], name.text, attributes)

    def param(self, name: Token, modifiers: Any, type: Node) -> Node:
        return self.pair(self.modified(self.name(name), modifiers), type)

    def variant(self, name: Token, *members: Node) -> Node:
        return node(written.ListOp, name, members, name.text)

    def array_type(self, start: Token, item: Node, modifiers: Any) -> Node:
        return self.modified(self.array(start, item), modifiers)

    def modified(self, base: Node, modifiers: Sequence[Node] | None) -> Node:
        return node(written.ModifyOp, base, [base, *modifiers]) if modifiers else base

    def plain_mod(self, name: Token, nested: Sequence[Node] | None) -> Node:
        return node(written.ModifierOp, name, nested or (), name.text)

    def valued_mod(self, name: Token, value: Node) -> Node:
        return node(written.ModifierOp, name, [value], name.text, flags(valued=True))

    def block(self, start: Token, *items: Node) -> Node:
        return node(written.BlockOp, start, items=items)

    def hook(self, name: Token, arm: Node) -> Node:
        return node(written.HookOp, name, [arm], name.text[1:])

    def assignment(self, first: Node, *values: Node) -> Node:
        if len(values) > 2 or (len(values) == 2 and not isinstance(values[0], written.DotOp)):
            raise fault(1, values[1], "a second `=` can only give a variant's one member")
        if len(values) == 2:
            # `E.v.m = x` is short for `E.v.{m=x}`.
            member, value = values
            field = self.field(node(written.NameOp, member, (), member.text), value)
            values = (self.with_fields(member.parts[0], (member, field)),)
            member.drop_all_references()
        return node(written.SetOp, first, [first, *values]) if values else first

    def yielded(self, mark: Token, value: Node) -> Node:
        return node(written.YieldOp, mark, [value])

    def fields(self, start: Token, *fields: Node) -> Any:
        _all_or_none(fields, written.SetOp, "fields are all named, or none is")
        return start, *fields

    def field(self, first: Node, value: Node | None) -> Node:
        if value is None:
            return first
        if not isinstance(first, written.NameOp):
            raise fault(1, first, "expected the name of a member before `=`")
        return node(written.SetOp, first, [first, value])

    def bare_fields(self, fields: Any) -> Node:
        return node(written.FieldsOp, fields[0], [node(written.ListOp, fields[0]), *fields[1:]])

    def with_fields(self, base: Node, fields: Any) -> Node:
        return node(written.FieldsOp, base, [node(written.ListOp, base, [base]), *fields[1:]])

    def cast(self, value: Node, star: Token, modifiers: Any, type: Node) -> Node:
        return node(written.CastOp, star, [value, type, *(modifiers or ())])

    def dot(self, base: Node, name: Token) -> Node:
        return node(written.DotOp, name, [base], name.text)

    def apply(self, base: Node, *arguments: Node) -> Node:
        return node(written.ApplyOp, base, [base, *arguments])

    def call(self, callee: Node, *rest: Any) -> Node:
        *arguments, body = rest
        if _segments(unmodified(callee)[0]) is None:
            raise fault(1, callee, "only a name can be called", "write `.( )` after a value")
        _all_or_none(arguments, written.PairOp, "arguments are all options, or none is")
        parts = [callee, *arguments, *([body] if body else [])]
        return node(written.CallOp, callee, parts, None, flags(block=body))

    def pair(self, left: Node, right: Node) -> Node:
        return node(written.PairOp, left, [left, right])

    def name(self, name: Token) -> Node:
        return node(written.NameOp, name, (), name.text)

    def array(self, start: Token, *items: Node) -> Node:
        return node(written.ArrayOp, start, items)

    def literal(self, token: Token) -> Node:
        if token.type != "STRING":
            return node(written.LiteralOp, token, (), token.text)
        source, start, end = token.span
        parts: list[Node] = []
        text = ""
        for piece in _PIECE.finditer(source.text, start + 1, end - 1):
            if piece["name"]:
                name = Token("NAME", Span(source, *piece.span("name")))
                parts += [self._string(token, text)] * bool(text) + [self.name(name)]
                text = ""
            elif piece["escape"] in _ESCAPES:
                text += _ESCAPES[piece["escape"]]
            elif piece["escape"] or piece[0] == "{":
                help = 'write `{name}`, or one of `\\n \\t \\\\ \\" \\{ \\}`'
                where = Span(source, *piece.span())
                raise shape_error(f"`{piece[0]}` means nothing in a string", where, help)
            else:
                text += piece[0]
        if not parts:
            return self._string(token, text)
        return node(written.InterpolateOp, token, parts + [self._string(token, text)] * bool(text))

    def _string(self, where: Token, text: str) -> Node:
        return node(written.LiteralOp, where, (), text, flags(string=True))


_GRAMMAR = Grammar(
    Path(__file__).with_name("hhat.lark").read_text(encoding="utf-8"),
    _Builder(),
    words={"INT": "an integer", "HOOK": "a hook", "BOOL": "a truth value"},
)


def parse(source: Source, services: Services) -> Parsed:
    _GRAMMAR.load(services)
    end = len(source.text.rstrip())
    headers, rest, parsed = list[Token](), tokens_of(source), Parsed([], [])
    with Errors() as errors:
        while tokens := headers + rest:
            try:
                parsed = _parse(tokens, Span(source, end, end))
                break
            except SourceError as error:
                place = error.diagnostic.place
                assert place is not None
                offset = source.offset(place.line, place.column)
                # To leave an item out may empty a block that needs one.
                if not (headers and rest[0].type == "}" and rest[0].span.start == offset):
                    errors.add(error)
                headers, rest = without_item(tokens, offset)
    return parsed


def _parse(tokens: list[Token], end: Span) -> Parsed:
    try:
        return _GRAMMAR.parse_tokens(tokens, "start", end)
    except UnexpectedToken as error:
        if error.token.type == BAD:
            raise error_in(error.token) from None
        raise shape_error(error.diagnostic.message, error.token.span) from None
