"""`newel explore`: one HTML page with the source beside each stage."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from importlib.resources import files
from string import Template
from typing import Any

from ...engine.exploring import Exploration
from ...engine.exploring.listings import Line, Listing
from ...engine.files import require_no_input, write_output
from ...support.diagnostics import UsageError
from ..process import report

_BANNER = b"<!doctype html>\n<!-- Written by `newel explore`. -->"
_LONGEST_LINE = 2000

_Edit = tuple[int, int, Sequence[Line]]
"""So many lines stay, then so many go, and these come."""


def write_page(path: str, output: str | None, explore: Callable[[], Exploration]) -> int:
    """A compilation that fails after its front end still leaves a page, of the stages before."""
    page = output or f"{os.path.basename(os.path.abspath(path))}.html"
    found = explore()
    require_no_input(page, "the page")
    if not output and os.path.isfile(page):
        with open(page, "rb") as file:
            if file.read(len(_BANNER)) != _BANNER:
                raise UsageError(f"the page would replace {page}, which Newel did not write")
    write_output(page, _page(found).encode())
    if found.failure or not output:
        report(f"newel: note: wrote {page}")
    if found.failure:
        raise found.failure
    return 0


def _page(found: Exploration) -> str:
    parts = {it: files(__name__).joinpath(f"page.{it}").read_text("utf-8") for it in ("css", "js")}
    # With no `<` in it, nothing in the data can end its element. The script sets only text.
    data = json.dumps(_data(found), separators=(",", ":")).replace("<", "\\u003c")
    template = Template(files(__name__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(parts, data=data)


def _data(found: Exploration) -> dict[str, Any]:
    texts: dict[str, int] = {}
    stages, before = list[Any](), Listing()

    def packed(line: Line) -> tuple[int, int]:
        text = line.text[:_LONGEST_LINE] + "…" * (len(line.text) > _LONGEST_LINE)
        return texts.setdefault(text, len(texts)), line.origin

    for name, listing, is_pass in found.stages:
        edits = _edits(before if is_pass else [], listing)
        edits = [(kept, gone, [*map(packed, new)]) for kept, gone, new in _merged(edits)]
        stages.append({"name": name, "isPass": is_pass, "edits": edits})
        before = listing
    return {
        "file": found.source.name,
        "source": found.source.text.removesuffix("\n").split("\n"),
        "texts": list(texts),
        "stages": stages,
        "checks": [it._asdict() for it in found.checks],
        "loops": [it._asdict() for it in found.loops],
        "notes": [*found.notes, *([str(found.failure)] if found.failure else [])],
    }


def _opcodes(old: Sequence[Any], new: Sequence[Any]) -> Iterator[tuple[bool, Any, Any]]:
    if old == new:
        yield True, old, new
        return
    for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        yield tag == "equal", old[start:end], new[first:last]


def _edits(old: Listing, new: Listing) -> Iterator[_Edit]:
    """Part by part, which is quicker, and never pairs the lines of two functions."""
    old_parts, new_parts = (iter([lines for _, lines in it]) for it in (old, new))
    for is_same, gone, come in _opcodes(*([name for name, _ in it] for it in (old, new))):
        if not is_same:
            count = sum(len(next(old_parts)) for _ in gone)
            yield 0, count, [line for _ in come for line in next(new_parts)]
            continue
        for _ in gone:
            for stay, before, after in _opcodes(next(old_parts), next(new_parts)):
                yield (len(before), 0, ()) if stay else (0, len(before), after)


def _merged(edits: Iterator[_Edit]) -> Iterator[_Edit]:
    staying = 0
    for kept, gone, new in edits:
        staying += kept
        if gone or new:
            yield staying, gone, new
            staying = 0
    yield staying, 0, ()
