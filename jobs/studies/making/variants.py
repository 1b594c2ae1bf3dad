"""Present a model's list in other ways: more diverse, or with an explanation for each song."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jobs.models.base import Lists, Queries, Scorer
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from jobs.studies.design import Explanations, Variant
from warehouse.data.arrays import NONE, Floats, Integers
from warehouse.data.catalog import Catalog
from warehouse.errors import BadInputError
from warehouse.lookup import SongName

_CANDIDATES_PER_PLACE = 5

# The signals of `blend` for which a study has words.
_TOLD_AS: dict[str, str] = {
    "follows": "cue",
    "precedes": "cue",
    "similar_playlists": "playlist",
    "related_artist": "playlist",
}


def variant_lists(
    variant: Variant, scorer: Scorer, catalog: Catalog, queries: Queries, top: int, rules: Rules
) -> Lists:
    """Rank songs for each query, applying the variant's per-artist limit and diversity."""
    rules = replace(rules, per_artist=variant.per_artist)
    if not variant.diversity:
        return rank(scorer, queries, top, rules)
    candidates = rank(scorer, queries, _CANDIDATES_PER_PLACE * top, rules)
    order = np.tile(np.arange(top), (len(queries), 1))  # A short list keeps its empty places.
    for row, songs in enumerate(candidates.songs):
        chosen = diverse_order(_similarities(catalog, songs[songs != NONE]), variant.diversity, top)
        order[row, : len(chosen)] = chosen
    return Lists._make(np.take_along_axis(array, order, axis=1) for array in candidates)


def diverse_order(similarities: Floats, diversity: float, top: int) -> list[int]:
    """Choose from candidates, which are given best first, by maximal marginal relevance.

    Each next song has the highest (1 − diversity) · relevance − diversity · its similarity to the
    closest song chosen so far. Relevance falls evenly from 1 with the rank, because models' scores
    have no common scale.

    >>> first_two_alike = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1.0]])
    >>> diverse_order(first_two_alike, 0.1, top=2), diverse_order(first_two_alike, 0.5, top=2)
    ([0, 1], [0, 2])
    """
    count = len(similarities)
    relevance, closest, chosen = 1 - np.arange(count) / count, np.zeros(count), list[int]()
    for _ in range(min(top, count)):
        merit = (1 - diversity) * relevance - diversity * closest
        merit[chosen] = -np.inf
        chosen.append(int(merit.argmax()))
        closest = np.maximum(closest, similarities[chosen[-1]])
    return chosen


def explanation(
    wording: Explanations,
    scorer: Scorer,
    catalog: Catalog,
    names: Sequence[SongName],
    query: Queries,
    song: int,
) -> str:
    """Name the cue that adds most to the song's score, or else what links the cues to it.

    No playlist is named, since its name may be private.
    """
    parts = scorer.explain(query, song)
    if not parts:
        raise BadInputError(
            "A variant with explanations needs a model that gives reasons, such as noisy_bayes, "
            "bayes or item_knn."
        )
    parts = [part._replace(kind=_TOLD_AS.get(part.kind, part.kind)) for part in parts]
    told = [p for p in parts if p.kind in ("cue", "genre", "playlist") and p.amounts.sum() > 0]
    if not told:
        return wording.popularity
    kind, which, amounts = max(told, key=lambda part: (part.kind == "cue", part.amounts.sum()))
    strongest = int(which[amounts.argmax()])
    if kind == "cue":
        return _filled(wording.cue, names[strongest].title or names[strongest].song_key)
    if kind == "genre":
        return _filled(wording.genre, catalog.genre_names[strongest])
    return wording.playlist


def _filled(sentence: str, name: str) -> str:
    """Insert the name, in Unicode isolates so that right-to-left text cannot reorder the rest."""
    return sentence.replace("{name}", f"\u2068{name}\u2069")


def _similarities(catalog: Catalog, songs: Integers) -> Floats:
    """Return the songs' cosine similarities over playlists, with 1 for songs by one artist."""
    postings, artists = catalog.postings[songs], catalog.songs.artist_ids[songs]
    norms = np.sqrt(catalog.popularity[songs].clip(1))
    cosines = (postings @ postings.T).toarray() / np.outer(norms, norms)
    return np.where((artists[:, np.newaxis] == artists) & (artists != NONE), 1, cosines)
