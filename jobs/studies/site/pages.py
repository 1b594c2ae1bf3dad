"""The contents of a study's pages. Only an item's wording and position reach the browser."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sqlalchemy import Connection, Row

from jobs.studies.design import Design, Question
from jobs.studies.site import itinerary
from jobs.studies.study_file import frozen_design
from warehouse.db.database import SqlDatabase
from warehouse.studies.participants import Participant
from warehouse.studies.store import Study, Trial, TrialSong, find_study, read_fits, read_trials

MAX_TYPED_LENGTH = 2000
Reply = Mapping[int, str]  # Maps an item's index to the chosen option's index or typed text.


class Item(NamedTuple):
    """One question or song on a page."""

    key: str
    text: str
    options: Sequence[str] = ()  # Empty means a free-text answer.
    required: bool = True
    answer: str | None = None
    song: TrialSong | None = None
    explanation: str | None = None

    def accepts(self, value: str) -> bool:
        if not value.strip():
            return not self.required
        if self.options:
            return value in map(str, range(len(self.options)))
        return len(value) <= MAX_TYPED_LENGTH and "\0" not in value

    def meaning(self, value: str) -> str | None:
        """Return the chosen option's label or the typed text, or None for a blank answer."""
        return None if not value.strip() else self.options[int(value)] if self.options else value


class Page(NamedTuple):
    layout: Literal["questions", "completion", "rating", "comparison"]
    heading: str
    text: str
    items: Sequence[Item]
    cues: Sequence[TrialSong] = ()
    lists: Mapping[str, Sequence[Item]] = {}  # A comparison's two lists, keyed by label.

    def faults(self, reply: Reply) -> list[int]:
        """Return the indices of the items whose answers are missing or invalid."""
        return [at for at, item in enumerate(self.items) if not item.accepts(reply.get(at, ""))]


@dataclass(frozen=True)
class LiveStudy:
    """A frozen study, loaded into memory."""

    record: Study
    design: Design
    trials: dict[int, Trial]
    # Maps (trial, song) to the (model, rank) of each list that contains the song.
    listings: Mapping[tuple[int, str], list[tuple[str, int]]]
    explanations: Mapping[tuple[int, str, str], str | None]  # The key is (trial, song, model).

    @classmethod
    def load(cls, database: SqlDatabase, name: str) -> Self:
        record = find_study(database, name)
        with database.read() as connection:
            return cls.read(connection, record)

    @classmethod
    def read(cls, connection: Connection, record: Study) -> Self:
        design, listings, explanations = frozen_design(record), defaultdict(list), {}
        for fit in read_fits(connection, record.id) if record.task == "rating" else ():
            for trial, song_key, rank, _, explanation in fit.scores:
                listings[trial, song_key].append((fit.model, rank or 0))
                explanations[trial, song_key, fit.model] = explanation
        trials = read_trials(connection, record.id)
        return cls(record, design, trials, dict(listings), explanations)

    @cached_property
    def most_pages(self) -> int:
        """The number of pages for a participant who passes the pretest in every genre."""
        genres = {trial.genre for trial in self.trials.values()}
        main_part = itinerary.main_part(self.design, self.trials.values(), genres, ordinal=0)
        return len(itinerary.opening(self.design)) + len(main_part)

    def listed_by(
        self, person: Participant, step: Row[Any], song_key: str
    ) -> list[tuple[str, int]]:
        """Return the (model, rank) pairs that a rating of this song counts for.

        If the page or the participant is assigned a model, only that model counts.
        """
        listings, shown = (
            self.listings.get((int(step.subject), song_key), []),
            step.model or person.condition,
        )
        return [(model, rank) for model, rank in listings if shown in (None, model)]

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
        if step.kind == "comparison":
            return self._comparison_page(step, self.trials[int(step.subject)])
        return self._trial_page(person, step, self.trials[int(step.subject)])

    def _comparison_page(self, step: Row[Any], trial: Trial) -> Page:
        words = self.design.comparison
        lists = {
            label: [
                self._song_item(trial, song, model, ())
                for _, song in sorted(
                    (rank, song)
                    for song in trial.songs
                    for listed_by, rank in self.listings[trial.trial, song.song_key]
                    if listed_by == model
                )
            ]
            for label, model in [(words.left, step.model), (words.right, step.other_model)]
        }
        question = Item("preferred", words.question, [*lists, words.neither])
        title = self.design.texts.title
        return Page("comparison", title, words.instructions, [question], trial.cues, lists)

    def _trial_page(self, person: Participant, step: Row[Any], trial: Trial) -> Page:
        design, text = self.design, self.design.instructions
        if design.task == "rating":
            songs = [s for s in trial.songs if self.listed_by(person, step, s.song_key)]
            options = [str(point + 1) for point in range(design.rating.points)]
        else:
            songs, options = trial.songs, ["chosen"]
            text = f"{text} {design.bonus.promise()}".strip()
        # Seed with the pseudonym, which is never sent, so the public seed cannot reveal the order.
        random = np.random.default_rng([*person.pseudonym.encode(), trial.trial])
        shuffled = (songs[at] for at in random.permutation(len(songs)))
        items = [self._song_item(trial, song, step.model, options) for song in shuffled]
        return Page(design.task, design.texts.title, text, items, trial.cues)

    def _song_item(self, trial: Trial, song: TrialSong, model: str, options: Sequence[str]) -> Item:
        key, explanation = song.song_key, self.explanations.get((trial.trial, song.song_key, model))
        required = len(options) > 1
        return Item(key, song.title or key, options, required, song=song, explanation=explanation)


def _item(question: Question, *more: str) -> Item:
    return Item(question.text, question.text, [*question.options, *more], answer=question.answer)
