"""Decide which pages a participant gets, and in what order."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations, count, cycle, islice

import numpy as np

from jobs.studies.design import Design
from warehouse.studies.participants import Step
from warehouse.studies.store import Trial


def opening(design: Design) -> list[Step]:
    """Return the pretest steps, one for each genre."""
    genres = dict.fromkeys(question.genre for question in design.pretest.questions)
    return [Step("pretest", genre) for genre in genres]


def free_ordinal(design: Design, held: Iterable[int]) -> int:
    """Return the lowest ordinal that is not held, so that a newcomer replaces a dropout.

    A dropout who returns shares an ordinal with their replacement. Between subjects, their
    condition then misses its next turn, which makes the groups equal again.
    """
    holders, ordinal = Counter(held), 0
    surplus = Counter(condition(design, each) for each, n in holders.items() for _ in range(n - 1))
    while True:
        if ordinal not in holders:
            own = condition(design, ordinal)
            if own is None or not surplus[own]:
                return ordinal
            surplus[own] -= 1
        ordinal += 1


def condition(design: Design, ordinal: int) -> str | None:
    """Return a participant's cue count or model in a between-subjects study, otherwise None.

    Conditions are randomised in blocks, so that the groups stay equal in size.
    """
    if design.subjects == "within":
        return None
    choices = design.cues if design.task == "completion" else design.compared
    block, place = divmod(ordinal, len(choices))
    return str(
        choices[np.random.default_rng([design.seed, block]).permutation(len(choices))[place]]
    )


def main_part(
    design: Design, trials: Iterable[Trial], genres: Collection[str], ordinal: int
) -> list[Step]:
    """Return the steps after the pretest: trials, comparisons, attention checks and surveys.

    Trials come only from `genres`, and nobody sees the same playlist or hybrid twice.
    """
    numbers = {(t.item, len(t.cues)): t.trial for t in trials if t.genre in genres}
    random = np.random.default_rng([design.seed, ordinal, 1])
    items = random.permutation(sorted({item for item, _ in numbers})).tolist()
    answered = zip(items[: design.trials], _trials(design, ordinal), strict=False)
    steps = [Step("trial", str(numbers[item, cues]), model) for item, (cues, model) in answered]
    compared = zip(items[design.trials :], _comparisons(design, ordinal, random), strict=False)
    steps += [Step("comparison", str(numbers[item, n]), *pair) for item, (n, pair) in compared]

    checks, pages = len(design.attention_checks), len(steps)
    for check in reversed(range(checks)):
        steps.insert(pages * (check + 1) // (checks + 1), Step("check", str(check + 1)))
    before, after = (
        [Step("survey", when)] * any(question.when == when for question in design.survey)
        for when in ("before", "after")
    )
    return [*before, *steps, *after]


def balanced_order(conditions: int, ordinal: int) -> list[int]:
    """Return a participant's order of conditions, as a row of a Williams design.

    Across the rows, each condition takes each position and follows each other one equally often.
    """
    first = [(at + 1) // 2 if at % 2 else -at // 2 for at in range(conditions)]
    row = [(each + ordinal) % conditions for each in first]
    return row[::-1] if conditions % 2 and ordinal // conditions % 2 else row


def _trials(design: Design, ordinal: int) -> Iterator[tuple[int, str | None]]:
    """Yield each trial's cue count, and its variant if the study has variants.

    Every variant is shown at one cue count before the next count, so the two are not confounded.
    """
    counts = [design.cues[at] for at in balanced_order(len(design.cues), ordinal)]
    own = condition(design, ordinal)
    if own and design.task == "completion":
        counts = [int(own)]
    for round_, cues in zip(count(ordinal), cycle(counts)):
        if own or not design.variants:
            yield cues, own if design.variants else None
        else:
            for at in balanced_order(len(design.variants), round_):
                yield cues, design.variants[at].name


def _comparisons(
    design: Design, ordinal: int, random: np.random.Generator
) -> list[tuple[int, tuple[str, str]]]:
    """Return the cue count and the (left, right) models of each side-by-side question.

    Participants take consecutive slices of one repeating sequence, in which each pair appears in
    both orders at each cue count. Each slice is then shuffled, so that the sides show no pattern.
    """
    if not (wanted := design.comparison.trials):
        return []
    pairs = list(combinations(design.compared, 2))
    pairs += [(right, left) for left, right in pairs]
    counts = design.cues
    sequence = [
        (counts[(at + round_) % len(counts)], pair)
        for round_ in range(len(counts))
        for at, pair in enumerate(pairs)
    ]
    start = ordinal * wanted % len(sequence)
    own = list(islice(cycle(sequence), start, start + wanted))
    return [own[at] for at in random.permutation(wanted)]
