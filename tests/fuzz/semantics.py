"""What operations mean in each language, from its reference. Nothing here comes from Newel."""

import math
import operator

from .model import DIVISIONS, limits


class Stop(Exception):
    """A trap at a node, with a part of its message; or, without that, a deopt that ends the run."""

    def __init__(self, node, message=None):
        self.node = node
        self.message = message


class Unusable(Exception):
    """The run is too long, or its language leaves the result open."""


def _quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _float_quotient(a, b):
    return a / b if b else a * math.copysign(math.inf, b)


_RELATIONS = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_BITWISE = {"band": operator.and_, "bor": operator.or_, "bxor": operator.xor}
_EXACT = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "neg": operator.neg, "abs": abs},
    **{"/": _quotient, "%": lambda a, b: a - b * _quotient(a, b), "min": min, "max": max},
    **_BITWISE,
}
_FLOAT = {
    **{name: _EXACT[name] for name in ("+", "-", "*", "neg", "abs")},
    "/": _float_quotient,
    "sqrt": lambda a: math.sqrt(a) if a >= 0 else math.nan,
}
_ON_LISTS = ("len", "item", "put", "push")
_ROUNDINGS = {"floor": math.floor, "ceil": math.ceil}


class Semantics:
    """One is made for each run. The base class holds what the languages agree on."""

    def __init__(self, width):
        self.width = width
        self.least, self.most = limits(width)
        self.deopted_at = None

    def fits(self, value):
        return self.least <= value <= self.most

    def wrapped(self, value, width=None):
        half = 1 << (width or self.width) - 1
        return (value + half) % (2 * half) - half

    def unsigned(self, value):
        return value % (1 << self.width)

    def apply(self, node, *values):
        name = node.name
        if name in _RELATIONS:
            return self.relate(_RELATIONS[name], *values)
        if name == "list":
            return values
        if name in _ON_LISTS:
            return self.on_list(node, *values)
        if name == "not":
            return not values[0]
        if name == "to_float":
            return float(values[0])
        if name in _ROUNDINGS:
            whole = _ROUNDINGS[name](values[0]) if math.isfinite(values[0]) else math.inf
            return whole if self.fits(whole) else self.unconvertible(node, values[0])
        if type(values[0]) is float or type(values[-1]) is float:
            return self.on_floats(node, *values)
        return self.on_ints(node, *values)

    def relate(self, holds, left, right):
        return holds(left, right)

    def on_floats(self, node, *values):
        return _FLOAT[node.name](*values)

    def on_list(self, node, items, *values):
        if node.name == "len":
            return self.wrapped(len(items))
        if node.name == "push":
            return items + values
        index = values[0]
        if not 0 <= index < len(items):
            return self.beyond(node, items, *values)
        return (
            items[index] if node.name == "item" else items[:index] + values[1:] + items[index + 1 :]
        )

    def listed(self, items):
        return str(list(items))

    def counted(self, loop, start, end, step):
        return range(start, end + loop.inclusive, step)

    def admit(self, call, parameter, value):
        """Check an argument that comes from inside the program."""


class Sspur(Semantics):
    def on_ints(self, node, *values):
        name, a, b = node.name, values[0], values[-1]
        if name in DIVISIONS and b == 0:
            raise Stop(node, "runtime error: division by zero")
        if name in _EXACT:
            result = _EXACT[name](*values)
            if not self.fits(result) or (name == "%" and (a, b) == (self.least, -1)):
                raise Stop(node, "runtime error: integer overflow")
            return result
        if name in ("shl", "shr"):
            if not 0 <= b < 64:
                return 0
            return self.wrapped(a << b if name == "shl" else self.unsigned(a) >> b)
        if name == "popcount":
            return self.unsigned(a).bit_count()
        manner, _, word = name.partition("_")
        exact = getattr(operator, word)(a, b)
        return (
            self.wrapped(exact) if manner == "wrapping" else min(max(exact, self.least), self.most)
        )

    def relate(self, holds, left, right):
        """NaN equals itself and is above all else."""
        return holds(*((True, 0) if it != it else (False, it) for it in (left, right)))

    def unconvertible(self, node, value):
        raise Stop(node, "runtime error: integer overflow")

    def counted(self, loop, start, end, step):
        if step == 0:
            raise Stop(loop, "runtime error: range step must not be 0")
        return range(start, end, step)

    def beyond(self, node, items, index, *_):
        raise Stop(node, f"index {index} out of bounds for list of length {len(items)}")

    def violated(self, clause):
        word = "parameter" if clause.kind == "where" else clause.kind
        raise Stop(clause, f"runtime error: contract violated: {word} ")


