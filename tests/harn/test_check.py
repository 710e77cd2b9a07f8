"""What `check` makes of a file: errors, verdicts, and the text that each points at."""

import random
import re

import pytest
from harness import CONFORMANCE, write

from newel import engine


@pytest.fixture
def check(tmp_path):
    return lambda text: engine.check(write(tmp_path, "case.harn", text))


def function(body):
    return f"fn f(a: int) {{\n{body}\n}}\n"


def entry(body):
    return f"fn main(harness: Harness) {{\n{body}\n}}\n"


def signature(text):
    return f"fn f{text} {{\n  return 1\n}}\n"


def table(wrap, *rows):
    return [pytest.param(wrap(text), *rest, id=text[:60]) for text, *rest in rows]


LEXICAL_ERRORS = table(
    str,
    ("/* a /* b */", "/*", "never closed"),
    ('const S = "a\nb"', '"', "never closed"),
    ('const S = r#"a"', 'r#"', "not closed on its line"),
    ('const S = "${ }"', "${ }", "hole is empty"),
    ('const S = "${a', "${", "hole is never closed"),
    (r'const S = "${a \ b}"', "\\", "cannot stand in a hole"),
    ("const C = 'c'", "'", "unexpected character"),
    ("const N = 9223372036854775808", "9223372036854775808", "at most"),
    ("const N = " + "9" * 5000, "9" * 5000, "at most"),
    ("fn f() { (1 }", "}", "expected `)`"),
    ("fn f() {", "{", "never closed"),
    ("fn f() {} }", "}", "closes nothing"),
)

SYNTAX_ERRORS = [
    *table(
        function,
        ("return a +", "+", "expected an expression after `+`"),
        ("let b = a *\nlet c = 1", "*", "expected an expression after `*`"),
        ("let = 3", "=", "expected a name"),
        ("let x 5", "5", "`let x = value`"),
        ("let x", "x", "`let x = value`"),
        ("let x = = 1", "=", "expected an expression"),
        ("let type = 1", "type", "reserved"),
        ("let x = 1 let y = 2", "let", "expected an operator"),
        ("= 3", "=", "expected a statement"),
        ("return 1 2", "2", "expected an operator"),
        ('return a "x"', '"x"', "expected an operator"),
        ("return 2(3)", "(", "expected an operator"),
        ("return a.", ".", "expected an operator"),
        ("return min(1 2)", "2", "expected an operator"),
        ("return a ? 1", "1", "expected `:`"),
        ("return (a\n- 1)", "\n", "starts with `-` is a new statement"),
        ("let x = 1\nx\n= 2", "=", "expected a statement"),
        ("a++", "+", "expected an expression"),
        ("a;;", ";", "expected a statement"),
        ("return a & 1", "&", "no bit operators"),
        ("return a and a", "and", "`&&`"),
        *((f"return {it}", it, "not a number") for it in ("1.", ".5", "1e5", "0x1f", "1_000")),
        ("return 1.2.3", "1.2.3", "not a number"),
        ("if { return 1 }", "{", "between `if` and this block"),
        ("if a {} else if a > {}", "{", "between `>` and this block"),
        ("for i in 0.. {}", "{", "between `..` and this block"),
        ("if a = 1 {}", "=", "write `==`"),
        ("if a {} elif a {}", "elif", "`else if`"),
        ("if a {} else return 1", "return", "expected `if` or `{`"),
        ("else {}", "else", "only follow the block of an `if`"),
        ("if a { 1 } else { 2 } + 3", "+", "starts a statement"),
        ("match a { _ -> { 1 } } - 3", "-", "starts a statement"),
        ("return if a { if a { 1 } else { 2 } * 3 } else { 4 }", "*", "starts a statement"),
        ("match a { 1 => {} }", "=", "`pattern -> { ... }`"),
        ("match a { 1 -> 2 }", "2", "expected `{`"),
        ("match a { 1 -> {}, _ -> {} }", ",", "did not expect `,`"),
        ("for i in 0 to 3 {}", "to", "`a..b`"),
        ("for (let i = 0; i < 3; i += 1) {}", "(", "`for i in 0..n { ... }`"),
        ("loop {}", "{", "expected an operator"),
        ("let scope = 1\nscope = 1 2", "2", "expected an operator"),
    ),
    *table(
        signature,
        ("(a int)", "int", "expected `:`"),
        ("(a: int b: int)", "b", "`,`"),
        ("(a:)", ")", "expected a name"),
        ("(a: int) int", "int", "expected `->` or `{`"),
        ("(a: int): int", ":", "a signature is written"),
        ("(type: int)", "type", "reserved"),
        ("(a: int) ->", "f", "needs parameters in `( )` and a body"),
    ),
    *table(
        entry,
        ('harness.stdio.println("${1, 2}")', ",", "expected nothing more"),
        ('harness.stdio.println("${1 +}")', "}", "expected an expression"),
    ),
]

