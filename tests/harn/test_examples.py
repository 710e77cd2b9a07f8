"""The programs in examples/harn, run as their first lines say."""

import pytest
from harness import ROOT, newel

from newel import engine

EXAMPLES = sorted((ROOT / "examples" / "harn").glob("*.harn"))

FACTORIALS = """\
19! = 121645100408832000
20! = 2432902008176640000
21! = 51090942171709440000
22! = 1124000727777607700000
"""
FROM_THE_ENTRY_POINT = {
    "factorial": FACTORIALS,
    "loan": "over 30 years: 1266.71 a month\nover 15 years: 1912.48 a month\n",
    "score": "12 hits and 3 misses score 117\n",
}
FROM_THE_FIRST_LINE = {"factorial": FACTORIALS, "loan": "1266.71\n", "score": "117\n"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example(example):
    assert engine.run(engine.load(example)).output == FROM_THE_ENTRY_POINT[example.stem]
    command = example.read_text(encoding="utf-8").splitlines()[0].removeprefix("// newel ")
    result = newel(*command.split(), cwd=ROOT)
    assert (result.returncode, result.stdout) == (0, FROM_THE_FIRST_LINE[example.stem])
