"""The bonus for correct choices. One rule gives both the promise on the page and the payment."""

from collections.abc import Iterable
from decimal import ROUND_UP, Decimal
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, StringConstraints, model_validator

from jobs.validation import Section

_CENT = Decimal("0.01")
_Text = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00]*$")]


class Ticks(NamedTuple):
    """How many songs a participant ticked in one trial."""

    correct: int
    wrong: int


class Bonus(Section):
    """The rule and the amount of a completion study's bonus."""

    rule: Literal["net", "paper"] = Field(
        default="net",
        description="net: a wrong tick cancels a correct one. paper: wrong ticks cost nothing",
    )
    amount: float = Field(default=0.01, ge=0, le=1000, description="0 for no bonus")
    per_correct: int = Field(default=1, ge=1, description="How many correct ticks earn the amount")
    currency: _Text = "$"
    wording: _Text = Field(
        default="",
        description="Empty to state the rule in English. {amount} and {per_correct} are filled in",
    )

    @model_validator(mode="before")
    @classmethod
    def _the_paper_pays_for_pairs(cls, values: object) -> object:
        is_papers = isinstance(values, dict) and values.get("rule") == "paper"
        return {"per_correct": 2} | values if is_papers else values  # type: ignore[operator]

    @model_validator(mode="after")
    def _own_words_name_their_rule(self) -> Self:
        if self.wording and "rule" not in self.model_fields_set:
            raise ValueError('give the rule that your wording describes: "net" or "paper"')
        return self

    def promise(self) -> str:
        """Return the description of the bonus that each trial's page shows."""
        if not self.amount:
            return ""
        is_whole_cents = self._amount % _CENT == 0
        amount = f"{self.currency}{self._amount:{'.2f' if is_whole_cents else 'f'}}"
        if self.wording:
            own = self.wording.replace("{per_correct}", str(self.per_correct))
            return own.replace("{amount}", amount)
        ticks = "correct tick" if self.per_correct == 1 else f"{self.per_correct} correct ticks"
        sentences = [f"You earn a bonus of {amount} for every {ticks}."]
        if self.rule == "net":
            sentences.append(
                "Each wrong tick cancels one correct tick. Ticks are added up over the whole "
                "study, and the bonus never falls below zero."
            )
        elif self.per_correct > 1:
            sentences.append(
                "Each page is counted separately, and leftover ticks do not carry over."
            )
        if not is_whole_cents:
            sentences.append(f"The total is rounded up to the next {self.currency}{_CENT}.")
        return " ".join(sentences)

    def payment(self, trials: Iterable[Ticks]) -> Decimal:
        """Return a participant's bonus, rounded up to a whole cent.

        >>> ticked_everything = [Ticks(correct=7, wrong=14)] * 2
        >>> [str(Bonus(rule=rule).payment(ticked_everything)) for rule in ("paper", "net")]
        ['0.06', '0.00']
        """
        if self.rule == "net":
            units = max(sum(correct - wrong for correct, wrong in trials), 0) // self.per_correct
        else:
            units = sum(correct // self.per_correct for correct, _ in trials)
        return (units * self._amount).quantize(_CENT, ROUND_UP)

    @property
    def _amount(self) -> Decimal:
        return Decimal(str(self.amount))
