"""Analyse the paper's first study: how closely do each model's choices match people's?

A response is one participant's trial. Models are measured on the same responses as people.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter

import numpy as np
import pandas as pd
from scipy import stats

from jobs.evaluation.paper.choice_sets import LEVELS
from jobs.evaluation.paper.selection import f1, select, selection_probabilities
from jobs.studies.analysis import lacking, mean_of
from jobs.studies.design import Analysis
from warehouse.data.arrays import Booleans, Floats, Integers
from warehouse.studies.store import Statistic, StudyFit, Trial

PEOPLE = "people"
_NO_MODELS = "the models never saw these trials: only a study that was made here has their scores"


def analyse_completion(
    choices: pd.DataFrame, trials: Mapping[int, Trial], fits: Sequence[StudyFit], settings: Analysis
) -> Iterator[Statistic]:
    """Yield F1 and selection probabilities for people, then the same for each model."""
    levelled = choices.dropna(subset="level")
    if levelled.empty:
        yield lacking("f1_playlist", "the responses have no levels", model=PEOPLE)
        return
    people = _Responses(levelled)
    yield from people.by_cues("f1_playlist", people.f1(people.chosen, people.right), PEOPLE)
    yield from people.gradient(people.chosen * 1.0, PEOPLE)

    places = pd.DataFrame(
        (str(trial.trial), song.song_key, row, place, trial.item)
        for row, trial in enumerate(trials.values())
        for place, song in enumerate(trial.songs)
    ).rename(columns=dict(enumerate(["trial", "song_key", "row", "place", "item"])))
    if places.empty or (frozen := levelled.merge(places)).empty:
        yield from (lacking(name, _NO_MODELS) for name in ("f1_people", "gradient_correlation"))
        return
    responses = _Responses(frozen)
    for _, own in groupby(fits, attrgetter("model")):
        yield from _of_model(responses, trials, list(own), settings)


class _Responses:
    """The responses as arrays with one element per song of each response."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows.reset_index(drop=True)
        self.chosen = rows["chosen"].to_numpy(bool)
        self.right = (rows["level"] == LEVELS[0]).to_numpy()
        self.response = rows.groupby(["participant", "trial"]).ngroup().to_numpy()
        self.first_rows = np.unique(self.response, return_index=True)[1]
        self.cues = rows["cues"].to_numpy(float)[self.first_rows]
        self.cell = rows.groupby(["level", "cues"], dropna=False).ngroup().to_numpy()

    def f1(self, chosen: Booleans, right: Booleans) -> Floats:
        """Return the F1 score of each response."""
        marks = chosen & right, chosen, right
        return f1(*(np.bincount(self.response, each).astype(float) for each in marks))

    def by_cues(self, statistic: str, values: Floats, model: str) -> Iterator[Statistic]:
        """Yield the mean of `values` overall, then for each cue count."""
        yield mean_of(statistic, values, model=model)
        for cues in np.unique(self.cues[~np.isnan(self.cues)]):
            yield mean_of(statistic, values[self.cues == cues], model=model, cues=int(cues))

    def gradient(self, chances: Floats, model: str) -> Iterator[Statistic]:
        """Yield the mean selection probability of each level, overall and per cue count."""
        for level in LEVELS:
            at = (self.rows["level"] == level).to_numpy()
            songs = np.bincount(self.response, at)
            means = np.bincount(self.response, chances * at) / songs.clip(1)
            for cues in [None, *np.unique(self.cues[~np.isnan(self.cues)]).astype(int).tolist()]:
                if len(values := means[(songs > 0) & ((self.cues == cues) | (cues is None))]):
                    labels = {"model": model, "segment": level, "cues": cues}
                    yield mean_of("selection_probability", values, **labels)

    def correlation(self, chances: Floats, within: Booleans | slice = slice(None)) -> Statistic:
        """Return Pearson's r with people's choices, over the means per level and cue count."""
        sizes = np.bincount(self.cell[within])
        model, people = (
            np.bincount(self.cell[within], values[within])[sizes > 0] / sizes[sizes > 0]
            for values in (chances, self.chosen)
        )
        if len(model) < 3 or min(np.ptp(model), np.ptp(people)) < 1e-9:
            return lacking("gradient_correlation", "one of the gradients is flat", len(model))
        r, p_value = map(float, stats.pearsonr(model, people))
        return Statistic("gradient_correlation", r, len(model), df1=len(model) - 2, p_value=p_value)


def _of_model(
    responses: _Responses, trials: Mapping[int, Trial], fits: Sequence[StudyFit], settings: Analysis
) -> Iterator[Statistic]:
    """Yield one model's statistics. The stated parameters come first in `fits`, so win ties."""
    model, at = fits[0].model, (responses.rows["row"], responses.rows["place"])
    scores = [_library_scores(fit, trials) for fit in fits]
    chances = np.array([selection_probabilities(each)[at] for each in scores])
    thresholds = list(dict.fromkeys([settings.threshold, *settings.thresholds]))
    chosen = [select(each, threshold)[at] for each in scores for threshold in thresholds]
    params = [json.dumps(json.loads(f.params) | {"threshold": t}) for f in fits for t in thresholds]
    folds = pd.factorize(responses.rows["item"], sort=True)[0] % settings.folds

    for name, right in {"f1_playlist": responses.right, "f1_people": responses.chosen}.items():
        values = np.array([responses.f1(each, right) for each in chosen])
        yield from responses.by_cues(name, values[0], model)
        criterion = partial(_mean_within, name)
        yield from _fitted(criterion, values, folds[responses.first_rows], params, model)
    yield from responses.gradient(chances[0], model)
    yield responses.correlation(chances[0])._replace(model=model)
    yield from _fitted(responses.correlation, chances, folds, [fit.params for fit in fits], model)


def _mean_within(statistic: str, values: Floats, within: Booleans) -> Statistic:
    return mean_of(statistic, values[within])


def _fitted(
    criterion: Callable[[Floats, Booleans], Statistic],
    values: Floats,
    folds: Integers,
    params: Sequence[str],
    model: str,
) -> Iterator[Statistic]:
    """Yield the criterion for the best candidate (row of `values`), then its cross-validated value.

    Cross-validation scores each fold with the candidate that is best on the other folds.
    """

    def best(within: Booleans) -> int:
        found = [criterion(row, within).value for row in values]
        return int(np.argmax([-np.inf if value is None else value for value in found]))

    everything = np.ones(len(folds), bool)
    winner = best(everything)
    fitted = criterion(values[winner], everything)
    yield fitted._replace(model=model, segment="fitted", params=params[winner])
    if len(np.unique(folds)) < 2:
        yield lacking(
            fitted.statistic, "it takes two playlists", model=model, segment="cross_validated"
        )
        return
    unseen = np.empty(len(folds))
    for fold in np.unique(folds):
        unseen[folds == fold] = values[best(folds != fold), folds == fold]
    yield criterion(unseen, everything)._replace(model=model, segment="cross_validated")


def _library_scores(fit: StudyFit, trials: Mapping[int, Trial]) -> Floats:
    by_song = {(score.trial, score.song_key): score.score or 0.0 for score in fit.scores}
    return np.array([[by_song[n, song.song_key] for song in t.songs] for n, t in trials.items()])
