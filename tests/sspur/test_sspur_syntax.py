"""Tokens, strings, and each rule of layout, seen through what programs give."""

import pytest
from sspur_programs import CASES, load, outcome, output

from newel import engine
from newel.frontends.sspur import syntax
from newel.frontends.sspur.parser import parse
from newel.support.source import Source

LAYOUTS = {
    "an operator ends the line": ("= a +\nb *\n        2", 7),
    "a comma, := and = end the line": ("=\ndo\n  var x =\n1\n  x :=\nmin(a,\nb)\n  x", 1),
    "is ends the line": ("= if a is\n1 then 5 else 6", 5),
    "a name called is ends the line": ("= do\n  is = 4\n  x = is\n  x", 4),
    "a deeper operator continues": ("= do\n  x = a\n    - b\n\n    // note\n    .abs\n  x", -2),
    "an operator in the same column does not": ("= do\n  x = a\n  -x", -1),
    "an operator continues past an else": ("= if a > 5 then 1\n  else 2\n  + 10", 12),
    "brackets turn layout off": ("= max(\na\n      ,\n  b\n+ 1,\n)", 4),
    "do turns it on": ("= max(a, do\n  x = 8\n  x + b)", 11),
    "the bracket may close on its own line": ("= max(a, do\n    x = 8\n    x\n  ) + 1", 9),
    "an argument follows a block": ("= max(do\n    x = 8\n    x,\n  20 +\n b\n  * 2)", 26),
    "blocks of if in brackets": ("= (if a > 1 then\n    1\n  else\n    x = 2\n    x) * 3", 6),
    "a shallower line ends the arms in brackets": (
        "= (match a\n  | 0 =>\n    match b\n    | 3 => 1\n    | _ => 2\n  | _ => 9)",
        9,
    ),
    "a block needs no do": ("= match a\n| 1 =>\n  x = b\n  x * x\n| _ => 0", 9),
    "a tab is four columns": ("= do\n\tx = 2\n    x + b", 5),
    "else belongs to the inner if": (
        "= do\n  var x = 0\n  if a == 1 then\n    if b == 0 then x := 1\n    else x := 2\n  x",
        2,
    ),
    "else belongs to the outer if": (
        "= do\n  var x = 0\n  if a == 1 then\n    if b == 0 then x := 1\n  else x := 2\n  x",
        0,
    ),
    "a deeper else ends a block": ("= do\n  if a == 0 then\n    1\n      else 2", 2),
    "else belongs to a binding": ("= do\n  0 = a\n    else 7\n  8", 7),
    "a shallower arm is the outer one's": (
        "= match a\n| 0 => match b\n  | 3 => 1\n  | _ => 2\n| _ => 9",
        9,
    ),
    "at equal columns the inner match wins": (
        "= match a\n| _ => match b\n| 0 => 1\n| _ => 2",
        2,
    ),
    "arms of an outermost match may be ragged": ("= match a\n    | 0 => 1\n  | _ => 2", 2),
    "arms on one line": ("= match a | 0 => 5 | 1 | 2 => 6 | _ => 7", 6),
    "a nested match on one line": ("= match a\n| 0 => match b | 0 => 1 | _ => 2\n| _ => 3", 3),
    "clauses stand at any column": ("      pre a > 0\npost r > 0 pre b > 0\n   = a", 1),
    "a sequence": ("= (); x = a + b; x * 2", 8),
    "special words are names": ("= do\n  pre = 1\n  rule = 2\n  alt = 3\n  pre + rule * alt", 7),
    "a guard starts no lambda": ("= do\n  big = b > 2\n  match a | _ if big => 1 | _ => 2", 1),
}


