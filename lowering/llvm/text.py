"""LLVM's text for a module of the `llvm` dialect.

xDSL's own back end silently drops linkage, conventions and tail calls. This one writes every
property that it accepts, and refuses an op with any other.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, ModuleOp, StringAttr, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects.attributes import NEVER_UNROLL, STAY_ROLLED, UNPREDICTABLE, UNROLL, error_at
from ...dialects.builder import FLOAT_PREDICATES, INTEGER_PREDICATES
from ...dialects.llvm import (
    ALIAS_CLASS,
    ATOMIC_KINDS,
    BRANCH_WEIGHTS,
    KERNEL,
    MAX_GROUP,
    NO_INLINE,
    NO_JUMP_TABLES,
    NO_MEMORY,
    ORDERINGS,
)
from ...dialects.shortcuts import operands_of, successors_of
from ...passes.analysis.cfg import edges, reverse_postorder
from .line_tables import LineTables, Metadata
from .spelling import Unspellable, constant_text, global_name, type_text

_BINARY = (
    *("add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "and", "or", "xor"),
    *("shl", "lshr", "ashr", "fadd", "fsub", "fmul", "fdiv", "frem"),
)
_CASTS = (
    *("trunc", "zext", "sext", "bitcast", "sitofp", "uitofp", "fptosi", "fpext", "fptrunc"),
    *("ptrtoint", "inttoptr", "addrspacecast"),
)
_PREDICATES = {"llvm.icmp": INTEGER_PREDICATES, "llvm.fcmp": FLOAT_PREDICATES}
_WRAP_FLAGS = ("", " nsw", " nuw", " nuw nsw")
_LOOP_HINTS = {
    UNROLL: '!{!"llvm.loop.unroll.full"}',
    STAY_ROLLED: '!{!"llvm.loop.unroll.runtime.disable"}',
    NEVER_UNROLL: '!{!"llvm.loop.unroll.disable"}',
}

_WRITTEN = {
    *("sym_name", "function_type", "CConv", "linkage", "passthrough", "callee", "TailCallKind"),
    *("global_type", "constant", "value", "global_name", "alignment", "elem_type", "intrin"),
    *("predicate", "position", "rawConstantIndices", "operandSegmentSizes", "op_bundle_sizes"),
}
_WRITTEN_FOR = {
    *(("llvm.load", "ordering"), ("llvm.atomicrmw", "ordering"), ("llvm.atomicrmw", "bin_op")),
    *(("llvm.cmpxchg", "success_ordering"), ("llvm.cmpxchg", "failure_ordering")),
    *(("llvm.shufflevector", "mask"), ("llvm.mlir.global", "addr_space")),
}
_ONLY_PROMISES = {
    *("overflowFlags", "fastmathFlags", "noWrapFlags", "inbounds", "isExact", "isDisjoint"),
    *("nonNeg", "unnamed_addr", "dso_local", "no_unwind"),
}
"""Properties that allow optimisations, so that leaving them out changes no result."""


def llvm_text(module: ModuleOp, line_tables_from: str | None = None) -> str:
    """With `line_tables_from`, the directory of the sources, the text has DWARF line tables."""
    return _Writer(line_tables_from).module(module)


def undefined_symbols(module: ModuleOp) -> list[str]:
    functions = [op for op in module.ops if isinstance(op, llvm.FuncOp)]
    return [function.sym_name.data for function in functions if function.body.first_block is None]


def _passed(type: Attribute) -> str:
    """A type in a signature. C takes a bool as a whole byte."""
    return "i1 zeroext" if type == i1 else type_text(type)


def _returned(type: Attribute) -> str:
    return "zeroext i1" if type == i1 else type_text(type)


class _Writer:
    def __init__(self, directory: str | None) -> None:
        self._metadata = Metadata()
        self._line_tables = None if directory is None else LineTables(self._metadata, directory)
        self._intrinsics: dict[str, str] = {}
        self._names: dict[SSAValue | Block, str] = defaultdict(lambda: f"%v{len(self._names)}")
        self._arrivals: dict[Block, list[tuple[str, Sequence[SSAValue]]]] = defaultdict(list)
        self._detours: list[str] = []
        self._forms: dict[str, Callable[[Any], str]] = {
            **{f"llvm.{name}": self._binary for name in _BINARY},
            **{f"llvm.{name}": self._cast for name in _CASTS},
            **dict.fromkeys(_PREDICATES, self._comparison),
            "llvm.fneg": lambda op: f"fneg {self._typed(operands_of(op))}",
            "llvm.select": self._select,
            "llvm.extractvalue": self._member,
            "llvm.insertvalue": self._member,
            "llvm.insertelement": lambda op: f"insertelement {self._typed(operands_of(op))}",
            "llvm.shufflevector": self._shuffle,
            "llvm.getelementptr": self._address,
            "llvm.alloca": lambda op: self._memory(op, f"alloca {type_text(op.elem_type)},"),
            "llvm.load": self._load,
            "llvm.atomicrmw": self._atomic,
            "llvm.cmpxchg": self._atomic,
            "llvm.store": lambda op: self._memory(op, "store"),
            "llvm.call": self._call,
            "llvm.call_intrinsic": self._intrinsic,
            "llvm.br": self._branch,
            "llvm.cond_br": self._conditional_branch,
            "llvm.return": lambda op: f"ret {self._typed(operands_of(op)) or 'void'}",
            "llvm.unreachable": lambda op: "unreachable",
        }

    def module(self, module: ModuleOp) -> str:
        for op in module.ops:
            if not isinstance(op, llvm.FuncOp | llvm.GlobalOp):
                help = "`convert-core-to-llvm` lowers the core to the `llvm` dialect"
                raise error_at(op, f"cannot write `{op.name}` as LLVM text", help)
        parts = [self._spelled(op, self._top_level) for op in module.ops]
        return "\n".join([*parts, *self._intrinsics.values(), *self._metadata.lines, ""])

    def _spelled(self, op: Operation, form: Callable[[Any], str]) -> str:
        try:
            for name, value in op.properties.items():
                if name not in _WRITTEN and name not in _ONLY_PROMISES and not _is_zero(value):
                    if (op.name, name) in _WRITTEN_FOR:
                        continue
                    raise Unspellable(f"the property `{name}`")
            return form(op)
        except Unspellable as what:
            raise error_at(op, f"cannot write {what} of `{op.name}` as LLVM text") from None

    def _top_level(self, op: llvm.FuncOp | llvm.GlobalOp) -> str:
        if isinstance(op, llvm.FuncOp):
            return self._function(op)
        space = "" if _is_zero(op.addr_space) else f"addrspace({op.addr_space.value.data}) "
        # A GPU's shared memory cannot have an initialiser.
        if op.value is None and (not space or op.body.first_block):
            raise Unspellable("the initialiser")
        kind = space + ("constant" if op.constant else "global")
        initial = "undef" if op.value is None else constant_text(op.value)
        value = f"{type_text(op.global_type)} {initial}{_alignment(op)}"
        return f"{global_name(op.sym_name.data)} = {_linkage(op)}{kind} {value}"

    def _function(self, op: llvm.FuncOp) -> str:
        type, blocks = op.function_type, reverse_postorder(op.body)
        parameters = [_passed(it) for it in type.inputs]
        self._names.clear()
        if blocks:
            names = [self._names[argument] for argument in blocks[0].args]
            parameters = [" ".join(pair) for pair in zip(parameters, names, strict=True)]
        if type.is_variadic:
            raise Unspellable("the variadic type")
        # xDSL's custom syntax reads the property back as an attribute.
        listed = op.get_attr_or_prop("passthrough")
        flags = [_function_flag(it) for it in listed] if isinstance(listed, ArrayAttr) else []
        if isinstance(sizes := op.attributes.get(MAX_GROUP), DenseArrayBase):
            flags.append(f'"{MAX_GROUP}"="{",".join(map(str, sizes.get_values()))}"')
        convention = "ptx_kernel" if KERNEL in op.attributes else op.CConv.convention.data
        head = (
            f"{_linkage(op)}{convention} {_returned(type.output)}"
            f" {global_name(op.sym_name.data)}({', '.join(parameters)})"
            f"{''.join(f' {flag}' for flag in flags)}"
        )
        if not blocks:
            return f"declare {head}"
        scope = self._line_tables.start_function(op, op.sym_name.data) if self._line_tables else ""
        return "\n".join([f"define {head} nounwind{scope} {{", *self._body(op, blocks), "}"])

    def _body(self, function: llvm.FuncOp, blocks: list[Block]) -> list[str]:
        code: dict[Block, list[str]] = {}
        self._arrivals.clear()
        self._detours.clear()
        for block in blocks:
            lines = code[block] = []
            for op in block.ops:
                if (constant := _as_operand(op)) is not None:
                    self._names[op.results[0]] = constant
                    continue
                if op.name not in self._forms:
                    raise error_at(op, f"cannot write `{op.name}` as LLVM text")
                if isinstance(op, llvm.BrOp):
                    (target,) = successors_of(op)
                    self._arrivals[target].append((self._names[block], tuple(operands_of(op))))
                result = f"{self._names[op.results[0]]} = " if op.results else ""
                place = self._line_tables.suffix(op) if self._line_tables else ""
                lines.append(f"  {result}{self._spelled(op, self._forms[op.name])}{place}")

        text: list[str] = []
        for block in (block for block in function.body.blocks if block in code):
            text.append(f"{self._names[block][1:]}:")
            for argument in block.args if block is not blocks[0] else ():
                index, arrivals = argument.index, self._arrivals[block]
                choices = ", ".join([f"[{self._names[it[index]]}, {way}]" for way, it in arrivals])
                text.append(f"  {self._names[argument]} = phi {type_text(argument.type)} {choices}")
            text += code[block]
        return text + self._detours

    def _typed(self, values: Sequence[SSAValue], spell: Callable[..., str] = type_text) -> str:
        return ", ".join([f"{spell(value.type)} {self._names[value]}" for value in values])

    def _pair(self, op: Operation) -> str:
        left, right = operands_of(op)
        return f"{type_text(left.type)} {self._names[left]}, {self._names[right]}"

    def _binary(self, op: Operation) -> str:
        flags: Any = op.properties.get("overflowFlags")
        return f"{op.name[5:]}{_WRAP_FLAGS[flags.value.data] if flags else ''} {self._pair(op)}"

    def _cast(self, op: Operation) -> str:
        return f"{op.name[5:]} {self._typed(operands_of(op))} to {type_text(op.results[0].type)}"

    def _select(self, op: Operation) -> str:
        mark = (
            f", !unpredictable {self._metadata.node('!{}')}"
            if UNPREDICTABLE in op.attributes
            else ""
        )
        return f"select {self._typed(operands_of(op))}{mark}"

    def _comparison(self, op: llvm.ICmpOp | llvm.FCmpOp) -> str:
        return f"{op.name[5:]} {_PREDICATES[op.name][op.predicate.value.data]} {self._pair(op)}"

    def _member(self, op: llvm.ExtractValueOp | llvm.InsertValueOp) -> str:
        position = ", ".join(map(str, op.position.get_values()))
        return f"{op.name[5:]} {self._typed(operands_of(op))}, {position}"

    def _shuffle(self, op: llvm.ShuffleVectorOp) -> str:
        lanes = ", ".join(f"i32 {it}" for it in op.mask.get_values())
        return f"shufflevector {self._typed(operands_of(op))}, <{len(op.mask)} x i32> <{lanes}>"

    def _address(self, op: llvm.GEPOp) -> str:
        pointer, *dynamic = operands_of(op)
        indices = [
            self._typed([dynamic.pop(0)]) if index == llvm.GEP_USE_SSA_VAL else f"i32 {index}"
            for index in op.rawConstantIndices.get_values()
        ]
        start = f"getelementptr{' inbounds' * bool(op.inbounds)} {type_text(op.elem_type)}"
        return ", ".join([start, self._typed([pointer]), *indices])

    def _memory(self, op: Operation, start: str) -> str:
        text = f"{start} {self._typed(operands_of(op))}{_alignment(op)}"
        if ALIAS_CLASS not in op.attributes:
            return text
        node, name = self._metadata.node, _class_name(op.attributes[ALIAS_CLASS])
        root = node('!{!"places"}')
        place = node(f'!{{!"{name}", {root}, i64 0}}')
        return f"{text}, !tbaa {node(f'!{{{place}, {place}, i64 0}}')}"

    def _load(self, op: Operation) -> str:
        type, ordering = type_text(op.results[0].type), _named(op, "ordering", ORDERINGS)
        if not ordering:
            return self._memory(op, f"load {type},")
        return f"load atomic {type}, {self._typed(operands_of(op))} {ordering}{_alignment(op)}"

    def _atomic(self, op: Operation) -> str:
        names = "ordering", "success_ordering", "failure_ordering"
        orderings = [_named(op, name, ORDERINGS) for name in names]
        kind = _named(op, "bin_op", ATOMIC_KINDS)
        return " ".join(filter(None, [op.name[5:], kind, self._typed(operands_of(op)), *orderings]))

    def _call(self, op: llvm.CallOp) -> str:
        arguments = list(operands_of(op))
        callee = (
            global_name(op.callee.string_value()) if op.callee else self._names[arguments.pop(0)]
        )
        kind = op.TailCallKind.data
        tail = "" if kind == llvm.TailCallKind.NONE else f"{kind.value} "
        result = _returned(op.results[0].type) if op.results else "void"
        passed = self._typed(arguments, _passed)
        mark = " noinline" if NO_INLINE in op.attributes else ""
        return f"{tail}call {op.CConv.convention.data} {result} {callee}({passed}){mark}"

    def _intrinsic(self, op: llvm.CallIntrinsicOp) -> str:
        result = type_text(op.results[0].type) if op.results else "void"
        callee = f"{result} {global_name(op.intrin.data)}"
        if callee not in self._intrinsics:
            inputs = ", ".join(map(type_text, op.operand_types))
            self._intrinsics[callee] = f"declare {callee}({inputs})"
        return f"call {callee}({self._typed(operands_of(op))})"

    def _branch(self, op: Operation) -> str:
        text = f"br label {self._names[successors_of(op)[0]]}"
        for mark, hint in _LOOP_HINTS.items():
            if mark in op.attributes:
                return f"{text}, !llvm.loop {self._metadata.loop(hint)}"
        return text

    def _conditional_branch(self, op: llvm.CondBrOp) -> str:
        assert op.parent is not None
        source, (taken, other) = self._names[op.parent], edges(op)
        labels = [self._names[taken.target], self._names[other.target]]
        self._arrivals[taken.target].append((source, taken.arguments))
        if taken.target is other.target:
            # A phi has one value for each predecessor, so the second edge needs a block of its own.
            source = f"{source}.else"
            self._detours += [f"{source[1:]}:", f"  br label {labels[1]}"]
            labels[1] = source
        self._arrivals[other.target].append((source, other.arguments))
        text = f"br {self._typed(operands_of(op)[:1])}, label {labels[0]}, label {labels[1]}"
        weights = op.attributes.get(BRANCH_WEIGHTS)
        if not isinstance(weights, DenseArrayBase):
            return text
        listed = "".join(f", i32 {weight}" for weight in weights.get_values())
        node = self._metadata.node(f'!{{!"branch_weights"{listed}}}')
        return f"{text}, !prof {node}"


def _as_operand(op: Operation) -> str | None:
    """The text of an op that LLVM writes where it is used."""
    match op.name:
        case "llvm.mlir.constant":
            return constant_text(op.properties["value"])
        case "llvm.mlir.undef":
            return "undef"
        case "llvm.mlir.zero":
            return "zeroinitializer"
        case "llvm.mlir.addressof":
            assert isinstance(op, llvm.AddressOfOp)
            return global_name(op.global_name.string_value())
        case _:
            return None


@cache
def _class_name(alias_class: Attribute) -> str:
    return str(alias_class).encode().hex()


def _function_flag(flag: Attribute) -> str:
    if isinstance(flag, StringAttr) and flag.data.isidentifier():
        return flag.data
    if flag == NO_JUMP_TABLES:
        return '"no-jump-tables"="true"'
    if flag == NO_MEMORY:
        return "memory(none)"
    raise Unspellable("the property `passthrough`")


def _named(op: Operation, property: str, names: Sequence[str]) -> str:
    number = op.properties.get(property)
    if not isinstance(number, IntegerAttr):
        return ""
    if not 0 <= number.value.data < len(names):
        raise Unspellable(f"the property `{property}`")
    return names[number.value.data]


def _is_zero(value: Attribute) -> bool:
    return isinstance(value, IntegerAttr) and value.value.data == 0


def _linkage(op: llvm.FuncOp | llvm.GlobalOp) -> str:
    name = op.linkage.linkage.data
    return "" if name == "external" else f"{name} "


def _alignment(op: Operation) -> str:
    alignment = op.properties.get("alignment")
    return f", align {alignment.value.data}" if isinstance(alignment, IntegerAttr) else ""
