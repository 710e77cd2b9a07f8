"""The generator catches each planted bug, and makes a lit test of it."""

import shutil

import pytest
from harness import BIN, ROOT, succeed, write

from . import campaign
from .cases import generate
from .planted_bugs import BUGS, planted

SEEDS = {
    "refinement_off_by_one": (12, 25, 27),
    "least_by_minus_one_forgotten": (28, 87, 105),
    "euclidean_division": (71, 192, 198),
    "induction_step_skipped": (17, 45),
    "trip_count_one_short": (27, 34),
    "guard_tests_the_wrong_end": (16, 17, 40),
    "nan_forgotten": (382,),
    "every_order_strict": (151, 248, 260),
    "one_bit_too_many_known": (3,),
    "recursive_summary_unchecked": (58, 143, 245),
    "nuw_without_signs": (0, 6, 8),
    "narrowed_to_33_bits": (160, 164, 211),
}
"""Some that catch each bug. `python -m tests.fuzz --plant BUG` finds more."""


def caught(bug):
    with planted(bug):
        for seed in SEEDS[bug]:
            failures, _ = campaign.run([seed], inputs=50)
            if failures:
                return failures[0]
    pytest.fail(f"no seed catches {bug}")


@pytest.mark.parametrize("bug", BUGS)
def test_the_bug_is_caught(bug):
    failure = caught(bug)
    assert failure.difference.arguments, failure.difference.detail
    assert campaign.run([failure.seed], inputs=50)[0] == []


@pytest.mark.parametrize(
    "bug", ["refinement_off_by_one", "guard_tests_the_wrong_end", "induction_step_skipped"]
)
def test_a_failure_shrinks_to_a_lit_test_that_passes_without_the_bug(bug, tmp_path):
    failure = caught(bug)
    with planted(bug):
        difference, test = campaign.explain(failure)
    whole, _ = generate(failure.language, failure.seed, failure.inputs).rendered()
    assert difference.stage == failure.difference.stage
    assert test.index("// RUN:") < len(whole)

    shutil.copy(ROOT / "tests" / "lit" / "lit.cfg.py", tmp_path)
    file = write(tmp_path, f"shrunk.{failure.language}", test)
    assert "PASS: Newel" in succeed(BIN / "lit", "-v", f"--param=output={tmp_path / 'out'}", file)
