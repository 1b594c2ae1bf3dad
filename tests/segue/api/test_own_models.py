from typing import Annotated

import numpy as np
import pytest

import segue
from jobs.models import ALL_MODELS
from segue.models import CellScorer, Grid, ItemKnn, Model


class Together(Model):
    power: Annotated[float, Grid(0.5)] = 1
    tags: list[str] = []  # noqa: RUF012  A list makes the model unhashable.

    def fit(self, catalog):
        return TogetherScorer(catalog, self.power)


class TogetherScorer(CellScorer):
    def __init__(self, catalog, power):
        self.entries, self.power = catalog.entries, power

    def cells(self, queries):
        return ((queries.cues @ self.entries.T).power(self.power) @ self.entries).tocsr()


def test_an_object_is_compared_with_our_models(scratch):
    result = scratch.evaluate(
        models=[Together(power=2), "item_knn", ItemKnn(keep=1), Together],
        hypotheses="Together beats item_knn on ndcg",
    )
    ndcg = result.metrics.where(metric="ndcg", segment="all", average="playlist")
    assert set(ndcg["model"]) == {"Together", "item_knn", "item_knn_2", "Together_2"}
    assert len(set(ndcg["value"])) == 4
    assert result.comparisons.where(kind="hypothesis")["model"] == ["Together"]
    assert "<td" in result._repr_html_()


def test_an_object_can_be_tuned_published_and_asked(scratch):
    tuning = scratch.tune(models={"mine": Together}, vary={"mine.power": np.array([2, 3])})
    [winner] = tuning.winners.where(metric="ndcg")
    scratch.run({"mine": Together}, tuned=True, evaluate=False)
    assert scratch.sql("SELECT params FROM fits ORDER BY id DESC")[0].params == winner.params
    asked = scratch.recommender(Together.model_validate_json(winner.params)).recommend(
        playlist="p1"
    )
    assert scratch.lists("p1", model="mine")["song_key"] == asked["song_key"]


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([object()], "object is no model"),
        ([Model], "Model is no model"),
        ({"nmf": Together()}, "one of Segue's models"),
        ({"two words": Together()}, "only letters"),
        (["item_kn"], "did you mean item_knn"),
    ],
)
def test_what_is_no_model_is_refused(scratch, models, message):
    with pytest.raises(segue.BadInputError, match=message):
        scratch.evaluate("playlists", models)


@pytest.mark.parametrize("model", [*ALL_MODELS, Together(power=2)], ids=str)
def test_a_sound_model_keeps_the_contract(model):
    assert segue.testing.check_model(model) is None


def unseeded(self, queries):
    cells = TogetherScorer.cells(self, queries)
    cells.data *= np.random.default_rng().random(cells.nnz)
    return cells


def by_batch(self, queries):
    return TogetherScorer.cells(self, queries) * len(queries)


def overwriting(self, queries):
    self.entries.data *= 2
    return TogetherScorer.cells(self, queries)


def with_cues(self, queries, n):
    return TogetherScorer.top(self, queries, n)._replace(songs=np.zeros((len(queries), n), int))


@pytest.mark.parametrize(
    ("method", "fault", "message"),
    [
        ("cells", unseeded, "fixed seed"),
        ("cells", by_batch, "alone as in a batch"),
        ("cells", overwriting, "changes neither"),
        ("cells", lambda self, queries: queries.cues.toarray(), "CSR format"),
        ("top", with_cues, "no cue and no song twice"),
        ("score", lambda self, queries, songs: songs * 1.0, "same scores"),
        ("explain", lambda *_: [segue.models.Parts("cue", [0], np.zeros(1))], "add up"),
    ],
)
def test_each_broken_rule_is_named(method, fault, message):
    class Faulty(Model):
        def fit(self, catalog):
            return type("FaultyScorer", (TogetherScorer,), {method: fault})(catalog, 1)

    with pytest.raises(segue.BrokenModelError, match=message):
        segue.testing.check_model(Faulty)


def test_a_fit_that_returns_no_scorer_is_told_so(scratch):
    class Forgetful(Model):
        def fit(self, catalog):
            pass

    with pytest.raises(segue.BrokenModelError, match="must return a Scorer"):
        scratch.recommend("s1", model=Forgetful)


def test_rounding_that_depends_on_the_batch_breaks_no_rule():
    class Rounded(TogetherScorer):
        def cells(self, queries):
            cells = super().cells(queries)
            cells.data += 1e-13 * (cells.indices % (len(queries) + 1))
            return cells

    class Dense(Model):
        def fit(self, catalog):
            return Rounded(catalog, 1)

    assert segue.testing.check_model(Dense) is None
