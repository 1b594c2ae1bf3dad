"""What a listener will want again this week: score(y) = Σ exp(−age / 18) over y's plays."""

from jobs.models.parts.products import only_cells
from jobs.models.shelves.base import Kind, Offer, ShelfBatch

_DAYS = 18
_LEAST_SCORE = 0.1  # A single play falls below this after six weeks.
_OFTEN = 3


class OnRepeat(Kind):
    title, repeats = "On repeat", True

    def offer(self, batch: ShelfBatch) -> Offer:
        scores = batch.history.total(_DAYS)
        is_recent, is_often = scores.data >= _LEAST_SCORE, scores.data >= _OFTEN
        return Offer(
            {
                "You keep coming back to it": only_cells(scores, is_often),
                "You played it lately": only_cells(scores, is_recent & ~is_often),
            }
        )
