import numpy as np
import pytest

from jobs.evaluation.completion import complete, summarise
from jobs.evaluation.splits import split_for_completion
from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.popularity import Popularity
from tests.catalogs import catalog_of, keys_of, random_catalog


def playlists_of(catalog):
    rows = zip(catalog.playlists.keys, catalog.entries, strict=True)
    return {key: set(keys_of(catalog, row.indices)) for key, row in rows}


def cues_by_playlist(split, segment):
    rows = zip(split.playlists.keys, split.segments[segment].cues, strict=True)
    return {key: set(keys_of(split.training, row.indices)) for key, row in rows}


def test_a_test_playlist_leaves_training_and_is_split_into_cues_and_the_rest():
    catalog = random_catalog(seed=0, length=14)
    split = split_for_completion(catalog, sample=8, seed=0)
    everything, training = playlists_of(catalog), playlists_of(split.training)
    test = [songs for key, songs in everything.items() if key not in training]
    assert len(test) == 8
    assert training.items() <= everything.items()
    for cases, count in zip(split.segments.values(), [1, 2, 3, 4, 5, 9], strict=True):
        for songs, cues, withheld in zip(test, *cases, strict=True):
            assert (cues.nnz, withheld.nnz) == (count, 14 - count)
            assert set(keys_of(split.training, [*cues.indices, *withheld.indices])) == songs


def test_cases_outlast_the_catalogues_growth_but_follow_the_seed():
    catalog = random_catalog(seed=0, playlists=200)
    grown = catalog_of(playlists_of(catalog) | {"a new one": ["s1", "s70", "a new song"]})
    first, again, reseeded = (
        cues_by_playlist(split_for_completion(each, 20, seed), "cues=3")
        for each, seed in [(catalog, 0), (grown, 0), (catalog, 1)]
    )
    assert first == again != reseeded


def test_short_playlists_make_no_test():
    assert split_for_completion(random_catalog(seed=0, length=9), 100, 0) is None


def test_songs_that_meet_only_in_a_test_playlist_give_no_evidence_for_each_other():
    catalog = catalog_of({f"p{p}": [f"{p}-{s}" for s in range(10)] for p in range(30)})
    split = split_for_completion(catalog, 100, 0)
    values = complete(NoisyBayes().fit(split.training), split, 20)["all"].values
    assert not values["recall"].any()
    assert values["fallback_share"].all()


def test_r_precision_reads_past_the_cut_off():
    catalog = catalog_of(
        {f"p{p}": [f"s{s}" if s < 30 else f"p{p}s{s}" for s in range(35)] for p in range(50)}
    )
    split = split_for_completion(catalog, 100, 0)
    values = complete(Popularity().fit(split.training), split, 2)["cues=1"].values
    assert values["r_precision"].min() > 0.8 > 0.1 > values["recall"].max()


def test_the_overall_segment_takes_the_playlist_as_its_unit():
    split = split_for_completion(random_catalog(seed=0), 10, 0)
    outcomes = complete(NoisyBayes().fit(split.training), split, 5)
    ndcg = {m.segment: m.estimate for m in summarise(outcomes, 80, 5) if m.metric == "ndcg"}
    overall = ndcg.pop("all")
    assert overall.n == 10
    assert overall.value == pytest.approx(np.mean([each.value for each in ndcg.values()]))


def test_a_test_playlists_near_duplicate_leaves_training_with_it():
    originals = {f"p{p}": [f"{p}-{s}" for s in range(10)] for p in range(30)}
    twins = {f"{key} twin": songs[:8] for key, songs in originals.items()}
    cousins = {f"{key} cousin": songs[:7] for key, songs in originals.items()}
    split = split_for_completion(catalog_of(originals | twins | cousins), 100, 0)
    gone = {*originals, *twins, *cousins} - set(split.training.playlists.keys)
    assert gone == {key + suffix for key in split.playlists.keys for suffix in ("", " twin")}
