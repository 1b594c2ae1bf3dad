"""RP³β (Paudel et al. 2016): a random walk from a cue through a playlist to a song.

similarity(s, y) = Σ over the playlists h that hold both of (pop(s) · |h|)^−alpha / pop(y)^beta
score(y)         = the mean of the cues' similarities to y
"""

from typing import Annotated

from pydantic import Field

from jobs.models.base import Grid, Model, Scorer
from jobs.models.parts.products import top_products, with_values
from jobs.models.parts.similar_songs import SimilarSongsScorer, similarity_matrix
from warehouse.data.arrays import Floats, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog


class Rp3Beta(Model):
    alpha: Annotated[float, Grid(0.3, 1)] = Field(
        default=0.6, ge=0, le=10, description="The power of each step's probability"
    )
    beta: Annotated[float, Grid(0, 0.4)] = Field(
        default=0.2, ge=0, le=10, description="How much popular songs are held back"
    )
    keep: Annotated[int, Grid(500)] = Field(
        default=100, ge=1, description="How many similar songs are kept for each cue"
    )

    def fit(self, catalog: Catalog) -> Scorer:
        postings, entries, pop = catalog.postings, catalog.entries, catalog.support * 1.0
        choices = pop[row_of_each_cell(postings)] * catalog.sizes[postings.indices]
        there = with_values(postings, choices**-self.alpha)
        back = with_values(entries, pop[entries.indices] ** -self.beta)

        def nearest(rows: slice, themselves: Matrix) -> tuple[Integers, Floats]:
            return top_products(there[rows], back, self.keep, themselves)

        return SimilarSongsScorer(similarity_matrix(len(catalog.songs), nearest))
