"""Files and streams: a signal or a slow partner loses nothing, and a trap leaves nothing open."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import ROOT, execute, system_program, write

from newel import engine

LINES = 40_000
PRINTING = f"main {{ for(n 0 {LINES}) {{ print(n) }} }}"
READING = """
use(fn:io.{read read-line})
fn reading() bool { print(read("/dev/zero")) ::true }
fn recurring(n:i64) i64 {
  if(eq(n 0): print(read-line()))
  ::if(lt(n 1):0 true:add(recurring(sub(n 1)) recurring(sub(n 2))))
}
main { print(read-line()) }
"""
FILES = """
function reading() {
    local file = new FileBox()
    file.open("/dev/zero", "r")
    return file.read()
}
"""


def wait_until_idle(process):
    """It has ended, or has been waiting for a while."""
    idle = 0
    while process.poll() is None and idle < 10:
        state = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[0]
        idle = idle + 1 if state == "S" else 0
        time.sleep(0.02)


@pytest.mark.parametrize("emit", ["exe", pytest.param("wasm", marks=pytest.mark.system)])
def test_output_to_a_full_pipe_that_does_not_block(tmp_path, emit):
    engine.build(write(tmp_path, "a.hat", PRINTING), command := tmp_path / "a", emit)
    host = [system_program("node"), ROOT / "examples" / "run_wasi.mjs"] if emit == "wasm" else []
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with subprocess.Popen([*host, command], stdout=writer) as process, open(reader, "rb") as pipe:
        os.close(writer)
        os.set_blocking(reader, True)
        wait_until_idle(process)
        assert (pipe.read().count(b"\n"), process.wait()) == (LINES, 0)


def test_input_from_an_empty_pipe_that_does_not_block(tmp_path):
    engine.build(write(tmp_path, "a.hat", READING), tmp_path / "a")
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with subprocess.Popen(tmp_path / "a", stdin=reader, stdout=subprocess.PIPE) as process:
        wait_until_idle(process)
        os.write(writer, b"late\n")
        os.close(reader), os.close(writer)
        assert b"late" in process.stdout.read()


@pytest.mark.parametrize(("number", "status"), [(signal.SIGUSR1, 0), (signal.SIGINT, -2)])
@pytest.mark.parametrize("call", ["run(program)", "call(program.recurring, 1)"])
def test_only_ctrl_c_ends_the_wait_for_input(number, status, call):
    """The recursion has a stack of its own, and so another thread."""
    script = f"""if True:
        import os, signal, threading
        from newel import engine
        program = engine.load_source({READING!r}, "hat", "dev")
        reader, writer = os.pipe()
        os.dup2(reader, 0)
        signal.signal(signal.SIGUSR1, lambda *_: None)
        threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), {number}]).start()
        if {number} != signal.SIGINT:
            threading.Timer(0.3, os.write, [writer, b"late\\n"]).start()
        print(engine.{call}.output)
    """
    result = execute(sys.executable, "-c", script)
    assert (result.returncode, "late" in result.stdout) == (status, not status), result.stderr


@pytest.mark.parametrize("language", ["nyash", "hat"])
def test_a_trap_closes_the_file(monkeypatch, language):
    monkeypatch.setenv("NEWEL_HEAP_MB", "1")
    program = engine.load_source({"nyash": FILES, "hat": READING}[language], language, "dev")
    before = os.listdir("/proc/self/fd")
    assert "out of memory" in engine.call(program.reading).trap.message.lower()
    assert os.listdir("/proc/self/fd") == before
