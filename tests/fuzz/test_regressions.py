"""The faults that the generator has found, each as the lit test that it printed."""

from pathlib import Path

import pytest
from harness import BIN, succeed

FILES = sorted(
    it for it in Path(__file__).with_name("regressions").glob("*.*") if it.suffix != ".py"
)


@pytest.mark.parametrize("file", FILES, ids=lambda it: it.name)
def test_regression(file, tmp_path):
    assert "PASS: Newel" in succeed(BIN / "lit", "-v", "-j1", f"--param=output={tmp_path}", file)
