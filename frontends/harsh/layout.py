"""The Harsh reader: lines and marks become blocks of entries."""

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from ...dialects.harsh import BRACES, BlockOp, EntryOp, locating, new_module
from ...dialects.harsh.lexer import MAX_DEPTH, lex
from ...dialects.harsh.rules import (
    COMMA_KINDS,
    CONDITIONS,
    ITEMS_WITH_BODY,
    NO_CONTINUATION,
    PATTERN_ENDS,
    Kind,
    is_label,
)
from ...dialects.harsh.tokens import (
    NOTHING,
    Fault,
    Token,
    at,
    column_after,
    placeholder,
    remarks,
)
from ...support.source import Source
from . import mistakes
from .cursor import Cursor, Scope
from .run_state import RunState
from .spelling import check_spelling


def read_harsh(source: Source) -> ModuleOp:
    with locating(source) as faults:
        tokens = lex(source.text, "harsh", faults)
        check_spelling(tokens, faults)
        cursor = Cursor(tokens, 0, faults)
        if not cursor.is_done and column_after("\n" + cursor.token.gap):
            raise Fault("a file begins at column 1", cursor.token, "remove the indentation")
        entries = _indented(cursor, Scope(0, [], Kind.ITEMS))
        return new_module(source, "harsh", entries, cursor.token.gap)


def _entry(cursor: Cursor, scope: Scope) -> EntryOp:
    scope = scope.for_next_entry()
    first = cursor.token
    if scope.depth > MAX_DEPTH:
        raise Fault(f"blocks nest more than {MAX_DEPTH} deep here", first)
    run = _RunReader(cursor, scope).read()
    mistakes.check_entry(run, first, scope)
    if scope.is_inline and cursor.token.text in (",", ";") and remarks(cursor.token.gap):
        run.append(Token(NOTHING, "", cursor.token.gap))
        cursor.tokens[cursor.index] = cursor.token.after("")
    return EntryOp.of(run, scope.blocks)


def _indented(cursor: Cursor, scope: Scope) -> list[EntryOp]:
    entries: list[EntryOp] = []
    while not cursor.is_done:
        start = cursor.index
        try:
            entries.append(_entry(cursor, scope))
            column = cursor.column()
            if not cursor.is_done and (column is None or column > scope.floor):
                help = "line it up with the entries of its block"
                raise Fault("this line's column matches no open block", cursor.token, help)
        except Fault as fault:
            cursor.faults.append(fault)
            cursor.skip_entry(start, scope.floor)
            column = cursor.column()
        if column != scope.floor:
            break
    return entries


def _listed(cursor: Cursor, scope: Scope) -> list[EntryOp]:
    """The entries of an inline `\\` block."""
    entries = [_entry(cursor, scope)]
    while cursor.token.text == "," and _is_within(cursor, scope):
        comma = cursor.take()
        is_over = scope.kind == Kind.PATTERN and cursor.token.text in PATTERN_ENDS
        if is_over or cursor.is_done or not _is_within(cursor, scope):
            if scope.kind in (Kind.LITERAL, Kind.PATTERN):
                raise Fault("a `\\` list does not end in `,`", comma, "remove the comma")
            break
        entries.append(_entry(cursor, scope))
    return entries


def _is_within(cursor: Cursor, scope: Scope) -> bool:
    column = cursor.column()
    return column is None or column > scope.floor


def _braced(cursor: Cursor, scope: Scope) -> list[EntryOp]:
    """The entries in written braces, each with the separator that is written after it."""
    entries: list[EntryOp] = []
    while not cursor.is_done:
        entries.append(_entry(cursor, scope))
        if cursor.token.text == ("," if scope.kind in COMMA_KINDS else ";"):
            entries[-1].separator = cursor.take().text
    return entries


