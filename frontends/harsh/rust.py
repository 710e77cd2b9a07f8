"""The Rust reader: it finds where each entry ends, and what each `{` belongs to."""

from xdsl.dialects.builtin import ModuleOp

from ...dialects.harsh import BRACES, BlockOp, EntryOp, locating, new_module
from ...dialects.harsh.lexer import lex, words
from ...dialects.harsh.rules import (
    BARE_HEADS,
    BODIES,
    COMMA_KINDS,
    CONDITIONS,
    ITEMS_WITH_BODY,
    Kind,
    attribute_end,
    bars_end,
    ends_value,
    generics_end,
    is_bang,
    leading_word,
    starts_like_block,
)
from ...dialects.harsh.tokens import (
    GROUP,
    INDEX,
    NAME,
    NOTHING,
    ZONE,
    Fault,
    Run,
    Token,
    at,
    placeholder,
    remarks,
)
from ...support.source import Source
from .macros import is_applicable

_NOTABLE = CONDITIONS | words("let = in => : , ; < << | || $ ~ \\")
_TAKE_PATTERNS = ("matches", "assert_matches", "debug_assert_matches")


def read_rust(source: Source, tokens: Run | None = None) -> ModuleOp:
    with locating(source) as faults:
        tokens = tokens or lex(source.text, "rust", faults)
        entries = _entries(source.text, faults, Kind.ITEMS, tokens[:-1])
        return new_module(source, "rust", entries, tokens[-1].gap)


def _entries(text: str, faults: list[Fault], kind: Kind, run: Run) -> list[EntryOp]:
    entries: list[EntryOp] = []
    separator = "," if kind in COMMA_KINDS else ";"
    index = 0
    while index < len(run):
        scanner = _Scanner(text, faults, [], run, index, kind in (Kind.ARMS, Kind.PATTERN))
        if kind != Kind.PATTERN and (end := attribute_end(run, index)) > index:
            entries.append(EntryOp.of(scanner.scan(end), scanner.blocks))
            index = end
            continue
        out = scanner.entry(kind, separator)
        index = scanner.index
        following = at(run, index)
        if not out:
            help = "Harsh has no spelling for it; remove it"
            faults.append(Fault(f"this `{separator}` separates nothing", following, help))
            index += 1
            continue
        is_separated = following.text == separator
        if is_separated and remarks(following.gap):
            out.append(Token(NOTHING, "", following.gap))
        entries.append(EntryOp.of(out, scanner.blocks, separator * is_separated))
        index += is_separated
    return entries


