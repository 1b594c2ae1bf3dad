"""Simulated participants for piloting a study. All the probabilities here are invented."""

from typing import Any

import numpy as np
from sqlalchemy import Row

from jobs.studies.site import participation
from jobs.studies.site.pages import Item, LiveStudy, Page
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.studies import participants as store
from warehouse.studies.participants import Participant
from warehouse.wording import option

_KNOWS_A_GENRE, _RIGHT_IF_KNOWN, _ATTENTIVE = 0.4, 0.9, 0.97
# Each pair is the probability of a tick with one cue, and what each further cue adds to it.
_TICKS = {"in_playlist": (0.5, 0.05), "in_genre": (0.35, -0.03), "out_of_genre": (0.1, -0.01)}
_INDIFFERENCE = 0.3  # Two lists within this many standard deviations get "no preference".
_TYPICAL_SECONDS = 25


def simulate(
    database: SqlDatabase,
    name: str,
    count: int,
    *,
    seed: int = 0,
    prefer: str | None = None,
    effect: float = 0.5,
) -> None:
    """Add `count` simulated participants to a study.

    They rate all songs alike on average, except that `prefer`'s songs get `effect` points more.
    """
    study = LiveStudy.load(database, name)
    if prefer and (study.design.task != "rating" or prefer not in study.design.compared):
        choices = ", ".join(study.design.compared) if study.design.task == "rating" else "none here"
        raise BadInputError(
            f"{option('prefer')} names one of the models or variants of a rating study: {choices}."
        )
    for _ in range(count):
        with database.write() as connection:
            store.take_turn(connection, study.record.id)
            number = store.count_participants(connection, study.record.id, simulated=True) + 1
            while store.find_participant(connection, study.record.id, _key(number), simulated=True):
                number += 1
            robot = _Robot(study, np.random.default_rng([seed, number]), prefer, effect)
            participation.enrol(connection, study, _key(number), simulated=True)
            while True:
                who = store.find_participant(
                    connection, study.record.id, _key(number), simulated=True
                )
                assert who
                if not (step := participation.open_step(store.read_steps(connection, who.id))):
                    break
                reply = robot.reply(who, step, study.page(who, step))
                seconds = robot.random.lognormal(np.log(_TYPICAL_SECONDS), 0.5)
                participation.record(connection, study, who, step, reply, seconds, len(reply))


def _key(number: int) -> str:
    return f"simulated-{number}"


class _Robot:
    def __init__(
        self, study: LiveStudy, random: np.random.Generator, prefer: str | None, effect: float
    ) -> None:
        self.study, self.random, self.prefer, self.effect = study, random, prefer, effect
        self.generosity = random.normal(0, 0.5)

    def reply(self, person: Participant, step: Row[Any], page: Page) -> dict[int, str]:
        """Answer a page. Items are taken in key order, so their order on the page has no effect."""
        items = sorted(enumerate(page.items), key=lambda placed: placed[1].key)
        if page.layout == "completion":
            return {at: "0" for at, item in items if self._ticks(item, len(page.cues))}
        if page.layout == "rating":
            return {at: self._rating(person, step, item) for at, item in items}
        if page.layout == "comparison":
            return {0: self._preference(step)}
        knows = self.random.random() < _KNOWS_A_GENRE
        sure = _ATTENTIVE if step.kind == "check" else _RIGHT_IF_KNOWN * knows
        return {at: self._answer(item, sure) for at, item in items}

    def _ticks(self, item: Item, cues: int) -> bool:
        assert item.song
        first, further = _TICKS[item.song.level]
        return self.random.random() < first + further * (cues - 1)

    def _rating(self, person: Participant, step: Row[Any], item: Item) -> str:
        models = [model for model, _ in self.study.listed_by(person, step, item.key)]
        highest = len(item.options) - 1
        mean = highest / 2 + self.generosity + self.effect * (self.prefer in models)
        return str(int(np.clip(round(self.random.normal(mean, highest / 5)), 0, highest)))

    def _preference(self, step: Row[Any]) -> str:
        """Return the chosen option: "0" for the left list, "1" for the right, "2" for neither."""
        lead = self.effect * ((self.prefer == step.model) - (self.prefer == step.other_model))
        felt = self.random.normal(lead)
        return "2" if abs(felt) < _INDIFFERENCE else "0" if felt > 0 else "1"

    def _answer(self, item: Item, sure: float) -> str:
        if item.answer and self.random.random() < sure:
            return str(item.options.index(item.answer))
        return str(self.random.integers(len(item.options))) if item.options else "simulated"
