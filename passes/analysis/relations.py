"""Bounds on the difference of two values, such as `i - len <= -1`.

They come from the comparisons above a place, and from the ops that made the values.
"""

from collections.abc import Callable, Container, Iterator

from xdsl.ir import Operation, SSAValue

from ...dialects.check import plain_name
from ...dialects.traits import Interval

_MAX_NEIGHBOURS = 12

_UP, _DOWN = 1, -1


class Relations:
    def __init__(
        self, interval_of: Callable[[SSAValue], Interval | None], exact: Container[SSAValue]
    ) -> None:
        """`exact` holds the results of arithmetic that cannot have wrapped."""
        self._interval_of = interval_of
        self._exact = exact
        self._links: dict[tuple[SSAValue, int], list[tuple[SSAValue, int]]] = {}

    def add(self, lesser: SSAValue, greater: SSAValue, gap: int) -> Callable[[], None]:
        """Learn that `lesser + gap <= greater`. Gives the function that forgets it."""
        above = self._links.setdefault((lesser, _UP), [])
        below = self._links.setdefault((greater, _DOWN), [])
        above.append((greater, -gap))
        below.append((lesser, -gap))

        def forget() -> None:
            above.pop()
            below.pop()

        return forget

    def at_most(self, a: SSAValue, b: SSAValue) -> int | None:
        """An upper bound on `a - b`, through a value that lies between them."""
        above, below = self._neighbours(a, _UP), self._neighbours(b, _DOWN)
        return min((slack + below[it] for it, slack in above.items() if it in below), default=None)

    def _neighbours(self, start: SSAValue, direction: int) -> dict[SSAValue, int]:
        """Values `v` with a slack for each, such that `direction * (start - v) <= slack`."""
        found, pending = {start: 0}, [start]
        for value in pending:
            links = [
                *self._links.get((value, direction), ())[-_MAX_NEIGHBOURS:],
                *self._by_origin(value, direction),
            ]
            for other, slack in links:
                if other in found:
                    found[other] = min(found[other], found[value] + slack)
                elif len(found) < _MAX_NEIGHBOURS:
                    found[other] = found[value] + slack
                    pending.append(other)
        return found

    def _by_origin(self, value: SSAValue, direction: int) -> Iterator[tuple[SSAValue, int]]:
        op = value.owner
        if not isinstance(op, Operation) or len(op.operands) != 2 or value not in self._exact:
            return
        name, (left, right) = plain_name(op), op.operands
        a, b = self._interval_of(left), self._interval_of(right)
        if not a or not b:
            return
        end = direction == _UP
        if name == "arith.addi":
            yield left, direction * b[end]
            if b[0] != b[1]:
                yield right, direction * a[end]
        elif name == "arith.subi":
            yield left, -direction * b[not end]
        elif name == ("arith.minsi" if end else "arith.maxsi"):
            yield from ((left, 0), (right, 0))
        elif (
            end
            and name in ("arith.remsi", "arith.remui", "arith.divsi", "arith.divui")
            and b[0] > 0
        ):
            if "rem" in name:
                yield right, -1
            if a[0] >= 0:
                yield left, -(a[0] > 0 and b[0] > 1 and "div" in name)
