import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import BIN, ROOT, SCORE, execute, newel, succeed, write

from newel import engine
from newel.engine import backend, cache, fingerprints, machine_code

ANSWER = "fn answer() -> int { return %d }"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache for this process, which has the run-time library already."""
    assert engine.load(SCORE).score(1, 1) == 9
    monkeypatch.setenv("NEWEL_CACHE_DIR", str(tmp_path / "new" / "cache"))
    return tmp_path / "new" / "cache"


@pytest.fixture
def compilations(folder, monkeypatch):
    made, compile_unit = [], backend.compile_unit
    monkeypatch.setattr(backend, "compile_unit", lambda *it: made.append(it) or compile_unit(*it))
    return made


def answer(tier="release"):
    return engine.load_source(ANSWER % 42, "harn", tier).answer()


def test_a_cached_run_imports_no_compiler():
    arguments = "run", SCORE, "--call", "score", 12, 3
    newel(*arguments)
    result = newel(*arguments, env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout == "117\n" and "newel.engine.runner" in imported
    assert not imported & {"xdsl", "lark", "importlib.metadata", "newel.engine.compiler"}


def test_the_key_is_the_content_and_not_the_time(compilations, tmp_path):
    path = write(tmp_path, "a.harn", ANSWER % 1)
    assert engine.load(path).answer() == 1
    os.utime(path, (1, 1))
    assert (engine.load(path).answer(), len(compilations)) == (1, 1)
    write(tmp_path, "a.harn", ANSWER % 2)
    os.utime(path, (1, 1))
    assert (engine.load(path).answer(), len(compilations)) == (2, 2)


def test_the_key_has_the_tier(compilations):
    assert [answer(tier) for tier in ("dev", "release", "dev", "release")] == [42] * 4
    assert len(compilations) == 2


def test_the_key_has_the_cpu(compilations, monkeypatch):
    answer()
    baseline = machine_code.describe("baseline")
    monkeypatch.setattr(machine_code, "describe", lambda cpu: baseline)
    assert (answer(), len(compilations)) == (42, 2)


def test_the_key_has_newel(compilations, monkeypatch):
    answer()
    monkeypatch.setattr(fingerprints, "of_newel", lambda: b"another")
    assert (answer(), len(compilations)) == (42, 2)


def test_the_key_has_the_name_that_traps_give():
    for name in ("one", "two"):
        program = engine.load_source("fn f(a: int) -> int { return 1 / a }", "harn", name=name)
        assert engine.call(program.f, 0).trap.place == f"{name}:1:32"


def test_files_are_read_again_after_an_edit_that_keeps_size_and_time(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "_SETTLING_TIME", 0)
    file = write(tmp_path, "a.py", "one")
    before, status = fingerprints._of_folders([str(tmp_path)]), file.stat()
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text("two", encoding="utf-8")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprints._of_folders([str(tmp_path)]) != before


def test_every_folder_of_newel_but_the_commands_is_in_its_fingerprint(tmp_path, monkeypatch):
    folders = [it.parent.name for it in ROOT.glob("*/py.typed") if it.parent.name != "tools"]
    for name in folders:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    own = fingerprints.of_newel()
    monkeypatch.setattr(fingerprints, "IMPORTED_AT", time.time_ns())
    monkeypatch.setattr(fingerprints, "__file__", str(tmp_path / "engine" / "fingerprints.py"))
    seen = {fingerprints._of_newel.__wrapped__(0)}
    assert seen == {own}
    monkeypatch.setattr(fingerprints, "IMPORTED_AT", 2**63)
    edited = [*(f"{name}/__init__.py" for name in folders), "frontends/harn/harn.lark"]
    for name in edited:
        write(tmp_path, name, "edited")
        seen.add(fingerprints._of_newel.__wrapped__(0))
    assert len(seen) == 1 + len(edited)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """With a plug-in that imports a module, which imports another. Gives its fingerprint."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(installed := tmp_path / "site-packages")
    installed.mkdir()
    write(tmp_path, "a_plugin.py", "import os, a_helper as helper\n")
    write(tmp_path, "a_helper.py", "def f():\n    from a_library.part import x\n")
    write(installed, "a_library.py", "")
    return lambda: fingerprints._of_package.__wrapped__("a_plugin", 0)


def test_what_a_plugin_imports_is_in_its_fingerprint(site, tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "IMPORTED_AT", 2**63)
    seen = [site()]
    for name in ("unrelated.py", "site-packages/a_library.py", "a_helper.py"):
        write(tmp_path, name, "x = 1")
        seen.append(site())
    assert seen[0] == seen[1] and len(set(seen)) == 3


def test_a_process_that_goes_on_looks_again(site, tmp_path, monkeypatch):
    before = fingerprints.of_plugin("a_plugin")
    write(tmp_path, "a_helper.py", "x = 1")
    monkeypatch.setattr(fingerprints, "_STARTED", fingerprints._STARTED - 1)
    assert fingerprints.of_plugin("a_plugin") != before


def test_a_process_that_is_older_than_its_code_shares_no_entry(site, monkeypatch):
    own = site()
    monkeypatch.setattr(fingerprints, "_THIS_PROCESS", b"another as old")
    other = site()
    monkeypatch.setattr(fingerprints, "IMPORTED_AT", time.time_ns())
    assert len({own, other, site()}) == 3


