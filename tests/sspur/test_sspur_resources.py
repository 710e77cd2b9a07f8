"""Updates in place, running out of memory, and generic code that cannot be compiled."""

import re

import pytest
from harness import MAX, ROOT, execute, newel, write
from sspur_programs import PREFIX, assert_memory_is_sound, load, outcome, slow

from newel import engine

OUT_OF_MEMORY = "out of memory"


def updating(folder, size):
    """A program that runs each function of in_place.ssp, and what it prints."""
    text = (ROOT / "tests" / "sspur" / "programs" / "in_place.ssp").read_text(encoding="utf-8")
    names = re.findall(r"^fn (\w+)\(n: Int\) -> Int", text, re.MULTILINE)
    text += "\nfn main() ! log, div, fail[Stop] = do\n"
    text += "".join(f'  log("{it} {{{it}({size})}}")\n' for it in names)
    return write(folder, "a.ssp", text), "".join(f"{it} {size}\n" for it in names)


@pytest.mark.parametrize("tier", ["dev", slow("release"), slow("auto")], indirect=True)
def test_updates_do_not_copy_and_drops_do_not_recurse(tmp_path, tier):
    """A function that copied would move terabytes, and the harness would give up on it."""
    path, expected = updating(tmp_path, 1_000_000)
    result = newel("run", path, "--tier", tier)
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, "")


@pytest.mark.system
def test_updates_under_valgrind(tmp_path):
    path, expected = updating(tmp_path, 3000)
    assert_memory_is_sound(path, tmp_path, 0, expected)


TOO_LARGE = """
    fn one_item(n: Int) -> Int = [0].repeat(n)[2]
    fn two_items(n: Int) -> Int = [0, 1].repeat(n)[2]
    fn units(n: Int) -> Int = [(), ()].repeat(if n > 3 then max(n, 2 ** 47) else 0).len
    fn text(n: Int) -> Int = "ab".repeat(n).len - 6
    fn padding(n: Int) -> Int = "".pad_left(n, "é").len - 3
    fn upward(n: Int) -> Int = (-n..n)[3]
    fn by_steps(n: Int) -> Int = range(n, -n, -3)[1]
"""


@pytest.mark.parametrize("tier", ["interp", "dev"])
def test_a_huge_value_is_refused_at_once(tier):
    program = load(TOO_LARGE, tier)
    for name in re.findall(r"fn (\w+)", TOO_LARGE):
        found = [outcome(getattr(program, name), n) for n in (2**45, 2**62, MAX, 3)]
        assert found == [*[OUT_OF_MEMORY] * 3, 0], name


GROWING = """
type Chain = Link{rest: Chain} | End
fn list(n: Int) -> Int = (0..n).fold([], (xs, i) => xs.push(i)).len
fn chain(n: Int) -> Int = if (0..n).fold(End, (rest, _) => Link{rest}) is End then 0 else n
fn map(n: Int) -> Int = (0..n).fold(empty_map(), (m, i) => m.put(i, i)).len
fn garbage(n: Int) -> Int = (0..n).filter(i => [i].push(i).len == 2).len
"""


def test_the_heap_has_a_limit(monkeypatch):
    monkeypatch.setenv("NEWEL_HEAP_MB", "8")
    program = load(GROWING, "dev")
    for function in program.list, program.chain, program.map:
        assert [outcome(function, n) for n in (3_000_000, 1000)] == [OUT_OF_MEMORY, 1000]
    assert program.garbage(3_000_000) == 3_000_000


@pytest.mark.system
def test_an_executable_that_runs_out_of_memory_keeps_its_output(tmp_path):
    text = GROWING + 'fn main() ! log = log("start"); log(chain(3000000).str)'
    engine.build(write(tmp_path, "a.ssp", text), tmp_path / "a")
    result = execute(tmp_path / "a", env={"NEWEL_HEAP_MB": 8})
    expected = 1, "start\n", f"{PREFIX}{OUT_OF_MEMORY}\n"
    assert (result.returncode, result.stdout, result.stderr) == expected


ENDLESS = "E_UNSUPPORTED: Newel does not compile a type of over 256 parts"
FUNCTIONS = "E_OPERATOR: functions cannot be compared"


# `§` stands before the place that the error must give.
@pytest.mark.parametrize(
    ("text", "use", "message"),
    [
        ("fn f[T](x: T, n: Int) -> Int = if n == 0 then 0 else §f((x, x), 0)", "f(1, 3)", ENDLESS),
        ("type N[T] = Z | S{item: T, next: N[(T, T)]}", "S{item: 1, next: Z}.§str", ENDLESS),
        ("fn f[T](a: T) -> Bool = a §== a", "f((n: Int) => n)", FUNCTIONS),
        ("fn f[T](a: T) -> Int = [a].§sort.len", "f(some((n: Int) => n))", FUNCTIONS),
        ("fn f[T](a: T) -> Int = [a].§to_set.len", "f([(n: Int) => n])", FUNCTIONS),
    ],
)
def test_what_cannot_be_instantiated_is_a_located_error(text, use, message):
    text += f"\nfn main() = do\n  _ = {use}"
    with pytest.raises(engine.SourceError, match=message) as caught:
        load(text.replace("§", ""))
    assert caught.value.diagnostic.where.start == text.index("§")


@pytest.mark.parametrize(("type", "item"), [("Int", "j"), ("Str", "j.str")])
def test_the_map_of_a_small_slice_lets_go_of_the_whole(type, item, monkeypatch, capfd):
    text = f"""
fn few(n: Int) -> List[{type}] = (0..n).map(j => {item}).drop(5).take(3)

fn kept(n: Int) -> Int
= do
  var all = []
  for i in 0..100
    all := all.push(few(n + i).map(x => x + x))
  all[99].str.len
"""
    kept = engine.load_source(text, "ssp", "dev").kept
    monkeypatch.setenv("NEWEL_HEAP_MB", "8")
    monkeypatch.setenv("NEWEL_DEBUG_HEAP", "1")
    assert kept(20_000) == len("[10, 12, 14]" if type == "Int" else '["55", "66", "77"]')
    assert capfd.readouterr().err == "live objects: 0\n"
