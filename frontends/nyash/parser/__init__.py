"""A recursive-descent parser. This file reads what stands at the top level of a file."""

from ....support.diagnostics import SourceError
from ....support.source import Source, Span
from ...scopes import Scopes
from .. import syntax
from ..lexer import END
from ..syntax import Box, File, Routine
from ..unsupported import unsupported
from .statements import StatementParser

CONSTRUCTORS = ("birth", "init", "pack")
_MODIFIERS = ("public", "private", "static", "override", "method", "function")


def parse(source: Source) -> File:
    parser = _Parser(source)
    with parser.errors:
        parser.program()
    return parser.file


class _Parser(StatementParser):
    # program = { boxdecl | iface | fndecl | import | "global" NAME "=" expr | stmt }
    def program(self) -> None:
        while self.peek().kind != END:
            if self.accept(";"):
                continue
            with self.recovering(at_top=True):
                if self.at_declaration():
                    self._declaration()
                else:
                    self.routine.body += self.statement()
                    self.file.has_statements = True

    def _declaration(self) -> None:
        is_static = self._static()
        if self.accept("box"):
            self._box(is_static)
        elif self.accept("function", "fn"):
            span = self.name()
            name = span.text
            if self.accept("."):
                name += f".{self.name(any_word=True).text}"
            self.file.functions.append(self._routine(Routine(span, name)))
        elif is_static:
            raise self.unexpected("`box` or `function`")
        elif self.accept("interface"):
            self._interface()
        elif self.accept("global"):
            name = self.name()
            span = self.expect("=").span
            self.file.declared_globals.append(name)
            target = self.refer(syntax.Name(name, None))
            self.routine.body.append(syntax.Assign(span, target, "", self.expression()))
        else:
            self._import()

    def _static(self) -> bool:
        if self.at("static") and self.at("const", ahead=1) and self.at_name(2):
            raise unsupported("`static const`", self.peek().span)
        return self.accept("static") is not None

    # import = "include" STR | "using" STR [ "as" NAME ]
    def _import(self) -> None:
        word, span = self.advance(), self.peek().span
        if self.at_word():
            raise unsupported("`using` with a package's name", span, "give a file's path in quotes")
        path = self.string()
        has_alias = word.text == "using" and self.introduces_name("as") and self.advance()
        self.routine.body.append(syntax.Import(span, path, self.name() if has_alias else None))

    # routine = "(" list(param) ")" [ ":" type ] block handlers
    def _routine(self, routine: Routine, has_body: bool = True) -> Routine:
        with self.setting(scopes=Scopes()), self.inside(routine):
            self.parameters()
            self.annotation()
            if has_body:
                routine.body = [self.with_handlers(self.block())]
        return routine

    # iface = "interface" ["box"] NAME "{" { WORD "(" list(param) ")" [ ":" type ] } "}"
    def _interface(self) -> None:
        self.accept("box")
        interface = syntax.Interface(self.name(), [])
        for _ in self.until_brace():
            name = self.name(any_word=True)
            interface.methods.append(self._routine(Routine(name, name.text), has_body=False))
            self.accept(",")
        self.file.interfaces.append(interface)

    def _box(self, is_static: bool) -> None:
        box = Box(self.name(), is_static)
        self.type_arguments()
        if self.accept("from"):
            box.parents = self.names()
        if self.accept("interface", "implements"):
            box.interfaces = self.names()
        for _ in self.until_brace():
            with self.recovering():
                self._member_of(box)
                self.accept(",")
        self.file.boxes.append(box)

    def _member_of(self, box: Box) -> None:
        span = self.peek().span
        if self.at("init", "public", "private") and self.at("{", ahead=1):
            self.advance()
            for _ in self.until_brace():
                self._field(box, is_private=span.text == "private")
                self.accept(",")
        elif self.at("static") and self.at("{", ahead=1):
            if not box.is_static:
                raise SourceError("only a static box can have a `static` block", span)
            self.advance()
            box.static_blocks.append(routine := _method(box, span))
            with self.setting(scopes=Scopes()), self.inside(routine):
                routine.body = [self.block()]
        elif self.at("{") or self.introduces_name("once", "birth_once", "get"):
            raise unsupported("a computed, `once` or `birth_once` property", span)
        else:
            modifiers: list[str] = []
            while self.at(*_MODIFIERS) and self.at_word(1) and not self.peek(1).on_new_line:
                modifiers.append("static" if self._static() else self.advance().text)
            is_free = "static" in modifiers and not box.is_static
            if self.at_word() and self.at("(", ahead=1):
                self._method_of(box, is_free, "override" in modifiers)
            elif is_free:
                raise unsupported("a `static` field of a box that is not static", span)
            else:
                self._field(box, "private" in modifiers)

    def _method_of(self, box: Box, is_free: bool, is_override: bool) -> None:
        name = self.name(any_word=True)
        if is_free:
            self.file.functions.append(self._routine(Routine(name, f"{box.span.text}.{name.text}")))
            return
        routine = self._routine(_method(box, name))
        routine.is_override = is_override
        if name.text not in CONSTRUCTORS:
            box.methods.append(routine)
        elif box.is_static or box.constructor:
            rule = "a static box has no" if box.is_static else "a box has at most one"
            raise SourceError(f"{rule} constructor", name)
        elif is_override:
            raise SourceError("a constructor cannot be marked `override`", name)
        else:
            box.constructor = routine

    # field = ["weak"] NAME [ ":" type ] [ "=" expr ]
    def _field(self, box: Box, is_private: bool) -> None:
        is_weak = self.introduces_name("weak") and bool(self.advance())
        self.file.uses_weak |= is_weak
        name = self.name()
        box.fields.append(syntax.Field(name, is_weak, is_private))
        self.annotation()
        if self.at("{", "=>"):
            raise unsupported("a computed property", name)
        if self.accept("="):
            box.initialisers.append(routine := _method(box, name))
            with self.setting(scopes=Scopes()), self.inside(routine):
                target = syntax.Member(name, self.use(name, "me"))
                routine.body = [syntax.Assign(name, target, "", self.expression())]


def _method(box: Box, name: Span) -> Routine:
    routine = Routine(name, name.text, box)
    routine.receiver = syntax.Variable("me", routine)
    return routine
