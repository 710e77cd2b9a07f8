"""Where the Harsh reader stands, and what surrounds it there."""

from dataclasses import dataclass

from ...dialects.harsh import BlockOp
from ...dialects.harsh.rules import Kind
from ...dialects.harsh.tokens import Fault, Token, column_after, is_doc, pieces


class Cursor:
    """The tokens at one bracket depth. The last is the closing bracket, or the file's end."""

    __slots__ = ("faults", "index", "last", "line", "tokens")

    def __init__(self, tokens: list[Token], line: int, faults: list[Fault]) -> None:
        self.tokens, self.index, self.last = tokens, 0, len(tokens) - 1
        self.faults = faults
        """Those of the entries that have been skipped."""
        self.line = line
        """The column at which the present line begins."""

    @property
    def token(self) -> Token:
        return self.tokens[self.index]

    @property
    def is_done(self) -> bool:
        return self.index == self.last

    def take(self) -> Token:
        self.index += 1
        return self.tokens[self.index - 1]

    def column(self) -> int | None:
        """The column of the next token, if it begins a line."""
        column = column_after(self.token.gap)
        if column is not None:
            self.line = column
        return column

    def skip_entry(self, start: int, floor: int) -> None:
        """Go to the next line, after the token at `start`, that is no part of an entry."""
        self.index = min(max(self.index, start + 1), self.last)
        while not self.is_done:
            column = self.column()
            if column is not None and column <= floor - (self.token.text == "else"):
                return
            self.index += 1

    def take_tail(self, column: int) -> str:
        """Take from the next token the comments that belong to a block at this column."""
        gap = self.token.gap
        if "/" not in gap:
            return ""
        taken = end = offset = 0
        indent: int | None = None
        for piece in [*pieces(gap), *"\n" * (not self.token.text)]:
            if piece == "\n":
                taken, indent = end, 0
            elif piece[0] != "/":
                indent = len(piece.expandtabs(4)) if indent == 0 else indent
            elif (indent is None or indent >= column) and not (is_doc(piece) and piece[2] != "!"):
                end = offset + len(piece)
            else:
                break
            offset += len(piece)
        self.tokens[self.index] = self.token.after(gap[taken:])
        return gap[:taken]


@dataclass
class Scope:
    """What a run is part of."""

    floor: int
    """A line at this column, or a shallower one, is no part of the run."""
    blocks: list[BlockOp]
    """Those of the entry."""
    kind: Kind | None
    """That of the block, if the run is a whole entry."""
    bracket: str = ""
    """The nearest bracket that is open within the logical line."""
    depth: int = 0
    is_inline: bool = False
    in_list: bool = False
    """Within an inline `\\` list, with no bracket between."""
    outer_if: bool = False
    """Within an inline block, in an entry that has an `if` of its own."""
    in_pattern: bool = False
    in_macro: bool = False
    in_use: bool = False

    def for_next_entry(self) -> "Scope":
        scope = object.__new__(Scope)
        scope.__dict__.update(self.__dict__, blocks=[])
        return scope
