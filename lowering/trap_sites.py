"""The constant that stands for one way in which one check can trap."""

from ..dialects import check
from ..dialects.attributes import place_of
from ..dialects.host import kind_of
from ..runtime.context import SITE_END, SITE_HOLE


def encode_site(op: check.CheckOp, trap: check.TrapAttr) -> bytes:
    """The site in the form that `runtime.context` describes."""
    first, *rest = trap.data.pieces
    site = bytearray([trap.data.exit_status])
    site += str(place_of(op) or "").encode(errors="replace")
    site.append(SITE_END if trap.data.shows_place else SITE_HOLE)
    site += first.encode()
    for value, piece in zip(op.reported(), rest, strict=False):
        site += bytes([SITE_HOLE, kind_of(value.type)]) + piece.encode()
    site.append(SITE_END)
    return bytes(site)
