"""Translating and converting from the command line. None of this needs Rust."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import newel, write
from harsh_tools import CASES, MANIFEST, PROGRAMS, project, tokens

from newel.engine.harsh import generated, translations
from newel.support.diagnostics import NewelError

HELLO = 'fn main$:\n    println! "größe {}" (f$ <- len$)\n'
MIX = "pub fn mix (a: u8) (b: u8) -> u8: a + b\n"


def files_in(folder):
    return {
        str(it.relative_to(folder)): it.read_bytes() for it in folder.rglob("*") if it.is_file()
    }


@pytest.mark.parametrize(
    "saved",
    [str, lambda it: it.replace("\n", "\r\n"), lambda it: "\ufeff" + it, str.rstrip],
    ids=["plain", "crlf", "bom", "no last newline"],
)
@pytest.mark.parametrize("name", ["lexing", "pipes", "macros"])
def test_the_map_has_each_token_by_its_bytes(name, saved, command, tmp_path):
    source = saved((CASES / f"{name}.hrs").read_text(encoding="utf-8")).encode()
    (tmp_path / "my file.hrs").write_bytes(source)
    assert command("build", "my file.hrs", "--emit", "rust", "-o", "out.rs") == (0, "", "")
    rust, found = Path("out.rs").read_bytes(), json.loads(Path("out.map.json").read_text())
    assert tokens(rust.decode()) == tokens((CASES / f"{name}.rs").read_text(encoding="utf-8"))
    entries = found.pop("entries")
    assert found == {"version": 1, "source": "my file.hrs", "generated": "out.rs", "expansions": []}
    assert entries == sorted(entries) and len(entries) > 100
    pairs = {(source[c:d].replace(b"\r", b""), rust[a:b]) for a, b, c, d, _ in entries}
    replaced = {(b".", b"::"), (b"<-", b"."), (b"$", b"("), (b"$", b")")}
    assert {it for it in pairs if it[1] not in (it[0], b"r#" + it[0])} <= replaced


def test_inserted_tokens_have_no_record(command, tmp_path):
    write(tmp_path, "a.hrs", "fn f$:\n    g a b\n    c\n")
    _, rust, _ = command("build", "a.hrs", "--emit", "rust", "--map", "m.json")
    entries = json.loads(Path("m.json").read_text())["entries"]
    assert [rust[a:b] for a, b, *_ in entries] == ["fn", "f", "(", ")", "g", "a", "b", "c"]


def test_generated_rust_is_replaced_until_it_is_edited(command, tmp_path):
    build = "build", "a.hrs", "--emit", "rust", "-o", "a.rs"
    for text in ("mod first", "mod second"):
        write(tmp_path, "a.hrs", text)
        assert command(*build)[0] == 0
    assert command("build", "a.rs", "--emit", "harsh") == (0, "mod second\n", "")
    edited = Path("a.rs").read_text() + "mod mine;\n"
    write(tmp_path, "a.rs", edited)
    status, _, errors = command(*build)
    assert (status, Path("a.rs").read_text()) == (1, edited)
    assert "a.rs is not as Newel generated it" in errors


def test_a_map_that_cannot_be_written_keeps_the_old_rust(command, tmp_path):
    write(tmp_path, "a.hrs", "mod first")
    write(tmp_path, "a.rs", "")
    status = command("build", "a.hrs", "--emit", "rust", "-o", "a.rs", "--map", "no/map")[0]
    assert (status, Path("a.rs").read_text()) == (1, "")


def test_what_a_killed_export_has_left_is_not_in_the_way(command, tmp_path):
    project(tmp_path, {"src/main.hrs": HELLO, f"export/{'0' * 40}.partial": "{"})
    assert command("build", ".", "--emit", "rust")[0] == 0


def test_a_name_that_cargo_cannot_take(command, tmp_path):
    status, _, errors = command("run", write(tmp_path, os.fsdecode(b"\xff.hrs"), HELLO))
    assert status == 1 and "cargo takes only names in UTF-8" in errors


def test_only_an_executable_of_newels_is_replaced(tmp_path):
    path = tmp_path / "program"
    for data in (b"\x7fELF first", b"\x7fELF second"):
        generated.write_executable(path, data)
        assert path.read_bytes() == data
    path.write_bytes(b"\x7fELF mine")
    with pytest.raises(NewelError, match="is not replaced"):
        generated.write_executable(path, b"\x7fELF third")
    assert path.read_bytes() == b"\x7fELF mine"


@pytest.mark.parametrize(
    "line",
    [
        "a.hrs --emit rust -o a.hrs",
        "a.hrs --emit rust -o b.rs",
        "a.hrs --emit rust -o notes.rs",
        "a.hrs --emit rust --map b.rs",
        "b.rs --emit harsh -o a.hrs",
        "b.rs --emit harsh -o b.rs",
    ],
)
def test_a_file_of_the_users_is_not_replaced(line, command, tmp_path):
    for name, text in {"a.hrs": "mod a", "b.rs": "mod b;", "notes.map.json": "{}"}.items():
        write(tmp_path, name, text)
    before = files_in(tmp_path)
    status, _, errors = command("build", *line.split())
    assert (status, files_in(tmp_path)) == (1, before)
    assert "is not replaced" in errors


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run b.rs", "--emit harsh"),
        ("build a.hrs --emit harsh", "Harsh already"),
        ("build a.hrs --emit llvm", "`--emit exe` or `rust`"),
        ("build a.hrs", "needs `-o OUT`"),
        ("build a.hrs -o a --map m", "goes with `--emit rust`"),
        ("build a.hrs --emit rust -o x --map x", "would both be x"),
        ("run a.hrs --tier interp", "`dev` and `release`"),
        ("run a.hrs --call f", "has no `--call`"),
        ("run a.hrs --threads 2", "has no `--threads`"),
        ("run a.hrs --device cuda", "has no kernels"),
        ("prove a.hrs", "no checks"),
        ("run missing.hrs", "cannot read missing.hrs"),
        ("build d.HRS --emit rust", "no language is installed for `.HRS` files"),
        ("check c.harn --lint", "no use for `--lint`"),
        ("build c.harn -o x --emit rust", "invalid choice"),
        ("run missing.harn --watch", "cannot read missing.harn"),
    ],
)
def test_a_wrong_command_line(line, message, command, tmp_path):
    for name in ("a.hrs", "b.rs", "c.harn", "d.HRS"):
        write(tmp_path, name, "")
    status, _, errors = command(*line.split())
    assert status == 2 and message in errors


@pytest.mark.parametrize("line", ["run", "check", "check --lint", "test", "build -o a"])
def test_without_rust_the_missing_program_is_named(line, command, tmp_path, monkeypatch):
    write(tmp_path, "a.hrs", HELLO)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert command("build", "a.hrs", "--emit", "rust")[0] == 0
    status, _, errors = command(*line.split(), "a.hrs")
    assert status == 1 and "`cargo` is not installed" in errors


def test_only_what_changed_is_translated(command, tmp_path):
    main = "mod lib\nmod other\nfn main$: 1 |> lib.mix\n"
    project(tmp_path, {"src/main.hrs": main, "src/lib.hrs": MIX, "src/other.hrs": "fn f$: ()"})

    def build():
        status, _, errors = command("build", ".", "--emit", "rust")
        assert status == 0
        return errors.removeprefix("newel: note: translated ").strip()

    assert (build(), build()) == ("3 of 3 files", "")
    assert "|__hrs1|" in Path("export/src/main.rs").read_text()
    assert json.loads(Path(".hrs/maps/main.map.json").read_text())["source"] == "src/main.hrs"
    os.utime("export/src/main.rs", (1, 1))
    write(tmp_path, "src/lib.hrs", MIX + "fn unused$: ()\n")
    assert (build(), os.stat("export/src/main.rs").st_mtime) == ("1 of 3 files", 1)
    write(tmp_path, "src/lib.hrs", MIX.replace("(b: u8)", "(b: u8) (c: u8)"))
    assert build() == "2 of 3 files"
    assert "|__hrs1, __hrs2|" in Path("export/src/main.rs").read_text()
    os.unlink("src/other.hrs")
    build()
    assert not [*tmp_path.rglob("other.*")]


def test_facts_come_from_rust_files_and_from_modules_outside_a_project(command, tmp_path):
    write(tmp_path, "a.hrs", "mod b\nfn f$: (Lent &x, 1 |> b.c.mix)")
    write(tmp_path, "b.rs", "mod c; struct Lent<'a>(&'a u8);")
    write(project(tmp_path / "b", {}), "c.hrs", MIX)
    rust = command("build", "a.hrs", "--emit", "rust")[1]
    assert "(Lent(&x), move |__hrs1| b::c::mix(1, __hrs1))" in rust


def test_export_is_a_whole_project(command, tmp_path):
    manifest = MANIFEST + '[dependencies]\nnear = { path = "near" }\nfar = { path = "../far" }\n'
    files = {"Cargo.toml": "\ufeff" + manifest, "tests/t.hrs": "", "data/a.txt": "", "target/x": ""}
    root = project(tmp_path / "my project", {**files, "src/main.hrs": HELLO, "src/b.rs": ""})
    assert command("build", root / "src", "--emit", "rust")[0] == 0
    exported = files_in(root / "export")
    assert (
        exported.pop("Cargo.toml").decode() == manifest.replace("../", "../../") + "\n[workspace]\n"
    )
    assert {it for it in exported if it[0] != "."} == {
        "src/main.rs",
        "src/b.rs",
        "tests/t.rs",
        "data/a.txt",
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"export/report.csv": "mine"}, "holds files that Newel did not generate"),
        ({"src/main.rs": "mine"}, "exists too"),
        ({"src/a.hrs": "a::b", "src/b.hrs": "\nf(x)"}, r"src/a.hrs:1:2: (.|\n)*\nsrc/b.hrs:2:2: "),
        ({"Cargo.toml": "[package\n"}, "Cargo.toml:1:9: error"),
        ({"Cargo.toml": '[workspace]\nmembers = ["a"]'}, "Cargo.toml:2:1: error: unsupported"),
        (
            {"Cargo.toml": MANIFEST + "[package.metadata.harsh]"},
            "Cargo.toml:5:1: error: unsupported",
        ),
        ({"Hrs.toml": '[dependencies]\na = "1"'}, "Hrs.toml:1:1: error: unsupported"),
    ],
)
def test_a_project_is_refused_and_left_alone(files, message, command, tmp_path):
    before = files_in(project(tmp_path, {"src/main.hrs": HELLO, **files}))
    status, _, errors = command("build", ".", "--emit", "rust")
    assert (status, files_in(tmp_path)) == (1, before)
    assert re.search(message, errors)


def test_an_edit_in_export_is_not_lost(command, tmp_path):
    project(tmp_path, {"src/main.hrs": HELLO})
    command("build", ".", "--emit", "rust")
    write(tmp_path, "export/src/main.rs", "mine")
    assert command("build", ".", "--emit", "rust")[0] == 1
    assert Path("export/src/main.rs").read_text() == "mine"


def test_a_crate_is_converted_and_what_is_refused_stays_rust(command, tmp_path):
    rust = {"src/lib.rs": "mod old;\r\n", "src/old.rs": "fn f() { try!(a) }", "README.md": "Hi"}
    project(tmp_path / "crate", rust)
    status, _, errors = command("build", "crate", "--emit", "harsh", "-o", "harsh")
    assert status == 1 and errors.startswith("crate/src/old.rs:1:10: error: ")
    expected = {**files_in(tmp_path / "crate"), "src/lib.hrs": b"mod old\n"}
    del expected["src/lib.rs"]
    assert files_in(tmp_path / "harsh") == expected
    write(tmp_path, "harsh/src/lib.hrs", "mod mine")
    assert "is not replaced" in command("build", "crate", "--emit", "harsh", "-o", "harsh")[2]
    assert Path("harsh/src/lib.hrs").read_text() == "mod mine"


def test_a_converted_crate_keeps_cargos_settings(command, tmp_path):
    project(tmp_path / "crate", {"src/lib.rs": "", ".cargo/config.toml": "[env]"})
    assert command("build", "crate", "--emit", "harsh", "-o", "harsh")[0] == 0
    assert Path("harsh/.cargo/config.toml").read_text() == "[env]"


def test_much_work_is_shared_among_processes(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    jobs = [("/proc/self",)] * 4
    here = os.readlink("/proc/self")
    assert translations.on_all_cores(os.readlink, jobs, 100) == [here] * 4
    assert here not in translations.on_all_cores(os.readlink, jobs, 100_000)


def test_a_cached_translation_imports_no_compiler():
    arguments = "build", PROGRAMS[0], "--emit", "rust"
    first, second = (newel(*arguments, env={"PYTHONPROFILEIMPORTTIME": 1}) for _ in range(2))
    assert first.stdout == second.stdout != ""
    assert "newel.engine.harsh" in second.stderr and "xdsl" not in second.stderr
