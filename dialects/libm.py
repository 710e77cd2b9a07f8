"""Which function of the C library gives each `math` op its meaning."""

from xdsl.dialects.builtin import Float32Type
from xdsl.ir import Attribute

_SAME_NAME = (
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf"),
    "erfc",
    *("exp", "exp2", "expm1", "log", "log10", "log1p", "log2", "sin", "sinh", "tan", "tanh"),
)

APPROXIMATE = {
    "math.powf": "pow",
    "arith.remf": "fmod",
    **{f"math.{name}": name for name in _SAME_NAME},
}
"""Ops whose last digits depend on the algorithm, so that nothing else may stand in for the call."""

EXACT = {
    "math.absf": "fabs",
    # The same in the one rounding mode that LLVM knows, and musl has no `roundeven`.
    "math.roundeven": "rint",
    **{f"math.{it}": it for it in ("ceil", "copysign", "floor", "fma", "round", "sqrt", "trunc")},
}
"""Ops with one right answer. LLVM has an intrinsic of the same name."""


def c_name(function: str, type: Attribute) -> str:
    return f"{function}f" if isinstance(type, Float32Type) else function
