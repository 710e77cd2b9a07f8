"""One file from Harsh to Rust, or from Rust to Harsh."""

from xdsl.dialects.builtin import ModuleOp

from ...dialects.harsh import locating, source_in
from ...dialects.harsh.lexer import lex
from ...dialects.harsh.rules import RESERVED
from ...frontends.harsh.layout import read_harsh
from ...frontends.harsh.rust import read_rust
from ...lowering.harsh.harsh_text import harsh_text
from ...lowering.harsh.rust_text import RustText, rust_text
from ...passes import harsh as passes
from ...passes.harsh.facts import Facts
from ...support.diagnostics import SourceError
from ...support.source import Source, Span
from .equivalence import first_difference

_REFUSAL = "this cannot be written in Harsh"
_KEEP_IT = "reword it, or leave this file in Rust: a Harsh project may hold both"


def to_rust(source: Source, facts: Facts | None = None) -> RustText:
    """Without the facts of a project, the file's own serve."""
    module = read_harsh(source)
    return finish(module, facts or passes.own_facts(module))


def finish(module: ModuleOp, facts: Facts) -> RustText:
    text = source_in(module).text
    if "|>" in text or "<|" in text:
        passes.remove_pipes(module, facts)
    passes.apply(module, facts)
    return rust_text(module)


def to_harsh(source: Source) -> str:
    return round_trip(source)[0]


def round_trip(source: Source) -> tuple[str, str]:
    """Rust as Harsh, and that as Rust again. Raises `SourceError` unless the two Rusts agree."""
    with locating(source) as faults:
        tokens = lex(source.text, "rust", faults)
    module = read_rust(source, tokens)
    passes.unapply(module)
    written = harsh_text(module)
    try:
        # It has no pipe, and no prefix after a constructor, so no project can change its meaning.
        back = to_rust(Source(source.name, written.text), Facts({}, set())).text
    except SourceError as error:
        where = error.diagnostic.where
        start = written.origin(where.start) if isinstance(where, Span) else 0
        message = f"{_REFUSAL}: it would be rejected, as {error.diagnostic.message}"
        raise SourceError(message, Span(source, start, start + 1), help=_KEEP_IT) from None
    if difference := first_difference(tokens, lex(back, "rust")):
        token, expected, found = difference
        span = Span(source, token.start, token.end)
        raise SourceError(f"{_REFUSAL}: {_reason(expected, found)}", span, help=_KEEP_IT)
    return written.text, back


def _reason(expected: str, found: str) -> str:
    if expected in RESERVED:
        return f"`{expected}` is a plain name there, and would come back as `r#{expected}`"
    if expected.startswith(("//", "/*")) or found.startswith(("//", "/*")):
        return "a comment would not come back in its place"
    return f"`{found:.40}` would come back in place of `{expected:.40}`"
