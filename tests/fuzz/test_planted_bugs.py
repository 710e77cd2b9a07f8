"""The generator catches each planted bug, and makes a lit test of it."""

import shutil

import pytest
from harness import BIN, ROOT, succeed, write

from . import campaign
from .cases import generate
from .planted_bugs import BUGS, planted

SEEDS = {
    "refinement_off_by_one": (12, 20, 25),
    "least_by_minus_one_forgotten": (87, 164, 260),
    "euclidean_division": (20, 71, 192),
    "induction_step_skipped": (0, 17, 45),
    "trip_count_one_short": (27, 34, 55),
    "guard_tests_the_wrong_end": (5, 16, 17),
    "nan_forgotten": (322, 364, 382),
    "every_order_strict": (151, 165, 248),
    "one_bit_too_many_known": (3,),
    "recursive_summary_unchecked": (58, 102, 116),
    "nuw_without_signs": (5, 6, 8),
    "narrowed_to_33_bits": (56, 160, 164),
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
