"""Which pages a participant gets, and in what order."""

from collections.abc import Collection, Iterable

import numpy as np

from jobs.studies.design import Design
from warehouse.participants import Step
from warehouse.studies import Trial


def opening(design: Design) -> list[Step]:
    genres = dict.fromkeys(question.genre for question in design.pretest.questions)
    return [Step("pretest", genre) for genre in genres]


def condition(design: Design, ordinal: int) -> str | None:
    """Between subjects, a cue count or a model: drawn in blocks, so that the groups stay even."""
    if design.subjects == "within":
        return None
    choices = design.cues if design.task == "completion" else design.models
    block, place = divmod(ordinal, len(choices))
    return str(
        choices[np.random.default_rng([design.seed, block]).permutation(len(choices))[place]]
    )


def main_part(
    design: Design, trials: Iterable[Trial], genres: Collection[str], ordinal: int
) -> list[Step]:
    """Trials from the genres that they know. Nobody meets a playlist or a hybrid twice."""
    numbers = {(t.item, len(t.cues)): t.trial for t in trials if t.genre in genres}
    random = np.random.default_rng([design.seed, ordinal, 1])
    items = random.permutation(sorted({item for item, _ in numbers}))[: design.trials].tolist()
    counts = [design.cues[at] for at in balanced_order(len(design.cues), ordinal)]
    if design.task == "completion" and (own := condition(design, ordinal)):
        counts = [int(own)]
    steps = [
        Step("trial", str(numbers[item, counts[at % len(counts)]])) for at, item in enumerate(items)
    ]
    checks = len(design.attention_checks)
    for check in reversed(range(checks)):
        steps.insert(len(items) * (check + 1) // (checks + 1), Step("check", str(check + 1)))
    before, after = (
        [Step("survey", when)] * any(question.when == when for question in design.survey)
        for when in ("before", "after")
    )
    return [*before, *steps, *after]


def balanced_order(conditions: int, ordinal: int) -> list[int]:
    """A row of Williams' design: each condition takes each place, and follows each other, alike."""
    first = [(at + 1) // 2 if at % 2 else -at // 2 for at in range(conditions)]
    row = [(each + ordinal) % conditions for each in first]
    return row[::-1] if conditions % 2 and ordinal // conditions % 2 else row
