"""From Harsh's tokens to Rust's: calls, parameters, paths, and the parentheses that vanish."""

from collections.abc import Container, Sequence

from ...dialects.harsh import BRACES, BlockOp, EntryOp, block_at, blocks_within, is_laid_out
from ...dialects.harsh.atoms import atom_end, atoms, base_end, is_call, is_index, path_end
from ...dialects.harsh.rules import (
    CONDITIONS,
    PIPES,
    RESERVED,
    Kind,
    attributes_end,
    bars_end,
    generics_end,
    is_bang,
    is_plain,
    is_visibility,
    is_where,
    leading_word,
    positions,
    starts_like_block,
)
from ...dialects.harsh.tokens import (
    BLOCK,
    COMMA,
    GROUP,
    LITERAL,
    NAME,
    NOTHING,
    ZONE,
    Fault,
    Run,
    Token,
    at,
    group,
    led_by,
    remarks,
    unwrapped,
)
from .declarations import ends_header, parameters_of
from .separators import write_separators

ALWAYS_CONSTRUCTORS = ("Some", "Ok", "Err")
_PREFIXES = ("&", "mut", "ref")


def apply_all(root: BlockOp, constructors: Container[str], faults: list[Fault]) -> None:
    found = list(blocks_within(root))
    for block, entries in found:
        kind, is_written = block.kind, block.mark == BRACES
        if not is_written:
            entries = write_separators(block, entries)
        for entry in entries:
            try:
                entry.run = _Applier(entry, constructors).entry(kind, is_written)
            except Fault as fault:
                faults.append(fault)
    for block, _ in found[1:]:
        block.mark = BRACES


