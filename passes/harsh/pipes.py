"""Pipes become plain applications, and closures where arguments are left over."""

from collections.abc import Iterator, Mapping, Sequence

from ...dialects.harsh import BlockOp, EntryOp, block_at
from ...dialects.harsh.atoms import atoms, path_end
from ...dialects.harsh.rules import ASSIGNMENTS, PIPES, Kind, is_plain, leading_word, positions
from ...dialects.harsh.tokens import (
    BLOCK,
    COMMA,
    KEYWORD,
    NAME,
    NOTHING,
    PUNCTUATION,
    Fault,
    Run,
    Token,
    at,
    flattened,
    group,
    led_by,
    parenthesised,
    remarks,
)
from ...support.diagnostics import plural

_STARTS = ASSIGNMENTS | {"=>", ",", ";", ":"}
_BAR, _MOVE = Token(PUNCTUATION, "|"), Token(KEYWORD, "move")

Partials = dict[str, int]
"""How many parameters each `let` in scope has left open."""


def rewrite_pipes(
    block: BlockOp, arities: Mapping[str, list[int]], outer: Partials, faults: list[Fault]
) -> None:
    partials = dict(outer)
    for entry in block.entries:
        run, blocks = entry.run, entry.blocks
        word, index = leading_word(run)
        visible = {} if word == "fn" else partials
        if visible:
            visible = _without(visible, _bound_in(run, blocks, block.kind, index + (word == "let")))
        for inner in blocks:
            rewrite_pipes(inner, arities, visible, faults)
        try:
            left_open = _rewrite_entry(entry, _Pipes(arities, visible))
        except Fault as fault:
            faults.append(fault)
            left_open = 0
        if word == "let":
            end = next(iter(positions(run, ("=",))), len(run))
            partials = _without(partials, _names(run[index:end], blocks))
            if left_open and end == index + 2:
                partials[run[index + 1].text] = left_open


def _rewrite_entry(entry: EntryOp, pipes: "_Pipes") -> int:
    """Gives what its value leaves open, if that is a partial application."""
    if not any(it.text in PIPES for it in flattened(entry.run)):
        return 0
    run = entry.run
    start = next((it + 1 for it in positions(run, ("=",))), 0)
    entry.run = pipes.run(run)
    return pipes.left_open(run[start:]) or 0


def _without(partials: Partials, names: Iterator[str]) -> Partials:
    hidden = set(names)
    return {name: count for name, count in partials.items() if name not in hidden}


def _names(pattern: Run, blocks: Sequence[BlockOp]) -> Iterator[str]:
    for token in flattened(pattern):
        if token.kind == NAME:
            yield token.text
        elif block := block_at(token, blocks):
            yield from (name for it in block.entries for name in _names(it.run, it.blocks))


def _bound_in(run: Run, blocks: Sequence[BlockOp], kind: Kind | None, start: int) -> Iterator[str]:
    """The names that an entry binds for its own use: in closures, conditions and arms."""
    closers = ("=>", "if") if kind == Kind.ARMS else ()
    for index in range(start, len(run)):
        token, before = run[index], at(run, index - 1)
        if token.text in closers:
            closers = ()
        elif closers:
            yield from _names([token], blocks)
        elif token.text in ("let", "for"):
            closers = ("=", "in")
        elif token.text == "|" and before.kind in (KEYWORD, PUNCTUATION, NOTHING, NAME):
            closers = ("|",) if any(it.text == "|" for it in run[index + 1 :]) else ()
        else:
            yield from _bound_in(token.items, blocks, None, 0)


