"""Runs functions of the core, on a stack of its own rather than Python's."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from xdsl.dialects import cf, func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..dialects import check, heap, host
from ..dialects.attributes import callee_name, error_at, text_of
from ..dialects.functions import entry_block, functions_of, is_tail_call
from ..dialects.traits import Allocates, has_trait
from .cells import Cells
from .checks import Stopped, meaning
from .heap import Writer, heap_meaning, zero_of
from .memory import Meter
from .scalars import Meaning, Number, UndefinedBehaviour

if TYPE_CHECKING:
    from .processes import Scheduler


class Leaves(Protocol):
    """The compiled code that the interpreter calls."""

    def external(self, declaration: func.FuncOp) -> Meaning: ...
    def write(self, types: Sequence[Attribute], values: Sequence[Number]) -> None: ...
    def write_bytes(self, data: bytes, to_errors: bool = False) -> None: ...
    def words(self) -> tuple[Any, int]: ...
    def heap(self) -> int: ...
    def heap_limit(self) -> int: ...
    def writer(self, declaration: func.FuncOp) -> Writer: ...
    def report(self, stop: Stopped, interpreter: "Interpreter") -> None: ...


_OF_DEVICES = ("gpu.", "par.shared", "par.shuffle", "par.holds", "par.load_row", "par.store_row")

_Registers = list[Any]
_Step = Callable[[_Registers], None]


class _Run:
    """Ops that follow each other, and the branch, call or return that ends them."""

    def __init__(self) -> None:
        self.steps: list[_Step] = []
        self.leave: Callable[[_Registers], _Run | None]


class _Routine(NamedTuple):
    start: _Run
    locals: list[None]


class _Frame(NamedTuple):
    """A call that waits for its results."""

    registers: _Registers
    results: Sequence[int]
    continuation: _Run | None
    if_stopped: Sequence[Number] | None
    """For a call that catches a failure, the values that it then gives."""


class Interpreter:
    def __init__(self, module: ModuleOp, leaves: Leaves) -> None:
        self._module = module
        self.functions: dict[str, Any] = functions_of(module)
        self._leaves = leaves
        self._cells = Cells(module)
        self._meter = Meter(lambda: leaves.heap_limit(), self._held)
        self._routines: dict[str, _Routine] = {}
        self._registers: _Registers = []
        self._frames: list[_Frame] = []
        self._pause: tuple[Operation, _Run] | None = None
        self._apart: Interpreter | None = None
        self.late_trap: Stopped | None = None
        self.fuel = 0
        self.deferred: list[Sequence[Any]] = []
        self.place: Any = None

    def _held(self) -> list[Any]:
        return [*self._registers, *(it for frame in self._frames for it in frame.registers)]

    def apart(self) -> "Interpreter":
        self._apart = self._apart or type(self)(self._module, self._leaves)
        return self._apart

    @cached_property
    def _scheduler(self) -> "Scheduler":
        from .processes import Scheduler

        others = type(self)(self._module, self._leaves)
        others._scheduler = Scheduler(others)
        return others._scheduler

    def report(self, stop: Stopped) -> None:
        self._leaves.report(stop, self)

    def call(self, name: str, arguments: Sequence[Number]) -> list[Number]:
        """The function's results. Raises `Stopped` if it traps or deopts."""
        with self._cells.running():
            return self._run(name, arguments)

    def _run(self, name: str, arguments: Sequence[Number]) -> list[Number]:
        results: _Registers = [0] * len(self.functions[name].function_type.outputs)
        self._frames = [_Frame(results, range(len(results)), None, None)]
        self._proceed(self._enter(name, arguments))
        if self._pause:
            (op, _), self._pause = self._pause, None
            raise error_at(op, f"`{op.name}` can run only in a kernel")
        return results

    def thread(self, name: str, arguments: Sequence[Any]) -> Iterator[Operation]:
        """A call without results, which gives each op at which it comes to wait."""
        self._frames = [_Frame([], (), None, None)]
        self._proceed(self._enter(name, arguments))
        while self._pause:
            (barrier, run), state = self._pause, (self._frames, self._registers)
            self._pause = None
            yield barrier
            self._frames, self._registers = state
            self._proceed(run)

    def _proceed(self, run: _Run | None) -> None:
        while run is not None:
            try:
                while run is not None:
                    registers = self._registers
                    for step in run.steps:
                        step(registers)
                    run = run.leave(registers)
            except Stopped:
                while self._frames and self._frames[-1].if_stopped is None:
                    self._frames.pop()
                if not self._frames:
                    raise
                run = self._return(self._frames[-1].if_stopped or (), failed=-1)

    def _enter(self, name: str, arguments: Sequence[Number]) -> _Run:
        routine = self._routines.get(name)
        if routine is None:
            routine = self._routines[name] = self._prepare(self.functions[name])
        self._registers = [*arguments, *routine.locals]
        return routine.start

    def _return(self, values: Sequence[Number], failed: int = 0) -> _Run | None:
        frame = self._frames.pop()
        values = values if frame.if_stopped is None else [failed, *values]
        for register, value in zip(frame.results, values, strict=True):
            frame.registers[register] = value
        self._registers = frame.registers
        return frame.continuation

    def _prepare(self, function: func.FuncOp) -> _Routine:
        numbers: dict[SSAValue, int] = defaultdict(lambda: len(numbers))
        runs: dict[Block, _Run] = defaultdict(_Run)

        def registers(values: Sequence[SSAValue]) -> list[int]:
            return [numbers[value] for value in values]

        def edge(target: Block, values: Sequence[SSAValue]) -> Callable[[_Registers], _Run]:
            return _edge(runs[target], registers(values), registers(target.args))

        entry, unused = entry_block(function), self._cells.unused_at(function)
        registers(entry.args)
        for block in function.body.blocks:
            run = runs[block]
            for op in block.ops:
                inputs, outputs = registers(op.operands), registers(op.results)
                if op in unused:
                    run.steps.append(_emptying(registers(unused[op])))
                if isinstance(op, cf.BranchOp):
                    run.leave = edge(op.successor, op.arguments)
                elif isinstance(op, cf.ConditionalBranchOp):
                    if_true = edge(op.then_block, op.then_arguments)
                    run.leave = _fork(inputs[0], if_true, edge(op.else_block, op.else_arguments))
                elif op.name in ("func.return", "gpu.return"):
                    run.leave = lambda held, inputs=inputs: self._return([held[i] for i in inputs])
                elif op.name.endswith((".barrier", ".shuffle")):
                    pause = op, _Run()
                    if outputs:
                        # A thread offers its value, and takes another's once all have.
                        run.steps.append(_step(op, self._meaning(op), inputs, outputs))
                        pause[1].steps.append(_step(op, lambda take: take(), outputs, outputs))
                    run.leave = lambda _, pause=pause: setattr(self, "_pause", pause)
                    run = pause[1]
                elif op.name in ("process.receive", "process.wait"):
                    onward = _Run()
                    onward.steps.append(_step(op, self._meaning(op), inputs, outputs))
                    run.leave, run = self._blocking(op, inputs, onward), onward
                elif self._calls_definition(op):
                    continuation = _Run()
                    run.leave = self._call(op, inputs, outputs, continuation)
                    run = continuation
                else:
                    run.steps.append(_step(op, self._meaning(op), inputs, outputs))
        return _Routine(runs[entry], [None] * (len(numbers) - len(entry.args)))

    def _blocking(
        self, op: Operation, inputs: list[int], onward: _Run
    ) -> Callable[[_Registers], _Run | None]:
        def leave(held: _Registers) -> _Run | None:
            if not self._scheduler.must_pause(op, *[held[register] for register in inputs]):
                return onward
            self._pause = op, onward
            return None

        return leave

    def _calls_definition(self, op: Operation) -> bool:
        is_call = isinstance(op, func.CallOp | check.TryCallOp)
        return is_call and not self.functions[callee_name(op) or ""].is_declaration

    def _call(
        self, op: Operation, inputs: list[int], outputs: list[int], continuation: _Run
    ) -> Callable[[_Registers], _Run]:
        name, waits = callee_name(op) or "", not is_tail_call(op)
        zeros = None
        if isinstance(op, check.TryCallOp):
            zeros = [zero_of(it.type) for it in op.values]

        def call(held: _Registers) -> _Run:
            if waits:
                self._frames.append(_Frame(held, outputs, continuation, zeros))
            return self._enter(name, [held[register] for register in inputs])

        return call

    def _writer(self, op: Operation) -> Writer:
        return self._leaves.writer(self.functions[callee_name(op) or ""])

    def _parallel(self, op: Operation) -> Meaning | None:
        if op.name.startswith(_OF_DEVICES):
            from .devices import gpu_meaning

            return gpu_meaning(op, self)
        from .kernels import par_meaning

        return par_meaning(op, self)

    def _meaning(self, op: Operation) -> Meaning:
        match op:
            case func.CallOp():
                return self._leaves.external(self.functions[callee_name(op) or ""])
            case host.WriteOp(operand_types=types):
                return lambda *values: self._leaves.write(types, values) or ()
            case host.HeapOp():
                return self._leaves.heap
            case host.WordsOp():
                return self._leaves.words
            case host.WriteTextOp():
                return lambda: self._leaves.write_bytes(text_of(op.text).encode()) or ()
            case host.WriteStringOp(to_errors=flag):
                return lambda text, _: self._leaves.write_bytes(text.bytes(), bool(flag)) or ()
            case heap.HeapOp() if known := self._cells.meaning(op) or heap_meaning(
                op, self._writer
            ):
                return self._meter.metered(op, known) if has_trait(type(op), Allocates) else known
            case _ if op.name.startswith("process."):
                return self._scheduler.meaning(op)
            case _ if known := meaning(op) or self._parallel(op):
                return known
            case _:
                raise error_at(op, f"the interpreter cannot run `{op.name}`")


