"""What the tests share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
CONFORMANCE = ROOT / "tests" / "conformance" / "harn"
SCORE = ROOT / "examples" / "harn" / "score.harn"

TIERS = ("interp", "dev", "release", "audit")
MAX = 2**63 - 1
MIN = -(2**63)


def execute(*command, env=None, **options):
    return subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        **options,
    )


def newel(*arguments, **options):
    result = execute(BIN / "newel", *arguments, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def succeed(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def system_program(*names):
    """The first of these programs that is installed. Without one the test fails."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.fail(f"this test needs {' or '.join(names)}; .ci/run shows how to install it")


def write(folder, name, text):
    path = folder / name
    path.write_text(text, encoding="utf-8")
    return path


def mlir_tool(name):
    return system_program(*(f"{name}-{version}" for version in range(24, 21, -1)), name)


def copy_project(folder):
    """All that it takes to install Newel and to run its examples."""
    left_out = ".*", "__pycache__", "*.egg-info", "build", "benchmarks", "conformance"
    return shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(*left_out))