def test_the_same_name_and_text_in_a_project_is_another_program(command, tmp_path, monkeypatch):
    (tmp_path / "src").mkdir()
    write(tmp_path, "hat.toml", "[not toml")
    for place, status in ((tmp_path, 0), (tmp_path / "src", 1)):
        monkeypatch.chdir(place)
        write(place, "main.hat", "main { print(1) }")
        assert command("run", "main.hat", "--tier", "dev")[0] == status


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-40] + bytes([data[-40] ^ 1]) + data[-39:],
        lambda data: bytes(len(data)),
    ],
    ids=["empty", "truncated", "one bit", "zeros"],
)
def test_a_damaged_entry_is_replaced(compilations, folder, damage):
    answer()
    for entry in entries_in(folder):
        entry.write_bytes(damage(entry.read_bytes()))
    assert (answer(), answer(), len(compilations)) == (42, 42, 2)


def test_a_missing_folder_is_made_private(folder):
    assert answer() == 42
    assert list(folder.iterdir()) and folder.stat().st_mode & 0o777 == 0o700


def entries_in(folder):
    return [it for it in folder.iterdir() if len(it.name) == 40]


def test_an_entry_in_the_place_of_another_is_not_used(folder):
    cache.store("one", 1)
    (one,) = entries_in(folder)
    cache.store("two", 2)
    (two,) = set(entries_in(folder)) - {one}
    one.replace(two)
    assert cache.look_up("two") is None


def test_only_a_private_entry_is_used(folder, monkeypatch):
    cache.store("key", 1)
    (entry,) = entries_in(folder)
    assert (entry.stat().st_mode & 0o777, cache.look_up("key")) == (0o600, 1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: entry.stat().st_uid + 1)
        assert cache.look_up("key") is None
        with pytest.raises(engine.NewelError, match="is another user's"):
            cache.workspace(b"crate")
    entry.chmod(0o620)
    assert cache.look_up("key") is None
    entry.unlink()
    os.mkfifo(entry, 0o600)
    assert cache.cached("key", lambda: 2) == cache.look_up("key") == 2


def test_a_full_cache_drops_what_is_unused_and_nothing_of_the_users(folder, monkeypatch):
    monkeypatch.setenv("NEWEL_CACHE_SIZE", "1")
    stale, busy = Path(cache.workspace(b"stale")), Path(cache.workspace(b"busy"))
    mine = write(folder, "notes.txt", "mine")
    cache.store("used", 1)
    for path in stale, mine:
        os.utime(path, (1, 1))
    for number in range(30):
        cache.store(number, bytes(100_000))
        assert sum(it.stat().st_size for it in entries_in(folder)) <= 1 << 20
        for entry in entries_in(folder):
            os.utime(entry, (0, entry.stat().st_mtime - 1000))
        assert cache.look_up("used") == 1
    assert cache.look_up(0) is None and cache.look_up(29)
    assert (mine.exists(), busy.exists(), stale.exists()) == (True, True, False)


def test_a_size_that_is_no_number(folder, monkeypatch):
    monkeypatch.setenv("NEWEL_CACHE_SIZE", "1G")
    with pytest.raises(engine.UsageError, match="must be a number of megabytes, not '1G'"):
        answer()


def test_a_folder_that_cannot_be_made(folder, tmp_path):
    write(tmp_path, folder.parent.name, "a file is in the way")
    assert answer() == 42


def test_a_read_only_folder(folder):
    folder.mkdir(mode=0o500, parents=True)
    assert answer() == 42


def test_an_entry_that_cannot_be_replaced_leaves_nothing_behind(folder):
    # Unlike permissions, this stops root too.
    answer()
    entries = set(folder.iterdir())
    for entry in entries:
        entry.unlink()
        entry.mkdir()
    assert answer() == 42 and set(folder.iterdir()) == entries


@pytest.mark.parametrize("fault", ["full disk", "kill"])
def test_a_write_that_is_cut_short(folder, fault):
    # Past this limit a write fails, or with the signal's default action ends the process.
    script = f"""if True:
        import resource, signal
        from newel.engine import cache
        signal.signal(signal.SIGXFSZ, signal.SIG_{"DFL" if fault == "kill" else "IGN"})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        print(len(cache.cached("key", lambda: bytes(5000))))
    """
    assert execute(sys.executable, "-c", script).stdout == ("" if fault == "kill" else "5000\n")
    assert len(list(folder.glob("*.partial"))) == (fault == "kill") and not entries_in(folder)
    assert cache.cached("key", lambda: 2) == cache.look_up("key") == 2


def test_where_the_cache_lies(monkeypatch):
    assert cache.directory() == os.environ["NEWEL_CACHE_DIR"]
    monkeypatch.delenv("NEWEL_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", "/caches")
    assert cache.directory() == "/caches/newel"
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("HOME", "/home/ada")
    assert cache.directory() == "/home/ada/.cache/newel"


def test_first_ever_runs_at_the_same_time(tmp_path):
    arguments = [BIN / "newel", "run", SCORE, "--call", "score", "12", "3"]
    env = {**os.environ, "NEWEL_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.Popen(arguments, env=env, stdout=subprocess.PIPE) for _ in range(3)]
    assert [(it.communicate(timeout=120)[0], it.returncode) for it in runs] == [(b"117\n", 0)] * 3
    assert list(tmp_path.iterdir()) and not list(tmp_path.glob("*.partial"))
    assert succeed(*arguments, env=env) == "117\n"


def test_a_cached_load_imports_no_compiler():
    script = (
        "import sys; from newel import engine;"
        "print(engine.load(sys.argv[1]).score(12, 3), 'xdsl' in sys.modules)"
    )
    succeed(sys.executable, "-c", script, SCORE)
    assert succeed(sys.executable, "-c", script, SCORE) == "117 False\n"
