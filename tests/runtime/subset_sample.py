"""Functions of the subset. All take two ints, and give one."""

from collections.abc import Callable
from typing import Annotated, NamedTuple, cast

from newel.runtime.subset import (
    I32,
    U8,
    Inline,
    Ptr,
    Struct,
    data,
    extern,
    null,
    overflowing_add,
    stack,
    stack_array,
    table,
    view,
)

SCALE = sum(range(5))


class Pair(NamedTuple):
    whole: int
    real: float


class Record(Struct):
    total: int
    real: float
    flag: bool
    items: Annotated[Ptr[int], Inline(3)]
    other: Ptr[int]


@table
def _squares():
    return [n * n for n in range(8)]


@extern
def labs(value: int) -> int: ...


def _pair(a: int, b: int) -> Pair:
    return Pair(a, float(b) / 4.0)


def _swap(a: int, b: int) -> tuple[int, int]:
    return b, a


def _apply(function: Callable[[int, int], int], a: int) -> int:
    return function(a, 3)


def _counted(record: Record, result: bool) -> bool:
    record.total += 1
    return result


# These are ordinary Python too, which says what they must give.


def python_division(a: int, b: int) -> int:
    return 0 if b == 0 else a // b * 1000 + a % b


def python_bits(a: int, b: int) -> int:
    return (a & b) + (a | b) * 3 - (a ^ -b) + (a << 3) + (b >> 1) + min(a, b) * max(a, SCALE)


def python_logic(a: int, b: int) -> int:
    both = (b != 0 and a // b > 1) or not a <= b
    return int(both) + 2 * int((a < 0) == (b >= 0)) + 4 * int(a)


def python_floats(a: int, b: int) -> int:
    x = -float(a) * 0.75 - float(b) / 8.0
    nan = x * float("nan")
    return int(x) * 4 + int(nan != nan) + 2 * int(nan < x or nan >= x)


def python_loops(a: int, b: int) -> int:
    total = 0
    for i in range(a):
        a -= 1
        if i % 3 == 0:
            continue
        elif i > b:
            break
        while True:
            total += i
            i -= 2
            if i < 0:
                break
    return total + a


def python_tuples(a: int, b: int) -> int:
    a, b = b, a + b
    first, _ = _swap(a, b)
    pair = _pair(first, a)
    return pair.whole + int(pair.real * 8.0) + _apply(python_division, b)


def python_bytes(a: int, b: int) -> int:
    text = b"\xffabc" if a < b else b"z"
    return len(text) * 1000 + text[0]


# These mean something only when they are compiled.


def wrapping(a: int, b: int) -> int:
    _, overflowed = overflowing_add(a, b)
    return a + b + int(overflowed)


def narrow_items(a: int, b: int) -> int:
    small, signed = stack_array(U8, 4), stack_array(I32, 2)
    small[3] = a
    small[3] += 1
    signed[1] = b
    return view(small + 2, 2)[1] * 1000 + cast(Ptr[I32], signed + 1)[0]


def records(a: int, b: int) -> int:
    record = stack(Record)
    if record.other or record.flag or record.real != 0.0:
        return -1
    record.items[2] = a
    record.other = record.items + 1
    record.flag = _counted(record, a > b) and _counted(record, True)
    result = record.other[1] * 100 + record.total * 10 + int(record.flag)
    record.other = null()
    return -2 if record.other else result


def tables_and_c(a: int, b: int) -> int:
    return _squares[a] + labs(b) + data(b"\x01\x02")[1]
