"""Loading programs from Python, and calling them."""

import io
import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from .functions import EVERYTHING, Binding, bind
from .runner import Outcome, Runner
from .units import TIERS, Device, Origin, Tier, require_choice

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


class Program:
    """A compiled program. Its attributes are its functions, and so it has no methods of its own.

    A function that its language could not compile raises the reason when it is called.
    """

    def __init__(self, origin: Origin, tier: Tier) -> None:
        require_choice("the tier", tier, TIERS)
        self.__runner = Runner(origin, tier)
        unit, reopen = self.__runner.code(EVERYTHING).unit, self.__reduce__()
        for name in filter(None, [*unit.functions, *unit.refused]):
            vars(self)[name] = bind(self.__runner, name, reopen)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.__runner.origin._replace(module=None), self.__runner.tier)

    def __repr__(self) -> str:
        return f"<Newel program {self.__runner.origin.name!r}, {self.__runner.tier}>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...


@lru_cache(maxsize=32)
def _reopen(origin: Origin, tier: Tier) -> Program:
    """A worker is sent the same function with every task, and loads it only once."""
    return Program(origin, tier)


def load(
    path: str | os.PathLike[str],
    tier: Tier = "release",
    recursion_limit: int | None = None,
    use_profile: str | os.PathLike[str] | None = None,
    device: Device = "auto",
    libraries: Sequence[str | os.PathLike[str]] = (),
) -> Program:
    """Compile a file. Its extension picks the language."""
    origin = Origin.of_file(path).limited_to(recursion_limit).guided_by(use_profile)
    return Program(origin.on(device).linked_with(libraries), tier)


def load_source(
    text: str,
    language: str,
    tier: Tier = "release",
    name: str | os.PathLike[str] = "<string>",
    recursion_limit: int | None = None,
    use_profile: str | os.PathLike[str] | None = None,
) -> Program:
    """Compile text in the language that has this file extension. Errors call it `name`."""
    data = text.encode(errors="surrogatepass")
    origin = Origin(os.fsdecode(name), language.removeprefix("."), data)
    return Program(origin.limited_to(recursion_limit).guided_by(use_profile), tier)


def compile_module(module: "ModuleOp", tier: Tier = "release") -> Program:
    """Compile IR in the core or in an installed language's dialects. The module is not changed."""
    from xdsl.printer import Printer

    from ..frontends.mlir import export_public_functions
    from ..passes.verify import verify
    from .compiler import compiling

    with compiling():
        verify(module)
        module, text = module.clone(), io.StringIO()
        export_public_functions(module)
        Printer(text, print_debuginfo=True).print_op(module)
    return Program(Origin("<module>", "mlir", text.getvalue().encode(), module), tier)


def call(function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Outcome:
    """Call a program's function, and learn whether it deopted, what it wrote, and any trap."""
    binding = getattr(function, "__self__", None)
    if not isinstance(binding, Binding):
        raise TypeError(f"{function!r} is not a function of a Newel program")
    return binding.function.outcome(*arguments, **named)


def run(program: Program) -> Outcome:
    """Run the program's entry point, if it has one. The outcome's value is the exit status."""
    if not isinstance(program, Program):
        raise TypeError(f"{program!r} is not a Newel program")
    runner: Runner = vars(program)["_Program__runner"]
    for signature in runner.signatures(EVERYTHING, ""):
        outcome = runner.invoke(EVERYTHING, signature, [])
        return outcome._replace(
            value=outcome.trap.exit_status if outcome.trap else outcome.value or 0
        )
    return Outcome(0, deopted=False)