def _step(op: Operation, compute: Meaning, inputs: list[int], outputs: list[int]) -> _Step:
    def general(held: _Registers) -> None:
        try:
            results = compute(*[held[register] for register in inputs])
        except UndefinedBehaviour as fault:
            raise error_at(op, f"undefined behaviour: {fault}") from None
        except MemoryError:
            module = op.get_toplevel_object()
            assert isinstance(module, ModuleOp)
            raise Stopped(module, heap.out_of_memory(module), ()) from None
        for register, value in zip(outputs, [results] if single else results or (), strict=True):
            held[register] = value

    single = len(outputs) == 1
    # The commonest shapes get steps of their own, which double the interpreter's speed.
    if single and not inputs and op.name == "arith.constant":
        result, value = outputs[0], compute()
        return lambda held: held.__setitem__(result, value)
    dialect, _, name = op.name.partition(".")
    if (
        single
        and len(inputs) == 2
        and dialect not in ("heap", "par", "process")
        and not name.startswith(("div", "rem"))
    ):
        (result,), (left, right) = outputs, inputs

        def binary(held: _Registers) -> None:
            held[result] = compute(held[left], held[right])

        return binary
    return general


def _emptying(registers: list[int]) -> _Step:
    def empty(held: _Registers) -> None:
        for register in registers:
            held[register] = None

    return empty


def _edge(target: _Run, inputs: list[int], outputs: list[int]) -> Callable[[_Registers], _Run]:
    if not inputs:
        return lambda held: target

    def take(held: _Registers) -> _Run:
        for register, value in zip(outputs, [held[source] for source in inputs], strict=True):
            held[register] = value
        return target

    return take


def _fork(
    condition: int, if_true: Callable[[_Registers], _Run], if_false: Callable[[_Registers], _Run]
) -> Callable[[_Registers], _Run]:
    return lambda held: if_true(held) if held[condition] else if_false(held)
