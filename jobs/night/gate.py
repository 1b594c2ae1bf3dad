"""Checks that a nightly run must pass before it is published."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from jobs.evaluation.datasets import Dataset
from jobs.evaluation.metrics.estimates import margin_of_mean
from jobs.night.stages import ModelResult, Night
from warehouse.data import WEEK
from warehouse.data.catalog import Catalog
from warehouse.results.baseline import published_scores
from warehouse.results.served import served_model
from warehouse.text import counted

log = logging.getLogger(__name__)

_OLDEST_CUT = 4 * WEEK  # Further back, too few weeks of plays are kept apart to repeat a test.
_HANDFUL = 10  # Losing this many or fewer is normal, however small the catalogue is.
_FEW_PLAYLISTS, _FEW_SHARED = 50, 0.05


def shrinkage(before: Mapping[str, int], now: Mapping[str, int], limit: float) -> str | None:
    """Return a reason to reject the night if any catalogue count fell by more than `limit`.

    `limit` is a fraction of the earlier count.
    """
    losses = [
        f"from {count:,} to {now[what]:,} {what}"
        for what, count in before.items()
        if count - now[what] > max(limit * count, _HANDFUL)
    ]
    return f"The catalogue shrank {', '.join(losses)}." if losses else None


def paired_scores(
    night: Night, data: Dataset, results: Sequence[ModelResult]
) -> tuple[str, list[tuple[float, float]]]:
    """Return the model to check, and its NDCG before and now for each unit of the same test.

    That is the model to be served. If it has no last night, the one that was served shows whether
    the data is sound. If the cut in time has moved on, it takes the last night's test again.
    """
    database, unit, protocol, k = (
        night.run.database,
        data.unit,
        data.usual_protocol,
        data.main_key.k,
    )
    tonight = {result.name: found for result in results if (found := result.findings.get(unit))}
    for model in (getattr(night.settings.run, unit.model_setting), served_model(database, unit)):
        if model not in tonight or not (last := published_scores(database, model, unit, k)).by_key:
            continue
        findings = tonight[model]
        if last.cut != protocol.cut:
            is_near = last.cut and protocol.cut and abs(last.cut - protocol.cut) <= _OLDEST_CUT
            again = protocol.model_copy(update={"cut": last.cut})
            if not (is_near and k and (test := next(data.splits(again), None))):
                log.info("The %ss' test has changed, so it is not compared with the last.", unit)
                break
            findings = test.judge(data.model(model), k).findings
        now = data.scores_by_key(findings)
        return model, [(old, now[key]) for key, old in last.by_key.items() if key in now]
    return "", []


def accuracy_drop(
    model: str, pairs: Sequence[tuple[float, float]], limit: float, unit: str = "playlist"
) -> str | None:
    """Return a reason to reject the night if NDCG fell significantly, and by at least `limit`.

    `limit` is a fraction of the earlier mean. Each pair is one unit's NDCG before and now.
    """
    if len(pairs) < 2:
        return None
    before, now = np.transpose(pairs)
    loss = before - now
    if loss.mean() < limit * before.mean() or loss.mean() <= margin_of_mean(loss):
        return None
    return (
        f"The NDCG of {model} fell from {before.mean():.4f} to {now.mean():.4f} "
        f"on the same {len(pairs):,} test {unit}s."
    )


def thinness(catalog: Catalog) -> str | None:
    """Return a notice if there are too few playlists to learn much from. It rejects nothing."""
    playlists, used = int(np.count_nonzero(catalog.sizes)), np.count_nonzero(catalog.support)
    shared = np.count_nonzero(catalog.support > 1)
    if not playlists or (playlists >= _FEW_PLAYLISTS and shared >= _FEW_SHARED * used):
        return None
    return (
        f"There is little to learn from: {counted(playlists, 'playlist')}, with {shared:,} of "
        f"{used:,} songs in more than one. Lists lean on artists, years and popularity. "
        f"{'A larger run.sample' if catalog.is_sample else 'More playlists'} would improve them."
    )