class _Pipes:
    def __init__(self, arities: Mapping[str, list[int]], partials: Partials) -> None:
        self.arities, self.partials = arities, partials

    def run(self, run: Run) -> list[Token]:
        out: list[Token] = []
        start, has_pipe = 0, False
        commas = set(positions(run, (",", ";")))
        for index, token in enumerate(run):
            is_start = token.text in _STARTS or (token.kind == KEYWORD and token.text != "await")
            if index in commas or (is_start and not has_pipe):
                out += [*self._part(run[start:index], has_pipe), token]
                start, has_pipe = index + 1, False
            has_pipe = has_pipe or token.text in PIPES
        return out + self._part(run[start:], has_pipe)

    def _part(self, run: Run, has_pipe: bool) -> list[Token]:
        if run and run[-1].kind == NOTHING:
            return [*self._part(run[:-1], has_pipe), run[-1]]
        if has_pipe:
            return self._pipe(run)[0]
        return [it.holding(self.run(it.items)) if it.items else it for it in run]

    def left_open(self, run: Run) -> int | None:
        while len(run) == 1 and is_plain(run[0]):
            run = run[0].items
        is_pipe = any(it.text in PIPES for it in run) and not any(
            it.kind in (KEYWORD, BLOCK) or it.text in _STARTS for it in run
        )
        return (self._pipe(run)[1] or None) if is_pipe else None

    def _pipe(self, run: Run) -> tuple[list[Token], int]:
        """The application that a pipe stands for, and how many parameters it leaves open."""
        gap, run = run[0].gap, led_by("", run)
        rightward = [index for index, it in enumerate(run) if it.text == "|>"]
        start = rightward[-1] + 1 if rightward else 0
        end = next((it for it in range(start, len(run)) if run[it].text == "<|"), len(run))
        marks = [run[it] for it in (start - 1, end) if 0 <= it < len(run)]
        functions = self._atoms(run[start:end], marks[0])
        if len(functions) != 1:
            help = "put it in parentheses, `x |> (f y)`, or give more arguments with `<|`"
            raise Fault(
                "a pipe calls one atom", at(run, start + 1) if functions else marks[0], help
            )
        left = self._side(run[: start - 1], marks[0]) if rightward else []
        right = self._side(run[end + 1 :], marks[-1]) if end < len(run) else []
        arity, given = self._arity(run[start:end]), len(left) + len(right)
        if arity is not None and given > arity:
            name = "".join(it.text for it in run[start:end]) if run[start].kind == NAME else "this"
            message = f"`{name}` takes {plural(arity, 'parameter')} and is given {given}"
            raise Fault(message, run[start], "a call as one argument is `(f x) |> g`")
        names = [Token(NAME, f"__hrs{it + 1}", " ") for it in range((arity or given) - given)]
        arguments = [*left, *([it] for it in names), *right]
        if functions[0][-1].text == "!" and len(arguments) == 1:
            arguments = [it if is_plain(it[0]) else [parenthesised(it)] for it in arguments]
        function_gap = "".join(remarks(it.gap) for it in (*marks, functions[0][0]))
        call = led_by(function_gap, functions[0])
        call += [token for it in arguments for token in led_by(remarks(it[0].gap) or " ", it)]
        if not names:
            return led_by(gap + function_gap, call), 0
        bars = [token for it in names for token in (COMMA, it)][1:]
        closure = [_MOVE.after(gap), _BAR.after(" "), *led_by("", bars), _BAR]
        return closure + led_by(function_gap or " ", call), len(names)

    def _side(self, run: Run, mark: Token) -> list[Run]:
        if any(it.text in PIPES for it in run):
            return [[group("(", self._pipe(led_by("", run))[0], run[0].gap)]]
        if not run:
            raise Fault(f"`{mark.text}` has nothing to pass", mark, "write `x |> f` or `f <| x`")
        return self._atoms(run, mark)

    def _atoms(self, run: Run, mark: Token) -> list[Run]:
        found, end = atoms(self._part(run, has_pipe=False), 0)
        if end < len(run):
            help = "put each in parentheses: `(a + 1) |> f`, `(a |> f)?`"
            where = run[end] if run[end].start >= 0 else mark
            raise Fault(f"the sides of `{mark.text}` are atoms", where, help)
        return found

    def _arity(self, function: Run) -> int | None:
        if function[0].text == "(":
            return self.left_open(function)
        if len(function) == 1 and function[0].text in self.partials:
            return self.partials[function[0].text]
        if path_end(function, 0) != len(function):
            return None
        name = function[positions(function, (".",))[-1] + 1] if len(function) > 1 else function[0]
        if name.kind != NAME:  # It ends in generic arguments.
            name = function[positions(function, (".",))[-1] - 1]
        counts = self.arities.get(name.text, [])
        if len(counts) > 1:
            listed = " and ".join(map(str, counts))
            help = "call it by juxtaposition, or write the closure yourself"
            raise Fault(f"`{name.text}` is declared with {listed} parameters", name, help)
        return counts[0] if counts else None
