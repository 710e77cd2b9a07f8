"""Several errors in one run, files as people save them, and the limits of docs/limits.md."""

import pytest
from harness import write
from xdsl.dialects.builtin import IntegerType

from newel import engine
from newel.engine.nesting import NESTING
from newel.support.source import MAX_BYTES


def errors_in(text, language):
    with pytest.raises(engine.SourceError) as caught:
        engine.load_source(text, language, "interp")
    return caught.value.diagnostics


def mlir_function(name, body):
    return f"func.func @{name}(%x: i64) -> i64 {{\n  {body}\n  return %x : i64\n}}\n"


BOXED = "%a = box.const 1 : i64 -> !box.any\n"

# `§` stands before the place of each error, and there must be no other.
SEVERAL = {
    "harn characters": "fn f() -> int { return §'a' }\nfn g() -> int { return 1 §# it's }",
    "harn names": "fn f() {}\nfn §f() {}\nconst a = 1\nconst §a = 2",
    "harn syntax and types": """
        const broken = 1 + §missing
        fn f(x: int) -> int { let §= 1 }
        fn g(x: int) -> int {
          let y = §nothing + f(x) + broken
          let z: int = §1.5
          §break
          return y + z + §g(1, 2)
        }
        fn h(x: float) -> int { return §true }
        fn k() -> int { return h(1) + h(1.0) + g(1) }""",
    "harn defaults": "fn f(a: int = 1, §b: int) -> int { return §c }",
    "ssp characters": 'fn f() = §$ $\nfn g() = §"open\nfn h() = §1x',
    "ssp syntax": "fn f() = (1 +\n§fn g() = [1,§,]\nfn fine() = 1\ntype T = §1\nfn h() = 1 §2",
    "ssp declarations": "type A = {a: §B}\ntype C = List[§D]\ntype E = List[C]",
    "ssp types": (
        "fn f(x: §Nope) -> Int = 1\nfn g() -> Int = f(1)\nfn h() -> Int = §true\n"
        "fn fine() -> Int = h()\ntest t = §missing"
    ),
    "nyash syntax": "function f() {\n local §= 1\n print(1 +§)\n}\nfunction g() { return §) }",
    "nyash names": "function f() { return §nope }\nfunction g() { §none() }\nnew §Q()",
    "hat syntax": "fn f() i64 { ::1 §+ 2 }\nfn g( §{ }\nmain { print(1 §]) }",
    "hat types": 'fn f() i64 { ::§"a" }\nfn g() { §nope(1)\n x:u8 = §300 }\nmain { }',
    "mlir syntax": "!t = i64\n"
    + mlir_function("f", "%a = §arith.nope %x")
    + "!u = i64\n"
    + mlir_function("fine", "%a = arith.addi %x, %x : !t\n%b = arith.addi %x, %x : !u")
    + mlir_function("g", "%a = arith.addi %x §%x : i64"),
    "mlir values": mlir_function("f", "%a = arith.addi §%p, %x : i64")
    + mlir_function("g", "%a = arith.addi %x, §%q : i64"),
    "mlir types": mlir_function("f", "§%a = arith.extsi %x : i64 to i8")
    + mlir_function("g", "§%a = arith.trunci %x : i64 to i64"),
    "mlir calls": mlir_function("f", "§func.call @a() : () -> ()\n§func.call @f() : () -> ()"),
    "mlir value outside": mlir_function("f", "") + "§%a = box.const 1 : i64 -> !box.any",
    "mlir box and return": "func.func @f(%x: i64) -> i64 {\n" + BOXED + "§return %x : i64 }",
    "mlir box and no result": "§func.func @f() {\n" + BOXED + "return }",
    "mlir box and call": "func.func private @g() -> i64 {\n"
    + (BOXED + "box.return %a : !box.any }\n")
    + mlir_function("f", "§%b = func.call @g() : () -> i64"),
    "mlir box without kinds": "module attributes {box.layouts = []} {\n"
    + (mlir_function("f", "§" + BOXED) + "}"),
    "mlir whole module": '§harsh.block statements ":" inline { harsh.entry "a" }',
    "mlir call outside": "func.func @f() { return }\n§func.call @f() : () -> ()",
    "mlir property": '§"func.func"() <{sym_name = "f"}> ({ func.return }) : () -> ()',
    "mlir width": mlir_function("f", "%a = arith.constant 1 : §i10000000000"),
    "mlir items": 'memref.global "private" @g : memref<10000000000xi64> = §dense<1>',
}


@pytest.mark.parametrize("case", SEVERAL)
def test_each_error_is_reported_once_at_its_place(case):
    marked = SEVERAL[case]
    text = shown = marked.replace("§", "")
    for error in reversed(errors_in(text, case.split()[0])):
        shown = f"{shown[: error.where.start]}§{shown[error.where.start :]}"
    assert shown == marked


