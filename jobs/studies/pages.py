"""What a page asks. Only an item's words and its place on the page ever reach the browser."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sqlalchemy import Row

from jobs.studies.design import Design, Question
from jobs.studies.study_file import frozen_design
from warehouse.database import Database
from warehouse.participants import Participant
from warehouse.studies import Study, Trial, TrialSong, find_study, read_fits, read_trials

MAX_TYPED_LENGTH = 2000
Reply = Mapping[int, str]  # By the item's place: an option's place, or the typed text.


class Item(NamedTuple):
    key: str
    text: str
    options: Sequence[str] = ()  # Without any, the answer is typed.
    required: bool = True
    answer: str | None = None
    song: TrialSong | None = None

    def accepts(self, value: str) -> bool:
        if not value.strip():
            return not self.required
        if self.options:
            return value in map(str, range(len(self.options)))
        return len(value) <= MAX_TYPED_LENGTH and "\0" not in value

    def meaning(self, value: str) -> str | None:
        return None if not value.strip() else self.options[int(value)] if self.options else value


class Page(NamedTuple):
    layout: Literal["questions", "completion", "rating"]
    heading: str
    text: str
    items: Sequence[Item]
    cues: Sequence[TrialSong] = ()

    def faults(self, reply: Reply) -> list[int]:
        return [at for at, item in enumerate(self.items) if not item.accepts(reply.get(at, ""))]


@dataclass(frozen=True)
class LiveStudy:
    """All that was frozen, in memory."""

    record: Study
    design: Design
    trials: dict[int, Trial]
    listings: Mapping[tuple[int, str], list[tuple[str, int]]]  # Trial and song: model and rank.

    @classmethod
    def load(cls, database: Database, name: str) -> Self:
        record = find_study(database, name)
        design, listings = frozen_design(record), defaultdict(list)
        with database.read() as connection:
            for fit in read_fits(connection, record.id) if record.task == "rating" else ():
                for trial, song_key, rank, _ in fit.scores:
                    listings[trial, song_key].append((fit.model, rank or 0))
            return cls(record, design, read_trials(connection, record.id), dict(listings))

    def listed_by(self, person: Participant, trial: int, song_key: str) -> list[tuple[str, int]]:
        """Between subjects, only the participant's own model counts."""
        listings = self.listings.get((trial, song_key), [])
        return [(model, rank) for model, rank in listings if person.condition in (None, model)]

    def page(self, person: Participant, step: Row[Any]) -> Page:
        design, texts = self.design, self.design.texts
        if step.kind == "pretest":
            own = [q for q in design.pretest.questions if q.genre == step.subject]
            items = [_item(question, texts.dont_know) for question in own]
            return Page("questions", f"Quiz: {step.subject}", texts.pretest, items)
        if step.kind == "check":
            check = design.attention_checks[int(step.subject) - 1]
            return Page("questions", texts.title, "", [_item(check)])
        if step.kind == "survey":
            asked = [question for question in design.survey if question.when == step.subject]
            items = [Item(q.key, q.text, q.options, q.required) for q in asked]
            return Page("questions", texts.survey, "", items)
        return self._trial_page(person, self.trials[int(step.subject)])

    def _trial_page(self, person: Participant, trial: Trial) -> Page:
        design, text = self.design, self.design.instructions
        if design.task == "rating":
            songs = [s for s in trial.songs if self.listed_by(person, trial.trial, s.song_key)]
            options = [str(point + 1) for point in range(design.rating.points)]
        else:
            songs, options, bonus = trial.songs, ["chosen"], design.bonus
            promise = bonus.wording.replace("{amount}", f"{bonus.currency}{bonus.amount:.2f}")
            text += f" {promise}".replace("{per_correct}", str(bonus.per_correct)) * bool(
                bonus.amount
            )
        # The pseudonym is never sent, so not even the published seed gives the order away.
        random = np.random.default_rng([*person.pseudonym.encode(), trial.trial])
        items = [
            Item(song.song_key, song.title or song.song_key, options, len(options) > 1, song=song)
            for song in (songs[at] for at in random.permutation(len(songs)))
        ]
        return Page(design.task, design.texts.title, text, items, trial.cues)


def _item(question: Question, *more: str) -> Item:
    return Item(question.text, question.text, [*question.options, *more], answer=question.answer)