class _RunReader(RunState):
    """Reads an entry, or what a bracket holds."""

    def read(self) -> list[Token]:
        cursor, run, tokens = self.cursor, self.run, self.cursor.tokens
        checks_first = self.scope.kind is None
        while cursor.index < cursor.last:
            token = tokens[cursor.index]
            if "\n" in token.gap and (run or checks_first) and not self._continues(token):
                break
            handler = _HANDLERS.get(token.text)
            if handler is None or (cursor.index < self.generics_end and token.close is None):
                self._copy(token)
            elif not handler(self, token):
                break
        if self.scope.kind is not None and not self.in_macro:
            mistakes.check_heads(self.heads)
        return run

    def _continues(self, token: Token) -> bool:
        scope, column = self.scope, self.cursor.column()
        if column is None or (token.text == "else" and self.open_if):
            return True
        if column <= scope.floor:
            if scope.bracket == "(" and not (scope.is_inline and token.text == "else"):
                help = "indent it, or close the parentheses first"
                raise Fault("a line inside `( )` must be deeper than the `(`", token, help)
            return False
        if not scope.bracket and self.cursor.index >= self.generics_end:
            if not scope.is_inline and (kind := self._body_kind()):
                mistakes.check_header(self.run, self.word, token)
                self._block(kind, "", Token(NOTHING, ""))
                return False
            if token.text in NO_CONTINUATION:
                mistakes.check_continuation(token, self.run[-1])
        self.columns.add(column)
        return True

    def _block(self, kind: Kind, mark: str, opener: Token, head: str = "") -> bool:
        """Read the block whose mark has just been taken."""
        cursor, scope = self.cursor, self.scope
        column = cursor.column()
        if cursor.is_done or (column is not None and column <= max(scope.floor, 0)):
            help = "indent its entries beneath it; an empty body is `()`"
            raise Fault(f"`{mark}` opens a block, but no deeper line follows", opener, help)
        if column is None:
            block = self._inline_block(kind, mark, opener)
        else:
            mistakes.check_indented(kind, self.inline_branch, opener)
            inner = Scope(column, [], kind, depth=scope.depth + 1, in_macro=self.in_macro)
            entries = _indented(cursor, inner)
            block = BlockOp.of(kind, mark, False, entries, cursor.take_tail(column))
        self._add(block, opener, head)
        if kind == Kind.PATTERN or (self.open_if and cursor.token.text == "else"):
            return True
        is_guard = cursor.token.text == "if" and self.in_macro and scope.kind is None
        return is_guard or (cursor.token.text == "," and cursor.column() is None)

    def _inline_block(self, kind: Kind, mark: str, opener: Token) -> BlockOp:
        scope, is_list = self.scope, mark == "\\"
        if is_list and scope.in_list and (kind != Kind.PATTERN or scope.kind != Kind.ARMS):
            help = "put the inner one in parentheses: `A\\ b = (B\\ c = 1)`"
            raise Fault("a `\\` list stands directly in another", opener, help)
        inner = replace(
            scope,
            kind=kind,
            depth=scope.depth + 1,
            is_inline=True,
            in_list=scope.in_list or is_list,
            outer_if=scope.outer_if or self.has_if,
            in_pattern=kind == Kind.PATTERN,
            in_macro=self.in_macro,
        )
        if is_list:
            return BlockOp.of(kind, mark, True, _listed(self.cursor, inner))
        entry = _entry(self.cursor, inner)
        mistakes.check_inline(entry, self.cursor.token)
        return BlockOp.of(kind, mark, True, [entry])

    def _add(self, block: BlockOp, opener: Token, head: str) -> None:
        self.run.append(placeholder(len(self.scope.blocks), opener))
        self.scope.blocks.append(block)
        self.after_value, self.inline_branch = True, False
        self.open_if = block if head == "if" else None

    def _colon(self, colon: Token) -> bool:
        cursor, scope = self.cursor, self.scope
        in_bars, before = cursor.index < self.bars_end, at(self.run, len(self.run) - 1)
        if self.rust_colons and before.text != ",":
            self.rust_colons -= 1
            mistakes.check_bound(colon, cursor.tokens[cursor.index + 1], self.in_where)
        elif not (in_bars or is_label(cursor.tokens, cursor.index - 1)):
            if scope.bracket not in ("[", "{") and (head := self._take_head()):
                if head == "match":
                    raise mistakes.wrong_mark(colon, head)
                return self._block(Kind.STATEMENTS, ":", cursor.take(), head)
            mistakes.check_colon(colon, cursor.tokens[cursor.index + 1], self.word, scope, self.run)
        self.in_pattern = scope.kind == Kind.PATTERN or (scope.kind is None and scope.in_pattern)
        return self._copy(colon)

    def _do(self, do: Token) -> bool:
        head = self._take_head()
        self.cursor.take()
        if self.cursor.token.text != ":":
            raise Fault("`do` needs its colon", do, "write `do:`")
        mistakes.check_do(do, head, self.run, self.after_value, self.word, self.scope)
        opener = do._replace(
            gap=do.gap + remarks(self.cursor.token.gap), end=self.cursor.take().end
        )
        return self._block(Kind.STATEMENTS, "do:", opener, head)

    def _backslash(self, mark: Token) -> bool:
        kind = self._body_kind()
        if self.heads and self.heads[-1].text == "match" and not self.in_pattern:
            kind = Kind.ARMS if self._take_head() == "match" else None
        elif kind is None and mistakes.ends_in_path(self.run):
            mistakes.check_literal(self.run, mark)
            kind = Kind.PATTERN if self.in_pattern else Kind.LITERAL
        if kind in (None, Kind.ITEMS):
            raise mistakes.wrong_mark(mark, self.word if kind else "", self.run)
        self.cursor.take()
        if kind in (Kind.FIELDS, Kind.VARIANTS) and self.cursor.column() is not None:
            raise mistakes.wrong_mark(mark, "struct")
        return self._block(kind, "\\", mark)

    def _pattern_end(self, token: Token) -> bool:
        if self.scope.kind == Kind.PATTERN:
            return False
        self.in_pattern = False
        self._copy(token)
        if token.text == "=>" and not self.scope.bracket and self.cursor.column() is not None:
            return self._block(Kind.STATEMENTS, "", token.after(" "))
        return True

    def _inside(self, group: Token, kind: Kind | None = None) -> tuple[Cursor, Scope]:
        line, scope = self.cursor.line, self.scope
        is_parameter = self.word == "fn" and not self.in_where and len(self.heads) == 1
        inner = Scope(
            floor=line if group.text == "(" else -1,
            blocks=scope.blocks,
            kind=kind,
            bracket=group.text,
            depth=scope.depth + 1,
            is_inline=group.text == "{" and kind is not None,
            in_pattern=kind is None and (self.in_pattern or is_parameter),
            in_macro=self.in_macro or at(self.run, len(self.run) - 1).text == "#",
            in_use=scope.in_use or self.word == "use",
        )
        return Cursor([*group.items, group.closer], line, self.cursor.faults), inner

    def _group(self, group: Token) -> bool:
        is_attribute = at(self.run, len(self.run) - 1).text == "#"
        is_variant = self.scope.kind == Kind.VARIANTS and not self.run and group.text == "("
        cursor, inner = self._inside(group, Kind.VARIANTS if is_variant else None)
        items = _RunReader(cursor, inner).read()
        if not cursor.is_done:
            raise mistakes.after_block(cursor.token, group)
        cursor.column()
        self.cursor.line = cursor.line
        self.cursor.index += 1
        self.run.append(group.holding(items, cursor.token.gap))
        self.after_value, self.open_if = not is_attribute, None
        return True

    def _braces(self, braces: Token) -> bool:
        scope = self.scope
        if scope.in_use or self.word == "use":
            return self._group(braces)
        in_generics = self.cursor.index < self.generics_end
        head = "" if in_generics else self._take_head()
        kind = None if in_generics else Kind.ARMS if head == "match" else self._body_kind()
        mistakes.check_braces(braces, self.run, self.after_value and not (head or kind), scope)
        kind = kind or Kind.STATEMENTS
        cursor, inner = self._inside(braces, kind)
        block = BlockOp.of(kind, BRACES, True, _braced(cursor, inner), cursor.token.gap)
        self._add(block, self.cursor.take(), head)
        # In braces nothing else says where an item ends.
        return not (scope.bracket == "{" and self.word in ITEMS_WITH_BODY and not in_generics)


_HANDLERS = {
    **dict.fromkeys(CONDITIONS, _RunReader._condition),
    **dict.fromkeys(("=", "=>", "in"), _RunReader._pattern_end),
    **dict.fromkeys(("|", "||"), _RunReader._bar),
    **dict.fromkeys(("<", "<<"), _RunReader._angle),
    **dict.fromkeys(("(", "["), _RunReader._group),
    "{": _RunReader._braces,
    ":": _RunReader._colon,
    "do": _RunReader._do,
    "\\": _RunReader._backslash,
    "else": _RunReader._else,
    "loop": _RunReader._bare_head,
    "let": _RunReader._let,
    "fn": _RunReader._fn,
    "where": _RunReader._where,
    ",": _RunReader._comma,
    ";": _RunReader._semicolon,
    "!": _RunReader._bang,
}