class _Applier:
    def __init__(self, entry: EntryOp, constructors: Container[str]) -> None:
        self.source, self.blocks, self.constructors = entry.run, entry.blocks, constructors

    def entry(self, kind: Kind, is_written: bool) -> Run:
        run = self.source
        word, index = leading_word(run)
        if kind == Kind.LITERAL and at(run, index + 1).text == "=":
            colon = run[index + 1].spelled(":").after(remarks(run[index + 1].gap))
            value = self.run(run[index + 2 :])
            return [*self.run(run[: index + 1]), colon, *_unbracketed(value, 0)]
        if kind in (Kind.ITEMS, Kind.STATEMENTS) and word in _DECLARERS and index + 1 < len(run):
            out = [*self.run(run[:index]), run[index], *_DECLARERS[word](self, run[index + 1 :])]
        else:
            out = self.run(run, is_statement=kind == Kind.STATEMENTS)
        return out if is_written or kind == Kind.PATTERN else _without_outer_parentheses(out)

    def _name(self, run: Run) -> tuple[list[Token], int]:
        end = generics_end(run, 1, certain=True)
        return [*self.run(run[:1]), *self.run(run[1:end])], end

    def _named(self, run: Run) -> list[Token]:
        out, end = self._name(run)
        return out + self.run(run[end:])

    def _use(self, run: Run) -> list[Token]:
        return (
            self._named(run) if run[0].text == "crate" and run[0] is not run[-1] else self.run(run)
        )

    def _function(self, run: Run) -> list[Token]:
        out, start = self._name(run)
        groups, end = parameters_of(run, start)
        if groups:
            out.append(self._argument_list([[it] for it in groups]))
        return out + self.run(run[end if groups else start :])

    def _struct(self, run: Run) -> list[Token]:
        out, start = self._name(run)
        payload, end = atoms(run, start)
        following = at(run, end)
        if following.text != "$" and not ends_header(following):
            help = "write `struct Row (pub u8) (Vec<T>)`"
            raise Fault("a field of a tuple struct needs parentheses", following, help)
        return [*out, *([self._argument_list(payload)] if payload else []), *self.run(run[end:])]

    def run(self, run: Run, is_statement: bool = False) -> list[Token]:
        out: list[Token] = []
        run, index, count, open_heads = list(run), 0, len(run), 0
        while index < count:
            token = run[index]
            kind, text = token.kind, token.text
            if index and run[index - 1].text == "<-":
                run[index] = token = token.after(remarks(token.gap))
            if text == "(" and index and (run[index - 1].text == "." or is_visibility(run, index)):
                inside = token.holding(self.run(token.items))
                out.append(inside.bracketed("{") if run[index - 1].text == "." else inside)
            elif kind == NAME and _stands_alone(token, at(run, index + 1)):
                out.append(token)
            elif kind in (NAME, LITERAL) or text in ("(", "fn"):
                head_end = index + 1 if text == "fn" else atom_end(run, index)
                arguments, end = self._arguments(run, index, head_end)
                if arguments:
                    out += self._atom(run[index:head_end])
                    out.append(self._argument_list(arguments))
                elif text == "(" and self._vanishes(run, index, open_heads > 0, is_statement):
                    out += unwrapped(token.holding(self.run(token.items)))
                    end = index + 1
                else:
                    out += self._atom(run[index:head_end])
                index = end
                continue
            elif text == "<-":
                # `1. <- max` must not become a range.
                gap = token.gap if "\n" in token.gap else remarks(token.gap)
                out.append(token.spelled(".").after(gap or " " * run[index - 1].text.endswith(".")))
            elif text in PIPES:
                raise Fault("a pipe is left here", token, "run `harsh-pipes` first")
            elif is_where(token):
                out += unwrapped(token.holding(self.run(token.items)).after(token.gap or " "))
            else:
                if text in CONDITIONS:
                    open_heads += 1
                elif open_heads and (text == "=>" or self._is_body(token)):
                    open_heads -= 1
                out.append(self._token(token))
            index += 1
        return out

    def _is_body(self, token: Token) -> bool:
        block = block_at(token, self.blocks)
        return block is not None and block.kind != Kind.PATTERN

    def _token(self, token: Token) -> Token:
        if token.kind == GROUP:
            return token.holding(self.run(token.items))
        if token.text == ".":
            return token.spelled("::")
        if token.text == "$":
            return Token(GROUP, "(", *token[2:5], (), token.spelled(")").after(""))
        return token.spelled(f"r#{token.text}") if token.text in RESERVED else token

    def _atom(self, atom: Run) -> list[Token]:
        out: list[Token] = []
        index = 0
        while index < len(atom):
            end = generics_end(atom, index) if index and atom[index].text[0] == "<" else 0
            out += self.run(atom[index:end]) if end > index else [self._token(atom[index])]
            index = max(end, index + 1)
        return out

    def _arguments(self, run: Run, head: int, start: int) -> tuple[list[Run], int]:
        """The arguments of the atom from `head` to `start`, and their end."""
        following, is_macro = at(run, start), run[start - 1].text == "!"
        if following.kind > LITERAL and following.text not in _MAY_BE_ARGUMENT and not is_macro:
            return [], start
        arguments, end = atoms(run, start)
        if is_macro and following.text == "[":
            rest, end = atoms(run, start + 1)
            arguments = [run[start : start + 1], *rest]
        if (trailing := self._trailing_block_end(run, end)) > end and run[head].kind != LITERAL:
            arguments, end = [*arguments, run[end:trailing]], trailing
        elif not arguments and following.text in _PREFIXES and self._constructs(run, head, start):
            operand = start + 1 + (following.text != "mut" and at(run, start + 1).text == "mut")
            if (end := atom_end(run, operand)) > operand:
                return [run[start:end]], end
            end = start
        _check_call(run[head:start], arguments, at(run, end))
        return arguments, end

    def _constructs(self, run: Run, head: int, end: int) -> bool:
        name, prefix = run[end - 1], run[end]
        if path_end(run, head) != end or at(run, head - 1).text == "<-":
            return False
        # `Flag.A & mask` is an operator between two values, as in Rust.
        is_prefix = prefix.text != "&" or bool(prefix.gap and not at(run, end + 1).gap)
        return name.text in ALWAYS_CONSTRUCTORS or (is_prefix and name.text in self.constructors)

    def _trailing_block_end(self, run: Run, start: int) -> int:
        end = start + (at(run, start).text == "async")
        end += at(run, end).text == "move"
        if at(run, end).text in ("|", "||"):
            end = bars_end(run, end, after_value=True)
        return end + 1 if end > start and is_laid_out(at(run, end), self.blocks) else start

    def _argument_list(self, arguments: Sequence[Run]) -> Token:
        items: list[Token] = []
        for argument in arguments:
            first = argument[0]
            if len(argument) == 1 and is_plain(first):
                rust = unwrapped(first.holding(self.run(first.items)))
            elif first.kind in (NAME, LITERAL) or first.text == "(":
                rust = self._atom(argument)
            else:
                rust = self.run(argument)
            gap = rust[0].gap if "\n" in rust[0].gap else remarks(rust[0].gap) or " " * bool(items)
            items += [COMMA] * bool(items) + led_by(gap, rust)
        return group("(", items)

    def _vanishes(self, run: Run, index: int, in_head: bool, is_statement: bool) -> bool:
        """Whether Rust has no need of these parentheses, which are no argument."""
        items, before, following = run[index].items, at(run, index - 1), at(run, index + 1)
        if is_index(following) and is_call(items):
            return True
        block = block_at(items[-1], self.blocks) if items else None
        if block is None or block.mark == BRACES or following.text in ("$", "else"):
            return False
        if len(items) == 1:
            would_end = (
                before.text == "=>" or (is_statement and index == attributes_end(run))
            ) and (following.text not in ("", "<-", "?"))
            return not in_head and not would_end
        if path_end(items, items[0].text == ".") != len(items) - 1:
            return False
        if block.kind == Kind.PATTERN:
            is_typed = following.text == ":" and before.text != "for"
            return is_typed or before.text in ("let", ":") or _between_bars(run, index)
        return not in_head


