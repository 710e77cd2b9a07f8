"""The `harsh` dialect: a file as blocks of entries, each entry a run of tokens.

The module says whose spelling the runs have, Harsh's or Rust's.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, Self

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute, Block, Dialect, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoTerminator
from xdsl.utils.exceptions import VerifyException

from ...support.diagnostics import Errors, SourceError
from ...support.source import Source, Span
from ..attributes import TextAttr, error_at, text_attr, text_of
from .attributes import RunAttr, SourceAttr, parse_text
from .lexer import Spelling
from .rules import COMMA_KINDS, Kind
from .tokens import BLOCK, NOTHING, Fault, Run, Token, flattened

BRACES = "{"
_MARKS = {
    Kind.ITEMS: ("",),
    Kind.STATEMENTS: ("", ":", "do:"),
    Kind.FIELDS: ("", "\\"),
    Kind.VARIANTS: ("", "\\"),
}
_SOURCE, _SPELLING = "harsh.source", "harsh.spelling"
_KINDS = {str(it): it for it in Kind}
_KNOWN_KINDS = f"a block holds one of {', '.join(Kind)}"
_INLINE = UnitAttr()
_word = cache(StringAttr)
_gap_attr = lru_cache(maxsize=256)(text_attr)


def _region(ops: Sequence[Operation]) -> Region:
    return Region(Block(ops)) if ops else Region()


def _children(op: Operation) -> list[Any]:
    block, found = op.regions[0].first_block, []
    child = None if block is None else block.first_op
    while child is not None:
        found.append(child)
        child = child.next_op
    return found


def _print_body(op: Operation, printer: Printer) -> None:
    if op.regions[0].first_block:
        printer.print_string(" ")
        printer.print_region(op.regions[0])


@irdl_op_definition
class EntryOp(IRDLOperation):
    """A logical line: `harsh.entry "let x = match y `0`" then ";" { ... }`.

    The region has a block for each placeholder. Only in braces is a separator written out.
    """

    name = "harsh.entry"
    tokens = prop_def(RunAttr)
    then = opt_prop_def(StringAttr)
    body = region_def()

    traits = traits_def(NoTerminator())

    @classmethod
    def of(cls, run: Run, blocks: "Sequence[BlockOp]" = (), separator: str = "") -> Self:
        properties: dict[str, Attribute] = {"tokens": RunAttr(tuple(run))}
        if separator:
            properties["then"] = _word(separator)
        return cls.create(properties=properties, regions=[_region(blocks)])

    @property
    def run(self) -> Run:
        return self.tokens.data

    @run.setter
    def run(self, run: Run) -> None:
        self.properties["tokens"] = RunAttr(tuple(run))

    @property
    def separator(self) -> str:
        return self.then.data if self.then else ""

    @separator.setter
    def separator(self, separator: str) -> None:
        self.then = _word(separator) if separator else None

    @property
    def blocks(self) -> "list[BlockOp]":
        return _children(self)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        run = RunAttr.parse_bare(parser)
        then = parser.parse_str_literal() if parser.parse_optional_keyword("then") else ""
        properties = cls.of(run, (), then).properties
        return cls.create(
            properties=properties, regions=[parser.parse_optional_region() or Region()]
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        self.tokens.print_bare(printer)
        printer.print_string(f' then "{self.separator}"' if self.then else "")
        _print_body(self, printer)

    def verify_(self) -> None:
        if not isinstance(parent := self.parent_op(), BlockOp):
            raise VerifyException("an entry must stand in a `harsh.block`")
        if not all(isinstance(it, BlockOp) for it in _children(self)) or len(self.body.blocks) > 1:
            raise VerifyException("an entry holds only a list of `harsh.block` ops")
        numbers = sorted(number_of(it) for it in flattened(self.run) if it.kind == BLOCK)
        if numbers != list(range(len(self.blocks))):
            raise VerifyException("each nested block needs one placeholder, numbered from `0`")
        if all(it.kind == NOTHING for it in self.run):
            raise VerifyException("an entry needs a token")
        allowed = (",",) if parent.kind in COMMA_KINDS else (";", "{}")
        if self.separator not in ("", *allowed):
            raise VerifyException(f"`{self.separator}` does not separate {parent.kind}")


@irdl_op_definition
class BlockOp(IRDLOperation):
    """A list of entries: `harsh.block statements ":" inline { ... }`.

    The mark is what opens it: `{` in Rust and for written braces. The tail is its last gap.
    """

    name = "harsh.block"
    holds = prop_def(StringAttr)
    opener = prop_def(StringAttr)
    inline = opt_prop_def(UnitAttr)
    last_gap = opt_prop_def(TextAttr)
    body = region_def()

    traits = traits_def(NoTerminator())

    @classmethod
    def of(
        cls, kind: Kind, mark: str, is_inline: bool, entries: Sequence[EntryOp], tail: str = ""
    ) -> Self:
        block = cls.create(properties={"holds": _word(str(kind))}, regions=[_region(entries)])
        block.mark, block.is_inline, block.tail = mark, is_inline, tail
        return block

    @property
    def kind(self) -> Kind:
        return _KINDS[self.holds.data]

    @property
    def mark(self) -> str:
        return self.opener.data

    @mark.setter
    def mark(self, mark: str) -> None:
        self.opener = _word(mark)

    @property
    def is_inline(self) -> bool:
        return self.inline is not None

    @is_inline.setter
    def is_inline(self, is_inline: bool) -> None:
        self.inline = _INLINE if is_inline else None

    @property
    def tail(self) -> str:
        return text_of(self.last_gap) if self.last_gap else ""

    @tail.setter
    def tail(self, gap: str) -> None:
        self.last_gap = _gap_attr(gap) if gap else None

    @property
    def entries(self) -> list[EntryOp]:
        return _children(self)

    def append(self, entry: EntryOp) -> None:
        if self.body.first_block is None:
            self.body.add_block(Block())
        self.body.block.add_op(entry)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        kind = _KINDS.get(parser.parse_identifier()) or parser.raise_error(_KNOWN_KINDS)
        mark = parser.parse_str_literal()
        is_inline = bool(parser.parse_optional_keyword("inline"))
        tail = parse_text(parser) if parser.parse_optional_keyword("tail") else ""
        properties = cls.of(kind, mark, is_inline, (), tail).properties
        return cls.create(
            properties=properties, regions=[parser.parse_optional_region() or Region()]
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.holds.data} ")
        printer.print_attribute(self.opener)
        printer.print_string(" inline" * self.is_inline)
        if self.last_gap:
            printer.print_string(" tail ")
            printer.print_attribute(self.last_gap)
        _print_body(self, printer)

    def verify_(self) -> None:
        if self.holds.data not in _KINDS:
            raise VerifyException(_KNOWN_KINDS)
        if not all(isinstance(it, EntryOp) for it in _children(self)) or len(self.body.blocks) > 1:
            raise VerifyException("a block holds only a list of `harsh.entry` ops")
        if self.mark not in (BRACES, *_MARKS.get(self.kind, ("\\",))):
            raise VerifyException(f"`{self.mark}` does not open {self.kind}")
        if self.is_inline and self.mark.endswith(":") and len(self.entries) != 1:
            raise VerifyException("an inline `:` block holds one entry")


Harsh = Dialect("harsh", [BlockOp, EntryOp], [RunAttr, SourceAttr])


def number_of(placeholder: Token) -> int:
    return int(placeholder.text[1:-1])


def block_at(token: Token, blocks: Sequence[BlockOp]) -> BlockOp | None:
    """The block that a token stands for, if it is a placeholder."""
    return blocks[number_of(token)] if token.kind == BLOCK else None


def is_laid_out(token: Token, blocks: Sequence[BlockOp]) -> bool:
    """Whether a token stands for a block of Harsh's own, and not for written braces."""
    return token.kind == BLOCK and blocks[number_of(token)].mark != BRACES


