import re
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.studies.bonus import Bonus, Ticks
from jobs.studies.study_file import as_toml, read_design
from warehouse.errors import BadInputError


@given(
    rule=st.sampled_from(["net", "paper"]),
    amount=st.sampled_from([0.01, 0.005, 0.07, 0.125, 1, 0.00001]),
    per_correct=st.integers(1, 4),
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
    bonus = Bonus(
        rule="paper", amount=0.005, currency="€", wording="{amount} je {per_correct} Treffer"
    )
    assert (bonus.promise(), Bonus(amount=0).promise()) == ("€0.005 je 2 Treffer", "")


@pytest.mark.parametrize("text", ["", "[bonus]\namount = 0.02"])
def test_a_study_charges_for_wrong_ticks_unless_it_says_otherwise(text):
    Path("own.toml").write_text(text)
    Path("template.toml").write_text(as_toml(read_design(None, task="completion")))
    for name in ("own.toml", "template.toml"):
        bonus = read_design(Path(name), task="completion").bonus
        assert bonus.payment([Ticks(7, 14)]) == 0 < bonus.payment([Ticks(5, 4)])


def test_own_words_cannot_promise_one_rule_while_the_default_pays_by_another():
    Path("old.toml").write_text('[bonus]\nwording = "{amount} for {per_correct} correct choices"')
    with pytest.raises(BadInputError, match="give the rule that your wording describes"):
        read_design(Path("old.toml"), task="completion")
