"""The declarations of typed C functions, and of the structs that they pass."""

import re
import zlib
from collections.abc import Iterable, Sequence

from ..lowering.c_forms import CForms
from ..support.shapes import POSITIONAL, Shape

_SCALARS = {"i64": ("int64_t", "int"), "f64": ("double", "float"), "i1": ("bool", "bool")}
_RESERVED = """
    alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class compl
    complex concept const const_cast consteval constexpr constinit continue decltype default delete
    do double dynamic_cast else enum errno explicit export extern false float for friend goto if
    inline int linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq
    private protected public register reinterpret_cast requires restrict return short signed sizeof
    static static_assert static_cast stderr stdin stdout struct switch template this thread_local
    throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile
    while xor xor_eq EOF I NULL co_await co_return co_yield imaginary noreturn typeof_unqual
    newel_outcome newel_text NEWEL_OUTCOME NEWEL_OK NEWEL_TRAPPED NEWEL_DEOPTED NEWEL_REFUSED
""".split()  # noqa: SIM905
_STANDARD = re.compile(
    r"(u?int(_fast|_least)?\d+|u?int(max|ptr)|w?char\d*|size|ptrdiff|nullptr|max_align)_t"
    r"|(U?INT\w*|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)_(MIN|MAX|WIDTH)|NEWEL_[0-9A-F]{8}"
)
"""The types and macros of the headers that ours includes, and our guards."""


def c_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def is_reserved(name: str) -> bool:
    return name in _RESERVED or bool(_STANDARD.fullmatch(name))


class _Names:
    """Of one scope. One that C, C++ or another name has taken gets a `_` after it."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    def new(self, wanted: str) -> str:
        name = c_name(f"_{wanted}" if wanted[:1].isdigit() or not wanted else wanted)
        # Any name that begins like this may be a compiler's, whatever follows it.
        name = f"v{name}" if re.match("_[A-Z_]", name) else name
        while name in self.taken or is_reserved(name):
            name += "_"
        self.taken.add(name)
        return name


class CTypes:
    def __init__(self, prefix: str, functions: Iterable[str]) -> None:
        self._prefix = prefix
        self._globals = _Names(functions)
        self._known: dict[Shape, str] = {}
        self.declarations: list[str] = []

    def prototype(self, symbol: str, forms: CForms) -> str:
        passed = [forms.unwrapped(it) for it in forms.parameters.values()]
        passed = [forms.item(it) if forms.kind(it) == "list" else it for it in passed]
        names, parts = self._scope([*passed, forms.result], forms), list[str]()
        names.taken |= {"result", "outcome"}
        for name, shape in forms.parameters.items():
            shape, name = forms.unwrapped(shape), names.new(name)
            if (kind := forms.kind(shape)) in ("text", "list"):
                item = "char" if kind == "text" else self._type(forms.item(shape), forms)
                parts += f"const {item} *{name}", f"size_t {names.new(f'{name}_length')}"
            elif kind == "scalar":
                parts.append(f"{self._type(shape, forms)} {name}")
            elif forms.extent(shape).size:
                parts.append(f"const {self._type(shape, forms)} *{name}")
        if forms.extent(forms.result).size:
            parts.append(f"{self._type(forms.result, forms)} *result")
        return f"int {symbol}({', '.join([*parts, 'newel_outcome *outcome'])});\n"

    def _scope(self, shapes: Iterable[Shape], forms: CForms) -> _Names:
        """For names beside these types, which they must not hide."""
        return _Names([self._type(it, forms) for it in shapes])

    def _type(self, shape: Shape, forms: CForms) -> str:
        shape = forms.unwrapped(shape)
        if shape in _SCALARS:
            return _SCALARS[str(shape)][0]
        if not forms.extent(shape).size:
            return "void"
        if forms.kind(shape) == "text":
            return "newel_text"
        if shape not in self._known:
            members = self._members(shape, forms)
            name = self._known[shape] = self._globals.new(self._wanted_name(shape, forms))
            text = (
                f"typedef struct {{\n{''.join(f'    {it}{chr(10)}' for it in members)}}} {name};\n"
            )
            if forms.kind(shape) == "sum":
                tags = [self._globals.new(f"{name}_{it['name']}") for it in forms.variants(shape)]
                text += f"enum {{ {', '.join(tags)} }};\n"
            # Two headers may declare the same type, but two types with one name must not pass.
            guard = f"NEWEL_{zlib.crc32(text.encode()):08X}"
            self.declarations.append(f"\n#ifndef {guard}\n#define {guard}\n{text}#endif\n")
        return self._known[shape]

    def _wanted_name(self, shape: Shape, forms: CForms) -> str:
        if forms.kind(shape) in ("record", "sum"):
            return self._prefix + re.sub(r"\W+", "_", str(shape)).rstrip("_")
        return f"newel_{self._word(shape, forms)}"

    def _word(self, shape: Shape, forms: CForms) -> str:
        shape = forms.unwrapped(shape)
        match forms.kind(shape):
            case "scalar":
                return _SCALARS[str(shape)][1]
            case "text":
                return "text"
            case "tuple":
                return "_".join([f"tuple{len(shape)}", *(self._word(it, forms) for it in shape)])
            case "list":
                return f"list_{self._word(forms.item(shape), forms)}"
            case "option":
                return f"option_{self._word(forms.variants(shape)[1]['parts'][0], forms)}"
            case _:
                return self._wanted_name(shape, forms).removeprefix(self._prefix)

    def _fields(self, names: Iterable[str], shapes: Sequence[Shape], forms: CForms) -> list[str]:
        scope = self._scope(shapes, forms)
        return [
            f"{self._type(shape, forms)} {scope.new(name)};"
            for name, shape in zip(names, shapes, strict=True)
            if forms.extent(shape).size
        ]

    def _members(self, shape: Shape, forms: CForms) -> list[str]:
        if isinstance(shape, tuple):
            return self._fields(map(str, range(len(shape))), shape, forms)
        kind, variants = forms.kind(shape), forms.variants(shape)
        if kind == "list":
            return [f"const {self._type(forms.item(shape), forms)} *items;", "size_t length;"]
        if kind == "record":
            return self._fields(variants[0]["fields"], variants[0]["parts"], forms)
        if kind == "option":
            return ["bool is_some;", *self._fields(["value"], variants[1]["parts"], forms)]
        scope = self._scope([part for it in variants for part in it["parts"]], forms)
        cases: list[str] = []
        for variant in (it for it in variants if forms.extent(it["parts"]).size):
            name, parts = scope.new(variant["name"]), variant["parts"]
            if variant["fields"] == POSITIONAL:
                cases.append(f"    {self._type(parts[0], forms)} {name};")
            else:
                fields = " ".join(self._fields(variant["fields"], parts, forms))
                cases.append(f"    struct {{ {fields} }} {name};")
        return ["int64_t tag;", *(["union {", *cases, "} as;"] if cases else [])]
