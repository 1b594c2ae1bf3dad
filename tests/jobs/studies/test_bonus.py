import re
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.studies.bonus import Bonus, Ticks
from jobs.studies.study_file import as_toml, read_design

OLD_WORDING = "You earn a bonus of {amount} for every {per_correct} correct choices."


@given(
    rule=st.sampled_from(["net", "paper"]),
    amount=st.sampled_from([0.01, 0.005, 0.07, 0.125, 1, 0.00001]),
    per_correct=st.integers(1, 4),
    wording=st.sampled_from(["", OLD_WORDING]),
    trials=st.lists(st.builds(Ticks, st.integers(0, 7), st.integers(0, 14)), max_size=6),
)
def test_a_participant_who_reads_the_promise_works_out_the_payment(trials, **choices):
    bonus = Bonus(**choices)
    promise = bonus.promise()
    amount, every = re.search(r"\$([\d.]+) for every (\d*)", promise).groups()
    counts = [correct - wrong * ("cancels" in promise) for correct, wrong in trials]
    if "Each page is counted separately" not in promise:
        counts = [max(sum(counts), 0)]
    earned = Decimal(amount) * sum(count // int(every or 1) for count in counts)
    paid = bonus.payment(trials)
    assert paid.as_tuple().exponent == -2
    assert paid == earned or ("rounded up" in promise and 0 < paid - earned < Decimal("0.01"))


def test_a_researchers_own_words_state_the_exact_amount():
    bonus = Bonus(amount=0.005, currency="€", wording="{amount} je {per_correct} Treffer")
    assert (bonus.promise(), Bonus(amount=0).promise()) == ("€0.005 je 2 Treffer", "")


@pytest.mark.parametrize("text", ["", "[bonus]\namount = 0.02"])
def test_new_studies_charge_for_wrong_ticks_and_older_files_do_not(text):
    Path("old.toml").write_text(text)
    Path("new.toml").write_text(as_toml(read_design(None, task="completion")))
    old, new = (
        read_design(Path(name), task="completion").bonus for name in ("old.toml", "new.toml")
    )
    assert old.payment([Ticks(7, 14)]) > old.payment([Ticks(5, 0)])
    assert new.payment([Ticks(7, 14)]) == 0 < new.payment([Ticks(5, 4)])
