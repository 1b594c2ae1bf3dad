"""What a night's shortcuts cost `blend` in accuracy: python -m benchmarks.shortcuts PLAYLISTS.

Each is compared with a whole fit on the same test playlists, paired by playlist.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.contestants import paired_ratio
from benchmarks.data import scratch_database
from benchmarks.timing import print_table
from jobs.evaluation.splits.playlists import CompletionSplit, split_for_completion
from jobs.evaluation.splits.protocols import draw, places
from jobs.models.base import Scorer
from jobs.models.blend.base import for_single_songs
from jobs.models.blend.model import Blend
from warehouse.data.arrays import Floats
from warehouse.data.catalog import Catalog
from warehouse.data.snapshot import take_snapshot

_TEST_PLAYLISTS, _K = 2000, 20
_SEGMENTS = {"cues=1": "1 song", "cues=3": "3 songs", "cues=70%": "70%"}
_WHOLE = "A whole fit"


def main(playlists: Path, splits: int = 1) -> None:
    with scratch_database(playlists) as database:
        catalog = take_snapshot(database)
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seed in range(splits):
        split = split_for_completion(catalog, _TEST_PLAYLISTS, seed)
        for name, scorer in _scorers(split.training):
            for segment in _SEGMENTS:
                found[name][segment] += _ndcg(split, scorer, segment).tolist()
    whole = found.pop(_WHOLE)
    rows = [[f"{_WHOLE}, NDCG@{_K}", *(f"{np.mean(each):.4f}" for each in whole.values())]]
    for name, own in found.items():
        rows.append([name, *(paired_ratio(np.array(own[s]), np.array(whole[s]), 3) for s in whole)])
    print_table([playlists.name, *_SEGMENTS.values()], rows)


def _scorers(training: Catalog) -> Iterator[tuple[str, Scorer]]:
    yield _WHOLE, (whole := Blend().fit(training))
    tested = Blend().fit(split_for_completion(training, _TEST_PLAYLISTS, "night").training)
    yield "The weights of the night's test", Blend().fit_with_weights(training, tested.learned)
    yield "The shortlist of similar songs", for_single_songs(whole)
    for share in (2, 4, 8):
        yield f"A sample of 1 in {share}", Blend().fit(_sample(training, 1 / share))


def _sample(catalog: Catalog, share: float) -> Catalog:
    """Return what a snapshot with this share of the playlists would hold."""
    kept = np.flatnonzero(places(draw("sample", catalog.playlists.keys)) < share)
    entries = catalog.entries[kept]
    unsampled = catalog.popularity - np.bincount(entries.indices, minlength=len(catalog.songs))
    return replace(
        catalog,
        units=catalog.units.take(kept),
        songs=replace(catalog.songs, unsampled=unsampled),
        entries=entries,
        libraries=catalog.libraries[kept],
        order=catalog.order[kept],
        timeline=None,
    )


def _ndcg(split: CompletionSplit, scorer: Scorer, segment: str) -> Floats:
    return split.list_tests()[segment].measure(scorer, split.training, _K).values["ndcg", "all"]


if __name__ == "__main__":
    typer.run(main)