@pytest.mark.parametrize(("body", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layout(body, expected):
    assert load(f"fn f(a: Int, b: Int) -> Int\n{body}").f(1, 3) == expected


def test_scalar_function_of_the_layout_case():
    assert engine.load(CASES / "layout.ssp", "interp").continued(4, 2) == 402


def test_trees_of_the_layout_case():
    found = {it.span.text: it for it in parse(Source("", (CASES / "layout.ssp").read_text()))}
    assert [variant.span.text for variant in found["Signal"].body] == ["Stop", "Caution", "Go"]
    outer = found["nested_arms"].body
    assert (len(outer.arms), len(outer.arms[0].body.arms)) == (3, 2)
    first, second = found["dangling"].body.statements[1:3]
    assert first.if_false and not first.if_true.statements[0].if_false
    assert second.if_true.statements[0].if_false and not second.if_false
    chain = found["in_brackets"].body
    assert [len(it.arguments[0].body.statements) for it in (chain.receiver, chain)] == [2, 2]


STRINGS = {
    r'"{k} {k + 1} {} x{7} {-7} {1.5} {{k}} \{k} {not a thing} }"': (
        "7 8 {} x{7} {-7} {1.5} {{k}} {k} {not a thing} }"
    ),
    r"""'a "b" \t\\ \' \u{48}\u{e9}\u{1F600}'""": 'a "b" \t\\ \' Hé😀',
    r'"{"k"} {"de{"ep{k}"}"} {\"k{k}\"}"': "k deep7 k7",
    r'"{" + k.str + "}"': "{7}",
    r'"{(k, (1.0, true), ())} {7.abs} {true}"': "(7, (1.0, true), ()) 7 true",
    r'"{a\tb} {k // c} {"': "{a\tb} {k // c} {",
    r'"\u{0}\r// {if k > 1 then k else 0}"': "\0\r// 7",
    '""': "",
}


def test_strings():
    lines = "".join(f"  log({literal})\n" for literal in STRINGS)
    printed = output(f"fn main() ! log = do\n  k = 7\n{lines}")
    assert printed == "".join(f"{text}\n" for text in STRINGS.values())


def test_lone_string_that_could_be_code_is_no_interpolation():
    (test,) = parse(Source("", 'test t = ["{", "}"]'))
    assert isinstance(test.body, syntax.List)
    assert [item.parts for item in test.body.items] == [["{"], ["}"]]


def test_unclosed_braces_take_no_exponential_time():
    with pytest.raises(engine.SourceError):
        load("fn main() ! log = log(" + '"{' * 201 + ")")


def test_numbers():
    line = (
        "{0x_f} {0xF_f + 0} {1_0 + 0} {007 + 0} {1e3 + 0.0} {2.5E-1 + 0.0} {1.5.floor} {8.shl(2)}"
    )
    assert output(f'fn main() ! log = log("{line}")') == "{0x_f} 255 10 7 1000.0 0.25 1 32\n"


@pytest.mark.parametrize(
    "change",
    [lambda it: it.replace("\n", "\r\n"), lambda it: "\ufeff" + it, lambda it: it.rstrip()],
    ids=["CRLF", "byte-order mark", "no last newline"],
)
def test_file_conventions(change):
    case = CASES / "scalar_loops.ssp"
    assert output(change(case.read_text())) == case.with_suffix(".out").read_text()


CLAUSES = {
    "((a))>(0x10)": "a > 16",
    "(a-(b-1))*-(a+1)<(0)": "(a - (b - 1)) * -(a + 1) < 0",
    "((a-b)-1)>(2**(3**1))+((2**1)**1)": "a - b - 1 > 2 ** 3 ** 1 + (2 ** 1) ** 1",
    "(a>5 or b>5)and(not(a<0 or b<0))": "(a > 5 or b > 5) and not (a < 0 or b < 0)",
    "(not (a>0))==(b>0)": "(not a > 0) == (b > 0)",
    "(-a).abs>max(a,b).shl( 1 )": "(-a).abs > max(a, b).shl(1)",
    "a.to_f64>1_0.50+1E-5+1e16": "a.to_f64 > 10.5 + 1e-5 + 1e16",
    "(((a,b),1).0).1>9": "(((a, b), 1).0).1 > 9",
    "(if a>0 then b else a)>9": "(if a > 0 then b else a) > 9",
    "((a,b) is (0|-1,x) and x>0)": "(a, b) is (0 | -1, x) and x > 0",
    "match a|1 if b>9=>true|_=>false": "match a | 1 if b > 9 => true | _ => false",
}


def test_clauses_are_reprinted():
    functions = [f"fn f{n}(a: Int, b: Int) pre {it}\n= ()" for n, it in enumerate(CLAUSES)]
    program = load("\n".join(functions))
    for n, expected in enumerate(CLAUSES.values()):
        message = outcome(getattr(program, f"f{n}"), 1, 3)
        assert message.startswith(f"contract violated: pre {expected} in f{n} (a = 1")


def test_reserved_word_is_a_member_name_and_continues_no_line():
    (test,) = parse(Source("", "test t = do\n  a.or\n  b.match(1)"))
    assert [it.span.text for it in test.body.statements] == ["or", "match"]