class _Scanner:
    """Copies a run, and makes blocks of its braces and zones of its macros' bodies."""

    def __init__(
        self,
        text: str,
        faults: list[Fault],
        blocks: list[BlockOp],
        run: Run,
        index: int,
        in_pattern: bool,
    ) -> None:
        self.text, self.blocks, self.run, self.index = text, blocks, run, index
        self.faults = faults
        self.in_pattern = self.inherits_pattern = in_pattern
        self.out: list[Token] = []
        self.heads: list[str] = []
        self.after_value = False
        self.generics_end = self.bars_end = 0
        self.kind: Kind | None = None
        self.word, self.word_index = "", -1
        self.separator = ""
        self.ends_with_block = False
        self.takes_arguments = False
        """Whether parentheses after the last generics are those of a call."""
        self.pattern_argument = False
        """Whether a pattern follows the next comma, as in `matches!`."""

    def entry(self, kind: Kind, separator: str) -> list[Token]:
        self.kind, self.separator = kind, separator
        if kind not in COMMA_KINDS:
            self.word, self.word_index = leading_word(self.run, self.index)
            is_item = self.word in ITEMS_WITH_BODY
            self.ends_with_block = is_item or starts_like_block(self.run, self.index)
        return self.scan(len(self.run))

    def scan(self, end: int) -> list[Token]:
        run, out = self.run, self.out
        while self.index < end:
            token = run[self.index]
            if token.kind == GROUP:
                if not self._group(token):
                    break
                continue
            if token.text in _NOTABLE and self.index >= self.generics_end:
                if token.text == self.separator and self.index >= self.bars_end:
                    break
                self._note(token)
            out.append(token)
            self.index += 1
            self.after_value = ends_value(token) or self.index == self.generics_end
        return out

    def _note(self, token: Token) -> None:
        """Follow what a keyword or operator begins or ends."""
        run, index, text = self.run, self.index, token.text
        if text in CONDITIONS:
            is_guard = text == "if" and (self.in_pattern or self.after_value)
            is_binder = text == "for" and (self.word in BODIES or at(run, index + 1).text == "<")
            if not (is_guard or is_binder):
                self.heads.append(text)
            self.in_pattern = text == "for" and not is_binder
        elif text == "let":
            self.in_pattern = True
        elif text in ("=", "in", "=>"):
            self.in_pattern = False
            if text == "=>" and self.kind == Kind.ARMS:
                self.ends_with_block = starts_like_block(run, index + 1)
        elif text == ":":
            self.in_pattern = self.inherits_pattern and self.kind != Kind.ARMS
        elif text == ",":
            self.in_pattern = (
                self.inherits_pattern or self.pattern_argument or index < self.bars_end
            )
        elif text in ("<", "<<"):
            self.generics_end = generics_end(run, index, self._is_declared(index))
            self.takes_arguments = self._is_declared(index) or at(run, index - 1).text == "::"
        elif text in ("|", "||"):
            if index == self.bars_end - 1:
                self.in_pattern = False
            elif not self.in_pattern and not self.after_value:
                self.bars_end = bars_end(run, index, after_value=False)
                self.in_pattern = text == "|" and self.bars_end > index
                self.heads += ["|"] * (at(run, self.bars_end).text == "->")
        elif text in ("$", "~", "\\"):
            message = f"`{text}` has no Harsh spelling outside a macro's body"
            self.faults.append(Fault(message, token))

    def _is_declared(self, index: int) -> bool:
        return self.word in ("fn", "struct") and index == self.word_index + 2

    def _group(self, token: Token) -> bool:
        """Copy a group, and say whether the entry goes on."""
        run, index = self.run, self.index
        before, is_body = at(run, index - 1), False
        is_attribute = before.text == "#" or (before.text == "!" and at(run, index - 2).text == "#")
        if is_bang(run, index - 1) or (self.word == "macro_rules" and index == self.word_index + 3):
            is_first = all(it.kind == NAME or it.text in ("::", "!") for it in self.out)
            is_body = token.text == "{" and is_first and self.kind in (Kind.ITEMS, Kind.STATEMENTS)
            self.ends_with_block = self.ends_with_block or is_body
            token = self._macro(token, at(run, index - 2).text if before.text == "!" else "")
        elif token.text == "{" and self.word != "use":
            kind, is_body = self._kind_of_braces()
            token = self._block(kind, token)
        else:
            is_parameters = self.word == "fn" and token.text == "(" and not self.heads
            token = self._inside(token, self.in_pattern or is_parameters)
            if token.text == "(" and before.text in (">", ">>"):
                is_call = index == self.generics_end and self.takes_arguments
                token = token.after(remarks(token.gap) if is_call else token.gap or " ")
        self.out.append(token)
        self.index += 1
        self.after_value = not is_attribute
        following = at(run, self.index)
        if not (is_body and self.ends_with_block) or self.heads or following.text == "else":
            return True
        self.ends_with_block = False
        return following.kind == INDEX or following.text in (".", "?")

    def _inside(self, token: Token, in_pattern: bool, pattern_argument: bool = False) -> Token:
        if not token.items:
            return token
        scanner = _Scanner(self.text, self.faults, self.blocks, token.items, 0, in_pattern)
        scanner.pattern_argument = pattern_argument
        scanner.word = "use" if self.word == "use" else ""
        return token.holding(scanner.scan(len(token.items)))

    def _macro(self, body: Token, name: str) -> Token:
        if body.text != "{" and name and is_applicable(name, body):
            return self._inside(body, self.in_pattern, name in _TAKE_PATTERNS).bracketed("(")
        inside = self.text[body.end : body.closer.start]
        if body.text != "{" and inside and not inside[0].isspace():
            inside = f" {inside}" + " " * (not inside[-1].isspace())
        return Token(ZONE, f"{{{inside}}}", body.gap or " ", body.start, body.closer.end)

    def _kind_of_braces(self) -> tuple[Kind, bool]:
        """What the braces here hold, and whether a statement can end with them."""
        before = at(self.run, self.index - 1)
        if self.index < self.generics_end:
            return Kind.STATEMENTS, False
        if self.word in ITEMS_WITH_BODY:
            return BODIES.get(self.word, Kind.STATEMENTS), True
        if before.text in BARE_HEADS:
            return Kind.STATEMENTS, True
        if self.in_pattern:
            return Kind.PATTERN, False
        if self.heads and (self.after_value or before.text == ".." or self.heads[-1] == "|"):
            return Kind.ARMS if self.heads.pop() == "match" else Kind.STATEMENTS, True
        if self.after_value and (before.kind == NAME or self.index == self.generics_end):
            return Kind.FIELDS if self.kind == Kind.VARIANTS else Kind.LITERAL, False
        return Kind.STATEMENTS, True

    def _block(self, kind: Kind, braces: Token) -> Token:
        is_inline = self.text.find("\n", braces.start, braces.closer.start) < 0
        entries = _entries(self.text, self.faults, kind, braces.items)
        self.blocks.append(BlockOp.of(kind, BRACES, is_inline, entries, braces.closer.gap))
        return placeholder(len(self.blocks) - 1, braces)
