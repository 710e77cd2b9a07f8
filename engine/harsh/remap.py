"""What rustc, clippy and a panic say of generated Rust, said of the Harsh that it came from."""

import os
import re
from collections.abc import Mapping
from typing import Any

from ...support.diagnostics import excerpt
from ...support.source import Span
from .source_map import Generated

Message = dict[str, Any]

_SUMMARY = re.compile(r"aborting due to|\d+ warnings? emitted")
_POSITION = r"(?P<file>%s+?\.rs):(?P<line>\d+):(?P<column>\d+)"
_PANIC = re.compile("(?<=panicked at )" + _POSITION % ".")
_CLOSURE = re.compile("(?<=@)" + _POSITION % r"[^\n@`]" + r"(?:: \d+:\d+)?")


def as_given(message: Message) -> str:
    return (message["rendered"] or message["message"]).rstrip()


def _primary_first(message: Message) -> list[Message]:
    return sorted(message["spans"], key=lambda it: not it["is_primary"])


class Remapper:
    def __init__(self, files: Mapping[str, Generated], folder: str) -> None:
        """The files' names are relative to the folder that cargo builds."""
        self._files, self._folder = files, folder

    def _file(self, name: str) -> Generated | None:
        return self._files.get(os.path.relpath(os.path.join(self._folder, name), self._folder))

    def _position(self, found: re.Match[str]) -> str:
        file = self._file(found["file"])
        if file is None:
            return found[0]
        return str(file.span_of_panic(int(found["line"]), int(found["column"])).place)

    def panics(self, output: bytes) -> bytes:
        text = _PANIC.sub(self._position, output.decode(errors="surrogateescape"))
        return text.encode(errors="surrogateescape")

    def _span(self, span: Message) -> Span | None:
        """Within another crate's macro, that of the call."""
        while not (file := self._file(span["file_name"])) and span["expansion"]:
            span = span["expansion"]["span"]
        return file.span_of_bytes(span["byte_start"], span["byte_end"]) if file else None

    def _place(self, span: Message) -> str:
        ours = self._span(span)
        return str(ours.place) if ours else "{file_name}:{line_start}:{column_start}".format(**span)

    def rendered(self, message: Message) -> str:
        """One of rustc's JSON messages as text. A mere summary gives none."""
        if message["level"] == "failure-note" or _SUMMARY.match(message["message"]):
            return ""
        spans = _primary_first(message)
        everywhere = [*spans, *(it for child in message["children"] for it in child["spans"])]
        if not any(map(self._span, everywhere)):
            return as_given(message)
        code = f" [{message['code']['code']}]" if message["code"] else ""
        severity = message["level"].partition(":")[0]
        place = self._place(spans[0]) if spans else "newel"
        lines = [f"{place}: {severity}: {message['message']}{code}", *self._excerpts(spans)]
        lines += map(self._child, message["children"])
        return _CLOSURE.sub(self._position, "\n".join(lines))

    def _excerpts(self, spans: list[Message]) -> list[str]:
        """Those in the first one's file, in source order, and then a note for each of the rest."""
        home = self._span(spans[0]) if spans else None
        shown: list[tuple[Span, Message]] = []
        notes: list[str] = []
        for span in spans:
            if (ours := self._span(span)) and home and ours.source is home.source:
                shown.append((ours, span))
            elif span["label"]:
                notes.append(f"  = note: {span['label']} ({self._place(span)})")
        lines: list[str] = []
        quoted, digits = "", max((len(str(it.place.line)) for it, _ in shown), default=0)
        for ours, span in sorted(shown, key=lambda it: it[0].start):
            quote, marks = excerpt(ours, span["label"] or "", "^" if span["is_primary"] else "-")
            margin = " " * (digits - len(str(ours.place.line)))
            lines += [margin + it for it in ([marks] if quote == quoted else [quote, marks])]
            quoted = quote
        return lines + notes

    def _child(self, child: Message) -> str:
        text, spans = child["message"].replace("\n", "\n    "), _primary_first(child)
        suggestion = spans[0]["suggested_replacement"] if len(spans) == 1 else None
        if suggestion and "\n" not in suggestion.strip():
            text += f"; in Rust, `{suggestion.strip()}`"
        return f"  = {child['level']}: {text}" + (f" ({self._place(spans[0])})" if spans else "")