_AFTER_NAME = frozenset({"", "<-", ":", ",", "=", "<", ">", "?", "=>", "==", "+", "as", "for"})
_MAY_BE_ARGUMENT = frozenset({"(", "|", "||", "move", "async", *_PREFIXES})
_DECLARERS = {
    "fn": _Applier._function,
    "struct": _Applier._struct,
    "union": _Applier._named,
    "macro_rules": lambda _, run: list(run),
    "use": _Applier._use,
}


def _stands_alone(name: Token, following: Token) -> bool:
    """Most names are neither the start of a longer atom nor the head of a call."""
    return following.text in _AFTER_NAME and name.text not in RESERVED


def _between_bars(run: Run, index: int) -> bool:
    bars = positions(run, ("|",))
    opener = max((it for it in bars if it < index), default=None)
    return opener is not None and opener + 1 not in bars and index not in positions(run, ("(",))


def _check_call(head: Run, arguments: Sequence[Run], following: Token) -> None:
    name = "".join(it.text for it in head)
    if head[-1].text == "!":
        if not arguments:
            help = f"write `{name}$` for none, and `{name} (…)` for one that is no atom"
            raise Fault(f"`{name}` has no arguments", head[-1], help)
        only = arguments[0][0]
        is_list = only.text == "[" or (only.text == "(" and only.items and not is_plain(only))
        if len(arguments) == len(arguments[0]) == 1 and is_list:
            example = f"{only.text}a, b{only.closer.text}"
            help = f"write `{name} a b`; to pass it whole, `{name} ({example})`"
            help += f"; any other body is Rust in braces, `{name} {{ … }}`"
            what = "tuple" if only.text == "(" else "array"
            raise Fault(f"a macro takes juxtaposed arguments; this is one {what}", only, help)
    if not arguments:
        return
    if base_end(head, 0) < len(head) and head[0].text != "fn":
        raise Fault("a range cannot head a call", arguments[0][0], "write `a..(f x)`")
    if head[0].kind == LITERAL:
        help = "put an argument that has an operator in parentheses: `f (a + 1) b`"
        raise Fault("a literal cannot head a call", head[0], help)
    for argument in arguments:
        if is_bang(argument, len(argument) - 1):
            help = "write `f (m! a)`"
            raise Fault("a macro call that is an argument needs parentheses", argument[0], help)
    last = arguments[-1][-1]
    is_loose = following.text == "[" and following.gap and not is_where(following)
    if is_loose or (is_index(following) and last.text == "(" and is_call(last.items)):
        help = "index the result, `(f a)[0]`, or the argument, `f (a[0])`; an array is `f ([0])`"
        raise Fault("it is unclear what is indexed here", following, help)


def _without_outer_parentheses(run: list[Token]) -> list[Token]:
    """Drop those around the whole entry, or around all that follows its last `=` or `=>`."""
    while run[-1].text == "(" or run[-1].kind == NOTHING:
        last = max(index for index, it in enumerate(run) if it.kind != NOTHING)
        is_whole = last == attributes_end(run) or at(run, last - 1).text in ("=", "=>")
        if not is_whole or (bare := _unbracketed(run, last)) == run:
            break
        run = bare
    return run


def _unbracketed(run: list[Token], index: int) -> list[Token]:
    while is_plain(at(run, index)) and all(it.kind == NOTHING for it in run[index + 1 :]):
        items = run[index].items
        if items[0].text == "if" and any(it.text == "else" for it in items):
            break
        is_first = at(run, index - 1).text in ("", "=>", "[")
        if is_first and starts_like_block(items) and items[-1].kind not in (BLOCK, ZONE, NOTHING):
            break  # Rust would end the statement with the block.
        run = [*run[:index], *unwrapped(run[index]), *run[index + 1 :]]
    return run