class Harn(Semantics):
    """An int that overflows lives on as a float, so a value's type is known only from itself."""

    def _deopt(self, node):
        self.deopted_at = self.deopted_at or node

    def _trap(self, node, message):
        self._deopt(node)
        raise Stop(node, message)

    def on_ints(self, node, *values):
        if node.name in DIVISIONS and values[1] == 0:
            raise Stop(node, "Division by zero")
        result = _EXACT[node.name](*values)
        if self.fits(result):
            return result
        self._deopt(node)
        return self.on_floats(node, *values)

    def on_floats(self, node, *values):
        values = [float(it) for it in values]
        a, b = values[0], values[-1]
        if node.name == "%":
            if b == 0:
                raise Stop(node, "Division by zero")
            return math.nan if math.isinf(a) else math.fmod(a, b)
        if node.name in ("min", "max"):
            if a == b and repr(a) != repr(b):
                raise Unusable
            return b if a != a else a if b != b else _EXACT[node.name](a, b)
        return super().on_floats(node, *values)

    def relate(self, holds, left, right):
        return holds(left, right) if type(left) is type(right) else holds(float(left), float(right))

    def unconvertible(self, node, value):
        is_finite = math.isfinite(value)
        self._trap(node, "outside the representable" if is_finite else "convert non-finite")

    def counted(self, loop, start, end, step):
        return super().counted(loop, *(it if type(it) is int else 0 for it in (start, end)), step)

    def admit(self, call, parameter, value):
        if type(value) is float and (parameter.type == "int" or not math.isfinite(value)):
            self._trap(call, f"Type error: function '{call.callee}' parameter '{parameter.name}'")


class Core(Semantics):
    """A handled failure shows in the result, which then has its lowest bit flipped."""

    def _fail(self, node, policy, message, result):
        if policy in ("trap", "deopt"):
            raise Stop(node, message if policy == "trap" else None)
        return result ^ 1 if policy == "handle" else result

    def apply(self, node, *values):
        if node.name == "select":
            return values[1] if values[0] else values[2]
        if node.name.startswith("cmpf_"):
            if any(it != it for it in values):
                return node.name[5] == "u"
            return node.name[5:] != "uno" and getattr(operator, node.name[6:])(*values)
        return super().apply(node, *values)

    def on_ints(self, node, *values):
        name, a, b = node.name, values[0], values[-1]
        if name in DIVISIONS:
            as_if_by_one = a if name in ("/", "divui") else 0
            if b == 0:
                return self._fail(node, node.failure, f"zero {a} {b}", as_if_by_one)
            if name in ("/", "%") and (a, b) == (self.least, -1):
                return self._fail(node, node.overflow, f"overflow {a} {b}", as_if_by_one)
        if name in ("+", "-", "*") and not self.fits(exact := _EXACT[name](a, b)):
            return self._fail(node, node.overflow, f"overflow {a} {b}", self.wrapped(exact))
        if name == "index":
            return a if 0 <= a < b else self._fail(node, node.failure, f"index {a} {b}", a)
        if type(a) is bool:
            return _BITWISE[name](a, b) if name in _BITWISE else -a if name == "extsi" else int(a)
        result = _EXACT[name](*values) if name in _EXACT else self._on_bits(node, a, b)
        return result if type(result) is bool else self.wrapped(result)

    def _on_bits(self, node, a, b):
        x, y = self.unsigned(a), self.unsigned(b)
        match node.name.split("_"):
            case ["cmpi", predicate]:
                return getattr(operator, predicate[1:])(x, y)
            case ["sext", width]:
                return self.wrapped(a, int(width))
            case ["zext", width]:
                return x % (1 << int(width))
        count = y % self.width
        return {
            "divui": lambda: x // y,
            "remui": lambda: x % y,
            "minui": lambda: min(x, y),
            "maxui": lambda: max(x, y),
            "shl": lambda: a << count,
            "shr": lambda: x >> count,
            "shrsi": lambda: a >> count,
            "popcount": x.bit_count,
            "clz": lambda: self.width - x.bit_length(),
        }[node.name]()

    def unconvertible(self, node, value):
        raise Stop(node, "conversion")

    def violated(self, clause):
        self._fail(clause, clause.failure, clause.kind, 0)


class Nyash(Semantics):
    def on_ints(self, node, *values):
        name, a, b = node.name, values[0], values[-1]
        if name in DIVISIONS and b == 0:
            raise Stop(node, "Division by zero")
        if name in ("shl", "shrsi"):
            if not 0 <= b < 64:
                raise Stop(node, "Shift count out of range")
            return self.wrapped(a << b) if name == "shl" else a >> b
        result = _EXACT[name](*values)
        return result if self.fits(result) else self.unconvertible(node, result)

    def on_floats(self, node, *values):
        if node.name == "/" and values[1] == 0:
            raise Stop(node, "Division by zero")
        if node.name == "sqrt" and values[0] < 0:
            raise Stop(node, "Math domain error")
        return super().on_floats(node, *values)

    def unconvertible(self, node, value):
        raise Stop(node, "Integer overflow")

    def beyond(self, node, items, index, *stored):
        """What is read there is null, and the program adds 0 to each item that it reads."""
        if not stored:
            raise Stop(node, "Type error: NullBox + IntegerBox")
        if index != len(items):
            raise Stop(node, f"Index out of range: {index} (length {len(items)})")
        return items + stored

    def violated(self, clause):
        raise Stop(clause, f"broken {clause.kind}")


class Hhat(Core):
    """The core's integers, with all but a zero divisor wrapping."""

    def _fail(self, node, policy, message, result):
        if message.startswith("zero"):
            raise Stop(node, "panic: division by zero")
        return result

    def unconvertible(self, node, value):
        return 0 if value != value else self.most if value > 0 else self.least

    def beyond(self, node, items, index, *_):
        raise Stop(node, f"the index {index} is out of range for the length {len(items)}")

    def listed(self, items):
        return super().listed(items).replace(",", "")

    violated = Nyash.violated


SEMANTICS = {"mlir": Core, "harn": Harn, "ssp": Sspur, "nyash": Nyash, "hat": Hhat}
