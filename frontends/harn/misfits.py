"""Decides what the first token that does not fit the subset's grammar means.

All that precedes it is in the subset, and from there the rest of Harn has only a few ways to go
on. Each makes the function unsupported. Any other token is a syntax error.
"""

from collections.abc import Sequence

from ...support.diagnostics import SourceError
from ..grammar import END, Token, UnexpectedToken
from .lexer import ASSIGNMENTS, CLOSERS, KEYWORDS, pair_brackets
from .unsupported import BINDING_TYPE, PARAMETER_TYPE, RESULT_TYPE, Unsupported

_STRINGS = ("STRING", "LONG_STRING", "RAW_STRING")
_NUMBERS = ("INT", "FLOAT")
_LITERALS = (*_NUMBERS, "true", "false")
_BINDERS = ("const", "let", "var")
_HEADERS = ("if", "LEADING_IF", "match", "LEADING_MATCH", "while", "for")
_SEPARATORS = ("NL", ";", END)
_ENDS_OPERAND = (*_LITERALS, "NAME", ")", "}")

_STARTS_TYPE = (*_STRINGS, "{", "[", "fn", "nil", "INT", "-", "true", "false")
_EXTENDS_TYPE = ("<", "TYPE_ARGUMENTS", "?", "??", "|", "&", ".")
_STARTS_OPERAND = {
    **dict.fromkeys(_STRINGS, "a string"),
    **{it: f"`{it}`" for it in ("nil", "parallel", "retry", "spawn", "try")},
    "DURATION": "a duration",
    "PRINT": "printing inside an expression",
    "[": "a list",
    "{": "a dict or a closure",
    "...": "a spread or a rest parameter",
    "fn": "a nested function or a closure",
}
_STARTS_EXPRESSION = (*_STARTS_OPERAND, *_LITERALS, "NAME", "(", "-", "!", "if", "match")
_STARTS_STATEMENT = {
    **{it: f"`{it}`" for it in ("defer", "guard", "override", "throw", "yield")},
    **dict.fromkeys(("enum", "impl", "interface", "pub", "struct", "type"), "a nested declaration"),
    "@": "an attribute",
}
_EXTENDS_OPERAND = {
    **dict.fromkeys((".", "?."), "a member access"),
    **dict.fromkeys(("..", "..="), "a range outside `for`"),
    **{it: f"the operator `{it}`" for it in ("??", "|>", "in")},
    "TYPE_ARGUMENTS": "type arguments",
    "!": "the postfix `!`",
    "(": "a call of a function value",
    "[": "an index",
    "{": "a struct or a dict",
}
_CONTEXTUAL_WORDS = (
    *("block", "cost_route", "deadline", "emit", "eval_pack", "gen"),
    *("mutex", "require", "scope", "select", "skill", "tool"),
)
"""Plain names, except at the start of their own constructs."""
_FOREIGN_HABITS = {
    **dict.fromkeys(("and", "or", "not"), "the logical operators are `&&`, `||` and `!`"),
    **dict.fromkeys(("&", "|"), "Harn has no bit operators; the logical ones are `&&` and `||`"),
    "elif": "write `else if`",
    "to": "a range is written `a..b`, or `a..=b` to include `b`",
}


def explain(error: UnexpectedToken, tokens: Sequence[Token], rule: str) -> Exception:
    """What to raise for a misfit among the tokens of a rule."""
    misfit = _Misfit(error, tokens, rule)
    return (
        misfit.malformed_number()
        or misfit.missing_operand()
        or misfit.unsupported()
        or misfit.syntax_error(error.diagnostic.message)
    )