PROGRAMS = {
    "harn": "// é\nfn f(x: int) -> int {\n\t/* 世 */ return x + VALUE\n}\n",
    "ssp": '// é\nfn f(x: Int) -> Int\n= do\n\t_ = "é"\n\t"世".len - 1 + x + VALUE\n',
    "nyash": '// é\nfunction f(x) {\n\treturn "世".length() - 1 + x + VALUE\n}\n',
    "hat": '// é\nfn f(x:i64) i64 {\n\ts:str = "世" ::add(x VALUE)\n}\nmain { }\n',
    "mlir": "// é\nfunc.func @f(%x: i64) -> i64 {\n\t%a = arith.constant"
    ' {a = "世"} VALUE : i64\n\t%b = arith.addi %a, %x : i64\n\treturn %b : i64\n}\n',
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("language", PROGRAMS)
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_it_is_saved(tmp_path, language, form):
    text, path = PROGRAMS[language], tmp_path / f"my é file.{language}"
    path.write_bytes(SAVED[form](text.replace("VALUE", "4")))
    assert engine.load(path, "interp").f(3) == 7
    path.write_bytes(SAVED[form](text.replace("VALUE", "`")))
    with pytest.raises(engine.SourceError) as caught:
        engine.check(path)
    before = text.partition("VALUE")[0].split("\n")
    assert caught.value.diagnostic.place == (str(path), len(before), len(before[-1]) + 1)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32-le", "cp1252"])
def test_another_encoding_is_named(command, tmp_path, encoding):
    (tmp_path / "a.harn").write_bytes(("// é" if encoding == "cp1252" else "// e").encode(encoding))
    status, _, errors = command("check", "a.harn")
    column = 4 if encoding == "cp1252" else 1
    assert status == 1 and errors.startswith(f"a.harn:1:{column}: error: this is not UTF-8 text")


@pytest.mark.parametrize("language", PROGRAMS)
def test_an_invisible_character_is_named(language):
    (error,) = errors_in(PROGRAMS[language].replace("VALUE", "\x1b"), language)
    assert error.message.endswith("unexpected character U+001B")


def test_ir_may_be_empty(command, tmp_path):
    assert command("check", write(tmp_path, "a.mlir", "// Nothing.\n")) == (0, "", "")


@pytest.mark.parametrize(
    "op",
    [
        "%a = par.shuffle %x down 2 : i64",
        '%a = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index',
        "par.barrier",
    ],
    ids=["shuffle", "thread", "barrier"],
)
def test_a_thread_s_op_outside_a_kernel(command, tmp_path, op):
    file = write(tmp_path, "a.mlir", mlir_function("f", op))
    status, _, errors = command("run", file, "--tier", "interp", "--call", "f", 1)
    assert (
        status == 1 and errors.startswith(f"{file}:2:3: error: ") and "only in a kernel" in errors
    )


def test_a_file_that_is_too_large(command, tmp_path):
    with write(tmp_path, "a.harn", "").open("r+b") as file:
        file.truncate(MAX_BYTES + 1)
    assert "a source file can have at most 64 MiB" in command("run", "a.harn")[2]


FUNCTIONS = {
    "harn": "fn f(x: int) -> int {\nreturn BODY\n}",
    "ssp": "fn f(x: Int) -> Int\n= BODY",
    "nyash": "box A { g(x) {\nreturn BODY\n} }\nfunction f(x) { return new A().g(x | 0) }",
    "hat": "fn f(x:i64) i64 {\n::BODY\n}\nmain { }",
}
CHOICES = {
    "harn": ("", "if x == {} {{ {} }} else ", "{ 0 }"),
    "ssp": ("", "if x == {} then {} else ", "0"),
    "nyash": ("", "if x == {} {{ return {} }} else ", "{ return 0 }"),
    "hat": ("if(", "eq(x {}): {} ", "true: 0)"),
}


def chain(language, shape, count):
    """A function `f` that gives `count * 3` for 3."""
    function = FUNCTIONS[language]
    if shape == "else if":
        start, arm, end = CHOICES[language]
        value = start + "".join(arm.format(count + 2 - it, 3 * it + 3) for it in range(count)) + end
        function = function.replace("return BODY", "BODY") if language == "nyash" else function
    elif language == "hat":
        value = "add(x " * (count - 1) + "x" + ")" * (count - 1)
    else:
        value = " + ".join(["x"] * count)
    return function.replace("BODY", value)


@pytest.mark.parametrize("language", FUNCTIONS)
@pytest.mark.parametrize("shape", ["sum", "else if"])
@pytest.mark.parametrize(
    "tier",
    ["interp", *(pytest.param(it, marks=pytest.mark.system) for it in ("dev", "release", "auto"))],
)
def test_a_long_chain_compiles(language, shape, tier):
    assert engine.load_source(chain(language, shape, NESTING), language, tier).f(3) == NESTING * 3


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("harn", chain("harn", "sum", 10 * NESTING)),
        ("ssp", chain("ssp", "sum", 10 * NESTING)),
        ("ssp", "fn f() -> Int\n= " + "(" * 10 * NESTING),
        ("mlir", "\nfunc.func private @f(" + "tuple<" * 10 * NESTING),
    ],
    ids=["harn", "ssp checker", "ssp parser", "mlir"],
)
def test_deeper_nesting_is_refused_at_its_place(language, text):
    (error,) = errors_in(text, language)
    assert "nests too deeply" in error.message
    assert error.place.line == 2 and error.place.column > NESTING