MEANING_ERRORS = [
    *table(
        function,
        ("return b", "b", "not defined"),
        ("if a { let b = 1 }\nreturn b", "b", "not defined"),
        ("let _ = 1\nreturn _", "_", "bound but not used"),
        ("a = 1", "a", "immutable"),
        ("match a { n -> { n = 1 } }", "n", "immutable"),
        ("const a = 1", "a", "already bound"),
        ("return -true", "-", "needs a number"),
        ("let b = true\nb += 1", "+=", "needs a number"),
        ("return cos(true)", "cos", "needs a number"),
        ("let b = 1\nb = 2.5", "2.5", "must be an int"),
        ("let b: bool = 1", "1", "must be a bool"),
        ("for i in range(true) {}", "true", "must be an int"),
        ("match a > 0 { true -> {} }", "match", "no arm for `false`"),
        ("continue", "continue", "outside any loop"),
        ("return f()", "f", "takes 1 argument, but has 0"),
        ("return f(1, 2)", "f", "takes 1 argument, but has 2"),
        ("return min(1)", "min", "takes at least 2 arguments"),
        ("return a(1)", "a", "not a function"),
    ),
    *table(
        str,
        ("fn f() -> int { 1 }", "f", "without returning"),
        ("fn f() -> int { return }", "return", "must give the declared int"),
        ("fn f() -> int { for i in 0..1 { return 1 } }", "f", "without returning"),
        ("fn f() -> int { while true { break } }", "f", "without returning"),
        ("fn f() -> int { match 1 { n -> { return n } } }", "f", "without returning"),
        ("fn f(a: int = 0.5) { return a }", "0.5", "must be an int"),
        ("fn f(a: int = 1, b: int) { return a }", "b", "must come last"),
        ("fn f() {}\nfn f() {}", "f", "defined twice"),
        ("const f = 1\nfn f() {}", "f", "defined twice"),
        ("const A = B\nconst B = 1", "B", "before its value"),
        ("const _ = 1\nconst _ = 1 / 0", "_", "Division by zero"),
    ),
]


@pytest.mark.parametrize(
    ("text", "marked", "gist"), LEXICAL_ERRORS + SYNTAX_ERRORS + MEANING_ERRORS
)
def test_error(check, text, marked, gist):
    with pytest.raises(engine.SourceError) as raised:
        check(text)
    error = raised.value.diagnostic
    assert gist in f"{error.message} {error.help}"
    assert error.where.text == marked


