"""Pretest questions, which check knowledge of a genre by asking who recorded its top songs."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from jobs.evaluation.paper.choice_sets import ChoiceSetSampler
from jobs.studies.design import Design, PretestQuestion
from jobs.studies.making.contributors import Contributors
from warehouse.errors import BadInputError
from warehouse.lookup import SongName
from warehouse.songs.folding import fold_artist
from warehouse.songs.names import normalise, real_name

_OPTIONS = 4
_ARTISTS_TO_CHOOSE_FROM = 30


def pretest_questions(
    design: Design, sampler: ChoiceSetSampler, genres: Sequence[int], names: Sequence[SongName]
) -> list[PretestQuestion]:
    """Return the researcher's questions for each genre, or generate them if there are none."""
    labels = {sampler.catalog.genre_names[genre].casefold(): genre for genre in genres}
    if strays := {q.genre for q in design.pretest.questions if q.genre.casefold() not in labels}:
        raise BadInputError(
            f"The pretest asks about {min(strays)!r}, but the pool's genres are "
            f"{', '.join(labels)}. Set pool.genres."
        )
    questions, asked = list[PretestQuestion](), set[str]()
    contributors = Contributors(sampler.catalog, names)
    for label, genre in labels.items():
        name = sampler.catalog.genre_names[genre]
        own = [q for q in design.pretest.questions if q.genre.casefold() == label]
        made = _made(design, sampler, genre, names, asked, contributors)
        questions += [q.model_copy(update={"genre": name}) for q in own] or islice(
            made, design.pretest.per_genre
        )
    return questions


def _made(
    design: Design,
    sampler: ChoiceSetSampler,
    genre: int,
    names: Sequence[SongName],
    asked: set[str],
    contributors: Contributors,
) -> Iterator[PretestQuestion]:
    """Yield questions on the genre's most popular songs, at most one per artist and title.

    Popularity is divided by the square of a song's genre count, to favour songs of one genre.
    """
    catalog, count = sampler.catalog, design.pretest.per_genre
    label, random = catalog.genre_names[genre], np.random.default_rng([design.seed, genre])
    songs = np.flatnonzero(sampler.usable & sampler.songs_of(genre))
    typical = catalog.popularity[songs] / catalog.genres.sum(axis=0)[songs] ** 2
    hits: dict[str, tuple[int, str, str]] = {}  # The key is the artist's folded name.
    for song in songs[np.argsort(-typical, kind="stable")].tolist():
        artist, title = real_name(names[song].artist), real_name(names[song].title)
        if artist and title and fold_artist(artist) not in hits and normalise(title) not in asked:
            hits[fold_artist(artist)] = song, artist, title
            asked.add(normalise(title))
        if len(hits) == max(count, _ARTISTS_TO_CHOOSE_FROM):
            break
    if len(hits) < 2:
        raise BadInputError(
            f"A pretest needs songs by two named artists of {label!r}. In the study file, write "
            "your own pretest.questions, or set pretest.per_genre = 0."
        )
    for song, artist, title in hits.values():
        others = [other for _, other, _ in hits.values() if other != artist]
        wrong = contributors.unconnected(others, song)
        options = [artist, *random.permutation(wrong)[: _OPTIONS - 1].tolist()]
        if len(options) > 1:
            text = design.pretest.wording.replace("{title}", title[:200])
            yield PretestQuestion(genre=label, text=text, options=sorted(options), answer=artist)
