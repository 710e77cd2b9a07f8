"""The declarations of a whole file, found without parsing what lies between them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ...support.diagnostics import Errors, SourceError
from ...support.source import Source, Span
from ..grammar import Token
from . import syntax
from .lexer import pair_brackets, tokenise
from .parser import parse
from .unsupported import PARAMETER_TYPE, RESULT_TYPE, Unsupported

SCALARS = ("int", "float", "bool")

_BEFORE_RECORD_TYPE = ("->", "|", "&", "<", ",", ":", "+", "throws", "is")
_OTHER_DECLARATIONS = ("struct", "enum", "interface", "tool", "skill", "eval_pack")


class Declaration(NamedTuple):
    """A function, pipeline or constant, as yet unparsed."""

    keyword: str
    name: Span
    head: list[Token]
    """A signature, or all of a constant that follows its name."""
    body: list[Token]
    after: Span
    """What follows `head`."""


@dataclass
class Outline:
    functions: dict[str, Declaration] = field(default_factory=dict)
    pipelines: list[Declaration] = field(default_factory=list)
    constants: dict[str, Declaration] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    others: dict[str, str] = field(default_factory=dict)
    """For each other name of the top level, what it is."""
    has_imports: bool = False

    def scalar_type(self, annotation: Span) -> str | None:
        name = annotation.text
        for _ in self.aliases:
            if name in SCALARS or name not in self.aliases:
                break
            name = self.aliases[name]
        return name if name in SCALARS else None

    def entry_point(self) -> Declaration | None:
        default = [it for it in self.pipelines if it.name.text == "default"]
        return next(iter(default + self.pipelines), self.functions.get("main"))

    def parse_function(self, declaration: Declaration) -> syntax.Function:
        if declaration.keyword == "gen":
            raise Unsupported("a generator", declaration.name)
        parameters, result = self._parse_signature(declaration)
        role, harness = "function", ""
        if declaration is self.entry_point() and _takes_harness(declaration, parameters):
            role = "pipeline" if declaration.keyword == "pipeline" else "main"
            harness = parameters.pop().span.text if parameters else ""
        for parameter in parameters:
            if not self.scalar_type(parameter.annotation):
                raise Unsupported(PARAMETER_TYPE, parameter.annotation)
        if result and not self.scalar_type(result):
            raise Unsupported(RESULT_TYPE, result)
        if declaration.keyword == "pipeline" and role != "pipeline":
            raise Unsupported("a pipeline with parameters other than the harness", declaration.name)
        body = _with_print_tokens(declaration.body, harness) if harness else declaration.body
        block = parse(body, "block", body[-1].span)
        if role == "pipeline":
            _return_last_expression(block)
        return syntax.Function(declaration.name, role, parameters, result, block, harness)

    def _parse_signature(
        self, declaration: Declaration
    ) -> tuple[list[syntax.Parameter], Span | None]:
        braces = declaration.body[0], declaration.body[-1]
        try:
            return parse([*declaration.head, *braces], "signature", declaration.after)
        except Unsupported as blocker:
            # In `(a: any = nil)` the type comes first, though it is `nil` that does not parse.
            read = [it for it in declaration.head if it.span.start < blocker.span.start]
            for opening, colon, type in zip(read, read[2:], read[3:], strict=False):
                is_type = opening.type in ("(", ",") and colon.type == ":"
                is_harness = type.text == "Harness" and declaration is self.entry_point()
                if is_type and not (is_harness or self.scalar_type(type.span)):
                    raise Unsupported(PARAMETER_TYPE, type.span) from None
            raise


def parse_constant(declaration: Declaration) -> syntax.Function:
    """A constant, as a function that gives its value."""
    name = declaration.name
    annotation, value = parse(declaration.head, "constant", declaration.after)
    binding = syntax.Binding(name, name, annotation, value)
    return syntax.Function(
        name, "constant", [], None, [binding, syntax.Return(name, syntax.Name(name))]
    )


def _takes_harness(declaration: Declaration, parameters: list[syntax.Parameter]) -> bool:
    names = [it.span.text for it in parameters if it.annotation.text == "Harness"]
    if declaration.keyword == "pipeline":
        return len(names) == len(parameters) <= 1
    return len(parameters) == 1 and names in (["harness"], ["_harness"])


def _with_print_tokens(tokens: list[Token], harness: str) -> list[Token]:
    """Makes `harness.stdio.println` one token, so that any other `.` is the first misfit."""
    merged: list[Token] = []
    for token in tokens:
        is_print = token.type == "NAME" and token.text in ("print", "println")
        if is_print and [it.text for it in merged[-4:]] == [harness, ".", "stdio", "."]:
            token = Token("PRINT", merged[-4].span.through(token.span))
            del merged[-4:]
        merged.append(token)
    return merged


def _return_last_expression(block: syntax.Block) -> None:
    match block[-1:]:
        case [syntax.If(_, _, if_true, if_false)]:
            _return_last_expression(if_true)
            _return_last_expression(if_false or [])
        case [syntax.Match(_, _, arms)]:
            for arm in arms:
                _return_last_expression(arm.body)
        case [last] if isinstance(last, syntax.Expression):
            block[-1] = syntax.Return(last.span, last)
        case _:
            pass


def read_outline(source: Source) -> Outline:
    end = len(source.text)
    tokens = tokenise(Span(source, 0, end))
    return _Reader(tokens, Span(source, end, end)).read()


class _Reader:
    def __init__(self, tokens: list[Token], end: Span) -> None:
        self._pairs = pair_brackets(tokens)
        self._tokens = [*tokens, Token("NL", end), Token("NL", end)]
        self._count = len(tokens)
        self._outline = Outline()

    def _step(self, index: int) -> int:
        """The index after a token, or after the whole group that it opens."""
        return self._pairs.get(index, index) + 1

    def _statement_end(self, index: int) -> int:
        while self._tokens[index].type not in ("NL", ";"):
            index = self._step(index)
        return index

    def read(self) -> Outline:
        index = 0
        with Errors() as errors:
            while index < self._count:
                if self._tokens[index - 1].type not in (".", "?."):
                    with errors.caught():
                        self._declaration(index)
                index = self._step(index)
        return self._outline

    def _declaration(self, index: int) -> None:
        outline, tokens = self._outline, self._tokens
        keyword, name = tokens[index].text, tokens[index + 1]
        if keyword == "import":
            outline.has_imports = True
        elif keyword in ("const", "let", "var") and index + 1 in self._pairs:
            pattern = tokens[index + 1 : self._step(index + 1)]
            outline.others.update({it.text: "a destructured global" for it in pattern})
        elif name.type != "NAME":
            return
        elif keyword == "fn":
            kind = "gen" if tokens[index - 1].text == "gen" else "fn"
            self._add(outline.functions, self._routine(kind, index + 1))
        elif keyword == "pipeline":
            outline.pipelines.append(self._routine(keyword, index + 1))
            outline.others.setdefault(name.text, "a pipeline")
        elif keyword == "const":
            end = self._statement_end(index)
            rest = tokens[index + 2 : end]
            constant = Declaration(keyword, name.span, rest, [], tokens[end].span)
            self._add(outline.constants, constant)
        elif keyword in ("let", "var"):
            outline.others[name.text] = "a mutable global"
        elif keyword == "type":
            rest = tokens[index + 2 : self._statement_end(index)]
            if [it.type for it in rest] == ["=", "NAME"]:
                outline.aliases[name.text] = rest[1].text
            outline.others.setdefault(name.text, "a type as a value")
        elif keyword in _OTHER_DECLARATIONS:
            outline.others.setdefault(name.text, f"the {keyword} `{name.text}`")

    def _routine(self, keyword: str, start: int) -> Declaration:
        tokens, index = self._tokens, start
        while index < self._count and tokens[index].type != "(":
            index = self._step(index)
        while index < self._count and not self._opens_body(index):
            if tokens[index].type in ("fn", "pipeline") and tokens[index + 1].type == "NAME":
                break
            index = self._step(index)
        name = tokens[start].span
        if tokens[index].type != "{":
            raise SourceError(
                f"`{name.text}` needs parameters in `( )` and a body in `{{ }}`", name
            )
        head, body = tokens[start + 1 : index], tokens[index : self._step(index)]
        return Declaration(keyword, name, head, body, tokens[index].span)

    def _opens_body(self, index: int) -> bool:
        tokens = self._tokens
        return tokens[index].type == "{" and tokens[index - 1].text not in _BEFORE_RECORD_TYPE

    def _add(self, declarations: dict[str, Declaration], new: Declaration) -> None:
        name = new.name.text
        if name == "_" and new.keyword == "const":
            # It can be bound again and again, so each gets a key that no name can be.
            name = str(new.name.start)
        if earlier := self._outline.functions.get(name) or self._outline.constants.get(name):
            first = f"the first is on line {earlier.name.place.line}"
            raise SourceError(f"`{name}` is defined twice", new.name, first)
        declarations[name] = new