UNSUPPORTED = [
    *table(
        function,
        ("return g()?", "?", "postfix `?`"),
        ("let x = g()?\ng(x)\nreturn 1", "?", "postfix `?`"),
        ("return g(g()?, 1)", "?", "postfix `?`"),
        ("return a! + 1", "!", "postfix `!`"),
        ("return g<int>(a)", "<int>", "type arguments"),
        ("return g<list<int>, int?>()", "<list<int>, int?>", "type arguments"),
        ("return g(1)(2)", "(", "function value"),
        ("return g(...a)", "...", "spread"),
        ("return 1.abs()", ".", "member"),
        ("return a[0]", "[", "index"),
        ("return a ? 1 : nil", "nil", "`nil`"),
        ('return a ? "x" : 1', '"x"', "string"),
        ("return a not in a", "not", "`not in`"),
        ("return a\n  |> g", "|>", "`|>`"),
        ("return try { 1 }", "try", "`try`"),
        ("return Point { x: 1 }", "{", "struct"),
        ("if a == Point { x: 1 } {}", "Point", "struct"),
        ("if a == {} {}", "{", "dict"),
        ('require (a > 0), "why"', "require", "`require`"),
        ("require !a", "require", "`require`"),
        ("mutex(a) {}", "mutex", "`mutex`"),
        ("let x = deadline 5s {}", "deadline", "`deadline`"),
        ("guard a else {}", "guard", "`guard`"),
        ("type T = int", "type", "nested declaration"),
        ("let {x} = a", "{", "destructuring"),
        ("for (k, v) in a {}", "(", "destructuring"),
        ("for x in a {}", "a", "other than a range"),
        ("let r = 0..3", "..", "range outside `for`"),
        ("let x: int? = 1", "int", "not int, float or bool"),
        ("let x: [int] = a", "[", "not int, float or bool"),
        ("match a { Ok(x) -> {} }", "(", "pattern"),
        ('match a { n if n > 0 -> {} "x" -> {} }', '"x"', "pattern"),
        ("return a > 0 ? 1 : 2.5", "?", "int on one path and float on another"),
        ("let x = 0.5\nx = 3\nreturn x", "x", "float on one path and int on another"),
        ("return if a { 1 }", "if", "nil on some path"),
        ("return true < false", "<", "ordering bools"),
        ("return to_float(true)", "to_float", "of a bool"),
        ("let x = 1\nreturn x + if a { x = 2; 1 } else { 0 }", "x", "assignment inside an operand"),
        ("for i in 0..2 { while if a { break } else { 0 } {} }", "break", "condition of a loop"),
        ("return f", "f", "function as a value"),
        ("return len(a)", "len", "builtin or unknown function"),
    ),
    *table(
        signature,
        ("(a)", "a", "missing parameter type"),
        ("(a: any = nil)", "any", "parameter type"),
        ("(a: string) -> list<int>", "string", "parameter type"),
        ("(a: {x: int})", "{", "parameter type"),
        ("(a: int) -> int?", "int", "result type"),
        ("(a: int) -> a is int", "a", "type predicate"),
        ("(a: int) throws E", "throws", "`throws`"),
        ("(a: int) -> int\nwhere T: U", "where", "`where`"),
        ("<T>(a: T)", "<T>", "type parameters"),
    ),
    *table(
        str,
        (entry('harness.stdio.println("a" + "b")'), '"a"', "operation on a string"),
        (entry("let harness = 1\nharness.stdio.println(1)"), "harness", "hides the harness"),
        ("pipeline p(h: Harness) { let copy = h }", "h", "the harness as a value"),
        ("fn main(harness: Harness) -> list<int> {}", "list", "result type"),
        ("pipeline p() extends q {}", "extends", "`extends`"),
        ('import "x"\nfn f() { return y }', "y", "imported or unknown name"),
    ),
]


@pytest.mark.parametrize(("text", "marked", "gist"), UNSUPPORTED)
def test_valid_harn_outside_the_subset_is_named(check, text, marked, gist):
    (note,) = check(text)
    assert note.severity == "note" and "is unsupported" in note.message and gist in note.message
    assert note.where.text == marked


@pytest.mark.parametrize(
    ("text", "level"),
    table(
        function,
        ("let b = a\nwhile b > 1 && !(b == 7) { b = b / 2 % 5 }\nreturn b < 0 ? -b : b", 1),
        ("return 0.5 * 2.0", 1),
        ("return 0.5 % 2.0", 2),
        ("return a * 0.5", 2),
        ("return a ** 2", 2),
        ("return a ? 1 : 2", 2),
        ("return abs(a)", 2),
        ("return pi", 2),
        ("while true { break }\nreturn a", 2),
    ),
)
def test_level(check, text, level):
    assert [note.message for note in check(text)] == [f"`f` is eligible (level {level})"]


def test_var_is_let_with_a_warning(check):
    warning, note = check(function("var b = 1\nb += a\nreturn b"))
    assert (warning.severity, warning.where.text) == ("warning", "var")
    assert "eligible" in note.message


def test_a_caller_is_told_the_root_cause(check):
    caller = check("fn f() { return g() }\nfn g() { return h() }\nfn h() { return nil }")[0]
    assert caller.message.endswith("unsupported function, `g`")
    assert re.search(r"`nil`, at .*:3:17$", caller.help)


def test_damaged_programs_get_verdicts_or_a_located_error(check):
    chance = random.Random(1)
    programs = [
        re.findall(r"\s*(?:\w+|->|\S)", path.read_text(encoding="utf-8"))
        for path in sorted(CONFORMANCE.glob("*.harn"))
    ]
    words = [word for program in programs for word in program]
    errors = 0
    for _ in range(150):
        program = list(chance.choice(programs))
        at = chance.randrange(len(program))
        program[at : at + chance.randrange(3)] = chance.sample(words, chance.randrange(3))
        try:
            assert all(remark.place for remark in check("".join(program)))
        except engine.SourceError as error:
            assert error.diagnostic.place and "__ANON" not in str(error)
            errors += 1
    assert 50 < errors < 150
