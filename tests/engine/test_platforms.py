"""On a platform that Newel does not support, each way in says so before it does anything else."""

import os
import sys
import tomllib
from types import SimpleNamespace

import pytest
from harness import ROOT, SCORE, execute

from newel import engine
from newel.support.platforms import require_supported_platform

SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
AS_ON_WINDOWS = """
import os, pkgutil, signal, sys
sys.platform = "win32"
del os.uname, os.confstr, os.register_at_fork, os.sysconf_names, signal.SIGPIPE, sys.abiflags
sys.modules.update(fcntl=None, resource=None)
pkgutil.resolve_name(sys.argv.pop(1))()
"""


def as_under_musl(name):
    raise OSError("Invalid argument")


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_command_says_so_in_one_line(script):
    result = execute(sys.executable, "-c", AS_ON_WINDOWS, SCRIPTS[script], "--help")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert line.startswith("newel: error: Newel does not support Windows: it needs Linux on x86-64")


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_command_runs_here(script):
    start = "import pkgutil, sys; pkgutil.resolve_name(sys.argv.pop(1))()"
    result = execute(sys.executable, "-c", start, SCRIPTS[script], "--help")
    assert result.returncode == 0 and result.stdout.startswith("usage: ")


@pytest.mark.parametrize(
    ("holder", "name", "value", "said"),
    [
        (sys, "platform", "darwin", "macOS"),
        (sys, "platform", "freebsd14", "freebsd14"),
        (sys.implementation, "name", "pypy", "pypy"),
        (sys, "abiflags", "t", "a free-threaded Python"),
        (sys, "maxsize", 2**31 - 1, "a 32-bit Python"),
        (os, "uname", lambda: SimpleNamespace(machine="riscv64"), "riscv64"),
        (os, "confstr", as_under_musl, "a C library other than glibc"),
    ],
)
def test_python_is_told_too(monkeypatch, holder, name, value, said):
    load = engine.load
    with monkeypatch.context() as patch:
        patch.setattr(holder, name, value)
        require_supported_platform.cache_clear()
        with pytest.raises(engine.NewelError, match=f"does not support {said}:"):
            engine.load(SCORE)
        patch.setenv("NEWEL_ANY_PLATFORM", "1")
        assert engine.load is load