class _Misfit:
    """A misfit and its surroundings. An offset counts tokens from it."""

    def __init__(self, error: UnexpectedToken, tokens: Sequence[Token], rule: str) -> None:
        self._token, self._rule = error.token, rule
        self._tokens = dict(enumerate(tokens, -error.index))
        self._partners: dict[int, int] = {}
        for pair in pair_brackets(tokens).items():
            opener, closer = (index - error.index for index in pair)
            self._partners |= {opener: closer, closer: opener}

        self._before: list[int] = []
        """The statement or bracket so far, backwards. Of each group in it, only the closer."""
        offset = -1
        while self._type(offset) not in (*_SEPARATORS, *CLOSERS):
            self._before.append(offset)
            offset = self._partners.get(offset, offset) - 1
        self._in_parentheses = self._type(offset) == "("

    def _near(self, offset: int) -> Token:
        return self._tokens.get(offset) or Token(END, self._token.span)

    def _type(self, offset: int) -> str:
        return self._near(offset).type

    def _starts_line(self, offset: int = 0) -> bool:
        return self._near(offset).span.place.line > self._near(offset - 1).span.place.line

    def _latest(self, *types: str) -> str | None:
        """Of these types, the one that the statement has had last."""
        return next((it for it in map(self._type, self._before) if it in types), None)

    def _in_header(self) -> bool:
        return self._latest("}", *_HEADERS) in _HEADERS

    def malformed_number(self) -> SourceError | None:
        before, found, after = map(self._type, (-1, 0, 1))
        if found == "." and after in _NUMBERS and before not in ("NAME", ")"):
            first = self._near(-1) if before in _NUMBERS else self._token
            span = first.span.through(self._near(1).span)
        elif before not in _NUMBERS or self._near(-1).span.end != self._token.span.start:
            return None
        elif found == "NAME" or (found == "." and after != "NAME" and after not in KEYWORDS):
            span = self._near(-1).span.through(self._token.span)
        else:
            return None
        advice = "write decimal digits, and for a float put some on both sides of the `.`"
        return SourceError(f"`{span.text}` is not a number", span, help=advice)

    def missing_operand(self) -> SourceError | None:
        """In `if { ... }` the braces could be a dict, but only if a block were still to come."""
        if self._type(0) != "{" or self._type(-1) in (*_ENDS_OPERAND, "?") or not self._in_header():
            return None
        if self._type(self._partners[0] + 1) not in (*_SEPARATORS, "}", ")", "else"):
            return None
        return SourceError(
            f"expected an expression between `{self._near(-1).text}` and this block",
            self._token.span,
        )

    def unsupported(self) -> Unsupported | None:
        if self._rule == "signature" and (construct := self._in_signature()):
            return construct
        return (
            self._in_annotation()
            or self._in_binding()
            or self._in_print()
            or self._after_contextual_word()
            or self._after_postfix_question()
            or self._in_expression()
            or self._in_pattern()
        )

    def _here(self, construct: str | None, offset: int = 0) -> Unsupported | None:
        return Unsupported(construct, self._near(offset).span) if construct else None

    def _in_signature(self) -> Unsupported | None:
        found = self._type(0)
        if self._type(-1) == END and found in ("<", "TYPE_ARGUMENTS"):
            return self._here("type parameters")
        if self._type(-1) == "NAME" and self._type(-2) in ("(", ",") and found in (",", ")", "="):
            return self._here("a missing parameter type", -1)
        if self._type(-2) == "->" and "is" in (self._token.text, self._near(1).text):
            return self._here("a type predicate", -1)
        clause = self._near(1) if found == "NL" else self._token
        if clause.text in ("extends", "throws", "where"):
            return Unsupported(f"the clause `{clause.text}`", clause.span)
        return None

    def _annotation_at(self, offset: int) -> str | None:
        """If a type is due at this place, what to call one that is not scalar."""
        if self._rule == "signature" and self._type(offset - 1) == "->":
            return RESULT_TYPE
        if self._type(offset - 1) != ":":
            return None
        if self._rule == "signature" and self._type(offset - 3) in ("(", ","):
            return PARAMETER_TYPE
        opens_constant = self._rule == "constant" and self._type(offset - 2) == END
        return BINDING_TYPE if opens_constant or self._type(offset - 3) in _BINDERS else None

    def _in_annotation(self) -> Unsupported | None:
        if self._type(0) in _STARTS_TYPE and (construct := self._annotation_at(0)):
            return self._here(construct)
        return self._here(self._annotation_at(-1), -1) if self._type(0) in _EXTENDS_TYPE else None

    def _in_binding(self) -> Unsupported | None:
        destructures = self._type(-1) in (*_BINDERS, "for") and self._type(0) in CLOSERS
        return self._here("destructuring") if destructures and self._type(1) != "let" else None

    def _in_pattern(self) -> Unsupported | None:
        """Harn takes any expression as a pattern, so only the `->` ahead shows that this is one."""
        if self._rule == "signature" or self._type(0) in (",", "->") or self._type(-1) == "->":
            return None
        offset = 0
        while self._type(offset) not in (*_SEPARATORS, ")", "}", "fn", "->"):
            offset = self._partners.get(offset, offset) + 1
        if self._type(offset) != "->":
            return None
        return self._here("a pattern that is not a number, a bool or a name")

    def _in_print(self) -> Unsupported | None:
        if self._type(-1) == "STRING" and self._type(0) not in (*_STRINGS, *_LITERALS, "NAME"):
            return self._here("an operation on a string", -1)
        if self._type(-1) == "PRINT":
            return self._here("a function as a value", -1)
        return None

    def _after_contextual_word(self) -> Unsupported | None:
        # `require (a), "why"` begins as a call would, and `deadline` may follow an `=`.
        for offset in (*self._before[-1:], -1):
            word, after = self._near(offset), self._type(offset + 1)
            if word.text in _CONTEXTUAL_WORDS and after in _STARTS_EXPRESSION:
                return self._here(f"`{word.text}`", offset)
        return None

    def _after_postfix_question(self) -> Unsupported | None:
        """The `?` of `f()?` is read as a ternary's, so the misfit can lie well past it."""
        if self._type(0) in (*_STARTS_OPERAND, *_EXTENDS_OPERAND):
            return None
        colons = 0
        for offset in self._before:
            colons += (self._type(offset) == ":") - (self._type(offset) == "?")
            if colons < 0:
                has_side = self._type(offset + 1) in (*_LITERALS, "NAME")
                is_ternary = has_side and not self._starts_line(offset + 1)
                return None if is_ternary else self._here("the postfix `?`", offset)
        return None

    def _in_expression(self) -> Unsupported | None:
        before, found = self._type(-1), self._type(0)
        if before in (*_BINDERS, "for", "else", "->") or self._annotation_at(0):
            return None
        if before not in _ENDS_OPERAND:
            starts_statement = not self._before and self._type(1) not in (":", *ASSIGNMENTS)
            statement = _STARTS_STATEMENT.get(found) if starts_statement else None
            return self._here(statement or _STARTS_OPERAND.get(found))
        if self._token.text == "not" and self._type(1) == "in":
            return self._here("the operator `not in`")
        if found == ":" and self._type(-2) == "{" and self._near(-3).text[:1].isupper():
            return self._here("a struct", -3)
        return self._here(_EXTENDS_OPERAND.get(found)) if self._can_extend() else None

    def _can_extend(self) -> bool:
        before, found, after = self._near(-1), self._type(0), self._type(1)
        if self._type(-2) in (*_BINDERS, "for"):
            return False
        if found == "(":
            return before.type in (")", "}")
        if found == "{":
            return self._starts_line() or before.type == "}" or before.text[0].isupper()
        return found != "." or after in ("NAME", "NL", *KEYWORDS)

    def syntax_error(self, complaint: str) -> SourceError:
        before = self._near(-1)
        if self._starts_line() and self._before and self._type(0) != "else":
            # The mistake is more likely the unfinished line than what begins the next.
            complaint = complaint.replace(", found", f" after `{before.text}`, found", 1)
            return SourceError(complaint, before.span, help=self._advice())
        return SourceError(complaint, self._token.span, help=self._advice())

    def _advice(self) -> str:
        before, found, text = self._type(-1), self._type(0), self._token.text
        if text in KEYWORDS and (
            before in (*_BINDERS, "for") or self._type(1) in (":", *ASSIGNMENTS)
        ):
            return f"`{text}` is reserved, and cannot be a name"
        if self._rule == "signature" and not self._latest("="):
            return "a signature is written `fn name(a: int, b: float) -> int`"
        for word in (text, self._near(-1).text):
            if word in _FOREIGN_HABITS:
                return _FOREIGN_HABITS[word]
        if found == "else":
            return "`else` can only follow the block of an `if`"
        if before == "for" or self._type(-2) == "for":
            return "a loop is written `for i in 0..n { ... }`"
        if found == "=" and self._type(1) == ">":
            return "an arm is written `pattern -> { ... }`"
        if found == "=" and before in _ENDS_OPERAND and (self._in_parentheses or self._in_header()):
            return "to compare, write `==`"
        if found == "NL" and self._type(1) == "-":
            return "a line that starts with `-` is a new statement; end the line above with it"
        if before == "}" and self._type(self._before[-1]).startswith("LEADING"):
            return "an `if` or `match` that starts a statement ends at its last `}`"
        if self._type(-2) in _BINDERS:
            return f"a binding is written `{self._near(-2).text} {self._near(-1).text} = value`"
        return ""
