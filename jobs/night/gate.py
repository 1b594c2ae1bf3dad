"""Checks that a nightly run must pass before it is published."""

from collections.abc import Mapping, Sequence

import numpy as np

from jobs.evaluation.metrics.estimates import margin_of_mean
from warehouse.data.catalog import Catalog
from warehouse.text import counted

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
    playlists, used = int(np.count_nonzero(catalog.sizes)), np.count_nonzero(catalog.popularity)
    shared = np.count_nonzero(catalog.popularity > 1)
    if not playlists or (playlists >= _FEW_PLAYLISTS and shared >= _FEW_SHARED * used):
        return None
    return (
        f"There is little to learn from: {counted(playlists, 'playlist')}, with {shared:,} of "
        f"{used:,} songs in more than one. Lists lean on artists, years and popularity. More "
        "playlists would improve them."
    )
