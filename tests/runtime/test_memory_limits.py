"""The heap's limit: a container's, and that of the interpreter."""

import pytest
from harness import write
from leaves import call

from newel import engine
from newel.runtime.containers import NO_LIMIT, limit_under

V1 = "memory.limit_in_bytes"


@pytest.mark.parametrize(
    ("memberships", "files", "limit"),
    [
        ("0::/\n", {"memory.max": "5000\n"}, 5000),
        ("0::/\n", {"memory.max": "max\n"}, NO_LIMIT),
        ("0::/a/b\n", {"a/memory.max": "70\n", "a/b/memory.max": "90\n", "c/memory.max": "1"}, 70),
        ("0::/a/b\n", {"a/memory.max": "max\n", "a/b/memory.max": "90\n"}, 90),
        ("5:cpu:/c\n4:memory:/a\n0::/\n", {f"memory/a/{V1}": "60\n", f"memory/c/{V1}": "1"}, 60),
        ("4:memory:/docker/unseen\n", {f"memory/{V1}": "80\n"}, 80),
        ("", {}, NO_LIMIT),
    ],
)
def test_a_container_s_limit(tmp_path, memberships, files, limit):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path, name, text)
    assert call(limit_under, str(tmp_path), str(write(tmp_path, "own", memberships))) == limit


SSPUR = """
fn doubled(n: Int) -> Str = (0..n).fold("ab", (text, _) => text + text)
fn garbage(n: Int) -> Int = (0..n).filter(i => doubled(16).starts_with("ab")).len
"""
NYASH = """
function kept(n: Integer) {
    local all = [], text = "ab"
    loop i in 0..15 { text = text + text }
    loop i in 0..n { all.push(["x" + text]) }
    return all.length()
}
"""
HHAT = "fn filled(n:i64) i64 { xs:[i64] = fill(n * u64 1)  ::xs.0 }\nmain { }"


@pytest.mark.parametrize(
    ("language", "text", "name", "fits", "too_many"),
    [
        ("ssp", SSPUR, "doubled", 10, 60),
        ("ssp", SSPUR, "garbage", 12, None),
        ("nyash", NYASH, "kept", 5, 10**6),
        ("hat", HHAT, "filled", 1000, 10**9),
    ],
    ids=["doubled", "garbage", "kept", "filled"],
)
def test_the_interpreter_keeps_to_the_limit(monkeypatch, language, text, name, fits, too_many):
    monkeypatch.setenv("NEWEL_HEAP_MB", "1")
    function = getattr(engine.load_source(text, language, "interp"), name)
    if too_many:
        assert "out of memory" in engine.call(function, too_many).trap.message.lower()
    assert engine.call(function, fits).trap is None
