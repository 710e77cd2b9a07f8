"""A clause as a trap's message shows it: rebuilt from its tree, so that layout does not matter."""

from collections.abc import Iterable

from . import syntax
from .syntax import COMPARISON, IS, NEGATION, NOT, POSTFIX, POWER, PRECEDENCE


def reprint(node: syntax.Node, loosest: int = IS) -> str:
    """Parentheses are added if the node binds more loosely than its place allows."""
    text, level = _bare(node)
    return text if level >= loosest else f"({text})"


def _bare(node: syntax.Node) -> tuple[str, int]:
    word = node.span.text
    match node:
        case syntax.Binary(_, syntax.Is() as test, right) if word in ("and", "or"):
            return f"{reprint(test)} {word} {reprint(right)}", IS
        case syntax.Binary(_, left, right):
            level, operator = PRECEDENCE[word], word if word == ".." else f" {word} "
            sides = (level + 1, level) if level == POWER else (level, level + 1)
            return f"{reprint(left, sides[0])}{operator}{reprint(right, sides[1])}", level
        case syntax.Unary(_, operand) if word == "not":
            return f"not {reprint(operand, NOT)}", NOT
        case syntax.Unary(_, operand):
            return f"-{reprint(operand, NEGATION)}", NEGATION
        case syntax.Is(_, subject, pattern):
            return f"{reprint(subject, COMPARISON)} is {reprint(pattern)}", IS
        case syntax.Member(_, receiver, arguments):
            # SSPUR's own lexer would read the end of `t.0.1` as a float.
            needs_gap = word.isdigit() and receiver.span.text.isdigit()
            call = "" if arguments is None else f"({_listed(arguments)})"
            return f"{reprint(receiver, POSTFIX + needs_gap)}.{word}{call}", POSTFIX
        case syntax.Call(_, callee, arguments):
            return f"{reprint(callee, POSTFIX)}({_listed(arguments)})", POSTFIX
        case syntax.Tuple(_, items):
            return f"({_listed(items)})", POSTFIX
        case syntax.Literal(_, value):
            return _literal(value, word), POSTFIX
        case syntax.Name() | syntax.Underscore() | syntax.Text():
            return word, POSTFIX
        case _:
            return _keyed(node), IS


def _keyed(node: syntax.Node) -> str:
    match node:
        case syntax.If(_, condition, if_true, if_false):
            rest = f" else {reprint(if_false)}" if if_false else ""
            return f"if {reprint(condition)} then {reprint(if_true)}{rest}"
        case syntax.Match(span, subject, arms):
            return " ".join((span.text, reprint(subject), *map(reprint, arms)))
        case syntax.Arm(_, pattern, guard, body):
            test = f" if {reprint(guard)}" if guard else ""
            return f"| {reprint(pattern)}{test} => {reprint(body)}"
        case syntax.Alternatives(_, options):
            return " | ".join(map(reprint, options))
        case syntax.Block(_, statements):
            return f"do {'; '.join(map(reprint, statements))}"
        case syntax.Binding(_, pattern, mutable, _, value, otherwise):
            rest = f" else {reprint(otherwise)}" if otherwise else ""
            return f"{'var ' if mutable else ''}{reprint(pattern)} = {reprint(value)}{rest}"
        case syntax.Assignment(_, target, value):
            return f"{reprint(target)} := {reprint(value)}"
        case syntax.For(_, pattern, items, body):
            return f"for {reprint(pattern)} in {reprint(items)} {reprint(body)}"
        case _:
            raise AssertionError(f"the checker allows no {type(node).__name__} in a contract")


def _listed(nodes: Iterable[syntax.Node]) -> str:
    return ", ".join(map(reprint, nodes))


def _literal(value: float | str, written: str) -> str:
    if isinstance(value, bool | str):
        return written
    digits, _, exponent = repr(value).partition("e")
    return f"{digits}e{int(exponent)}" if exponent else digits