def steps(line, count=40):
    return "".join(line.replace("NEXT", str(it + 1)).replace("#", str(it)) for it in range(count))


DOUBLING = {
    "values": ("256 parts", "fn f(a0: Int) = do\n" + steps("  aNEXT = (a#, a#)\n")),
    "aliases": ("256 parts", "type A0 = Int\n" + steps("type ANEXT = (A#, A#)\n")),
    "functions": (
        "1,000 lists of types",
        "fn g0[T](a: T) -> Int = 1\nfn f() -> Int = g40(1)\n"
        + steps("fn gNEXT[T](a: T) -> Int = g#([a]) + g#(some(a))\n"),
    ),
    "records": (
        "1,000 lists of types",
        "type R0[T] = {a: T}\nfn f(r: R40[Int]) -> Int = 1\nfn g() -> Int = [].map(f).len\n"
        + steps("type RNEXT[T] = {a: R#[List[T]], b: R#[Opt[T]]}\n"),
    ),
}


@pytest.mark.parametrize("case", DOUBLING)
def test_what_doubles_on_each_line_is_refused(case):
    limit, text = DOUBLING[case]
    (error,) = errors_in(text, "ssp")
    assert limit in error.message and error.place


META = "metafn m0() { print(1) }\n" + steps("metafn mNEXT() { m#() m#() }\n")
CLEANUP = "loop { try { " + "if x { break }\n" * 10 + "} finally { "
BEYOND = {
    "harn instances": (
        "256 lists of types",
        f"fn g({steps('a#: float, ', 9)}) -> int {{\n"
        + "".join(f"g({steps('a#, ', 9).replace(f'a{it}', '1.5')})\n" for it in range(9))
        + f"return 1 }}\nfn f() -> int {{ return g({'1, ' * 9}) }}",
    ),
    "nyash brackets": ("more than 200 deep", "print" + "(" * 201),
    "nyash sum": ("more than 3000 deep", chain("nyash", "sum", 3001)),
    "nyash cleanups": (
        "1000 ways out",
        f"local x\ntry {{}} finally {{ {CLEANUP * 5} print(1) {'} } ' * 5} }}",
    ),
    "hat brackets": ("more than 200 deep", "main { " + "[" * 200),
    "hat sum": ("more than 3000 deep", chain("hat", "sum", 3001)),
    "hat options": ("more than 3000 deep", chain("hat", "else if", 3001)),
    "hat expansions": ("more than 64 levels", "metafn m() { m() }\nmain { m() }"),
    "hat expanded code": ("more than 5000 expressions", META + "main { m40() m39() }"),
    "hat few long copies": (
        "more than 5000 expressions",
        META.replace("print(1)", "print(1) " * 100) + "main { m6() }",
    ),
    "hat functions": (
        "more than 5000 expressions",
        steps("fn gNEXT(x:?T) { g#([copy(x)]) g#(box(x)) }\n") + "fn g0(x:?T) {} main { g40(1) }",
    ),
    "hat types": (
        "more than 2000 copies",
        steps("type tNEXT<%?T> { a:[t#<%[?T]>] b:[t#<%box<%?T>>] }\n")
        + "type t0<%?T> { a:?T } main { x:[t40<%i64>] = [] print(x) }",
    ),
    "hat members": (
        "more than 4000 members",
        steps("type tNEXT { a:t# b:t# }\n") + "type t0 { a:i64 } main { }",
    ),
}


@pytest.mark.parametrize("case", BEYOND)
def test_a_limit_gives_one_error_that_names_it(case):
    limit, text = BEYOND[case]
    (error,) = errors_in(text, case.split()[0])
    assert limit in error.message and error.place


def test_one_item_for_a_whole_array_is_packed_once(monkeypatch, tmp_path):
    counts, pack = [], IntegerType.pack
    monkeypatch.setattr(
        IntegerType, "pack", lambda type, items: counts.append(len(items)) or pack(type, items)
    )
    text = 'memref.global "private" @g : memref<100000xi64> = dense<-1>'
    engine.check(write(tmp_path, "a.mlir", text))
    assert max(counts) == 1


def test_many_aliases_and_many_open_braces_compile():
    aliases = "type A0 = Int\n" + steps("type ANEXT = A#\n", NESTING)
    text = f'{aliases}fn f() -> Int = "{"{x " * NESTING}".len'
    assert engine.load_source(text, "ssp", "interp").f() == 3 * NESTING
