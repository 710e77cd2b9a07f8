"""A sample of each language is the same in every mode, and a fault of any one mode is seen."""

import pytest

from . import campaign
from .everywhere import wasm
from .everywhere.generator import LANGUAGES
from .families import EVERYWHERE
from .planted_bugs import planted

pytestmark = pytest.mark.system


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_sample_is_the_same_everywhere(language):
    failures, counts = campaign.run(range(10, 15), 50, language=language, effort=EVERYWHERE)
    assert [str(it) for it in failures] == []
    assert counts[language, "finished"] + counts[language, "trapped"] == 5 * 50
    assert counts[language, "parallel"] and counts[language, "hot"]
    agreed = [count for key, count in counts.items() if key[0] == "agreed"]
    assert agreed == [5 * 50] * 10


def test_a_bug_of_the_prover_is_caught_and_saved(tmp_path):
    with planted("refinement_off_by_one"):
        failures, _ = campaign.run([7], 50, language="hat", effort=EVERYWHERE)
    (failure,) = failures
    assert (failure.difference.stage.tier, failure.difference.error) == ("release", "")
    saved = campaign.save(failure, tmp_path).read_text()
    assert "--tier release --call " in saved and f"// {failure}\n" in saved


def test_a_wrong_result_in_wasm_is_laid_to_its_programs(monkeypatch):
    value = wasm._value
    monkeypatch.setattr(wasm, "_value", lambda it, slots: value(it, slots) + it.name.endswith("1"))
    (failure,), counts = campaign.run(range(2), 5, language="harn", effort=EVERYWHERE)
    assert str(failure) == (
        "--language harn --seed 1 --inputs 5 --effort everywhere --programs 1:"
        " the wasm tier: the result differs"
    )
    assert (counts["programs"], counts["failed"]) == (2, 1)