def blocks_within(root: BlockOp) -> Iterable[tuple[BlockOp, list[EntryOp]]]:
    """Each block with its entries, a block before those that it holds."""
    pending = [root]
    while pending:
        block = pending.pop()
        entries = block.entries
        yield block, entries
        pending += [inner for entry in reversed(entries) for inner in reversed(entry.blocks)]


def new_module(
    source: Source, spelling: Spelling, entries: Sequence[EntryOp], tail: str
) -> ModuleOp:
    root = BlockOp.of(Kind.ITEMS, "", False, entries, tail)
    file = SourceAttr((source.name, source.text))
    return ModuleOp([root], {_SOURCE: file, _SPELLING: _word(spelling)})


def root_of(module: ModuleOp, spelling: Spelling) -> BlockOp:
    """The file's block. Its runs must have this spelling."""
    root = module.body.block.first_op
    if not isinstance(root, BlockOp) or root.next_op:
        raise error_at(module, "expected a module of one `harsh.block`")
    if module.attributes.get(_SPELLING) != _word(spelling):
        needed = "harsh-apply" if spelling == "rust" else "harsh-unapply"
        raise error_at(module, f'expected `{_SPELLING} = "{spelling}"`', f"run `{needed}` first")
    return root


def set_spelling(module: ModuleOp, spelling: Spelling) -> None:
    module.attributes[_SPELLING] = _word(spelling)


def source_in(module: ModuleOp) -> Source:
    file = module.attributes.get(_SOURCE)
    return Source(*file.data) if isinstance(file, SourceAttr) else Source("", "")


@contextmanager
def locating(origin: Source | ModuleOp) -> Iterator[list[Fault]]:
    """A `Fault` that leaves, or is put in the list, becomes an error in this source.

    A line gets only the first, from which its others may follow.
    """
    faults: list[Fault] = []
    try:
        yield faults
    except Fault as fault:
        faults.append(fault)
    if not faults:
        return
    source = origin if isinstance(origin, Source) else source_in(origin)
    by_line: dict[int, SourceError] = {}
    for fault in faults:
        token = next((it for it in flattened([fault.token]) if it.start >= 0), fault.token)
        is_known = 0 <= token.start <= len(source.text)
        where = Span(source, token.start, token.end) if is_known else None
        error = SourceError(fault.message, where, help=fault.help)
        by_line.setdefault(where.place.line if where else 0, error)
    with Errors() as errors:
        for line in sorted(by_line):
            errors.add(by_line[line])
