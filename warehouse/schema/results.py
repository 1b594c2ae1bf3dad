"""Tables for the output of jobs: runs, fits, recommendation lists, metrics and timings."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    false,
    true,
)

from warehouse.schema.base import Moment, belongs_to, entity, metadata, one_of

runs = entity(
    "runs",
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("finished_at", Moment),
    Column("error", Text),
    Column("version", Text, nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("settings", Text, nullable=False),
    Column("playlists", Integer),
    Column("songs", Integer),
    Column("entries", BigInteger),
    Column("fingerprint", Text),
    Column("process", Text),
    Column("default_model", Text),
    Column("top", Integer),
    Column("rolled_back_at", Moment),
    Column("listeners", Integer),
    Column("ratings", BigInteger),
    Column("listener_model", Text),
    Column("plays", BigInteger),
    # The views apply these two settings of a night, `rules.avoid` and `rules.other_releases`.
    Column("avoid", Text),
    Column("other_versions", Boolean, nullable=False, server_default=false()),
    # These are the settings of the shelf `discover`. Its size is 0 if it is off, or NULL for `top`.
    Column("discover_title", Text),
    Column("discover_size", Integer),
    Column("playable", Boolean, nullable=False, server_default=false()),  # `rules.playable`.
    one_of("kind", "nightly", "evaluation", "tuning"),
    one_of("status", "running", "published", "completed", "failed", "rejected"),
)

# A fit is one model with one set of parameters in one run.
fits = entity(
    "fits",
    belongs_to("run_id", "runs", index=True),
    Column("model", Text, nullable=False),
    Column("params", Text, nullable=False),
    # This is true from when the lists are complete and checked until they are due to be pruned.
    Column("has_lists", Boolean, nullable=False, server_default=false()),
    Column("error", Text),
    Column("for_playlists", Boolean, nullable=False, server_default=true()),
    Column("for_listeners", Boolean, nullable=False, server_default=false()),
    # If the run tried several settings of the model, this names one, as in "item_knn keep=50".
    Column("label", Text),
)


def _lists(name: str, unit_id: str, *more: Column[Any]) -> Table:
    """Define a table of recommendation lists.

    It has a row per list rather than per song, and no foreign keys. Either alternative would make
    writing ten times slower.
    """
    return Table(
        name,
        metadata,
        Column("fit_id", Integer, primary_key=True, autoincrement=False),
        Column(unit_id, Integer, primary_key=True, autoincrement=False),
        Column("song_ids", ARRAY(Integer).with_variant(Text, "sqlite"), nullable=False),
        Column("scores", ARRAY(REAL).with_variant(Text, "sqlite"), nullable=False),
        # Each song has one letter: m for model, f for fallback.
        Column("origins", Text, nullable=False),
        *more,
    )


def _spare_songs() -> Iterator[Column[Any]]:
    """These follow a list, to replace the songs that leave it. An older night has none."""
    yield Column("spare_song_ids", ARRAY(Integer).with_variant(Text, "sqlite"))
    yield Column("spare_scores", ARRAY(REAL).with_variant(Text, "sqlite"))
    yield Column("spare_origins", Text)


lists = _lists("lists", "playlist_id", *_spare_songs())
listener_lists = _lists("listener_lists", "listener_id", *_spare_songs())


def _of_units(name: str, *columns: Column[Any]) -> Table:
    """Define a table that a fit has rows in for both playlists and listeners."""
    return Table(
        name,
        metadata,
        Column("fit_id", Integer, primary_key=True, autoincrement=False),
        Column("unit_id", Integer, primary_key=True, autoincrement=False),
        Column("unit", Text, primary_key=True),
        *columns,
    )


def _integers(name: str) -> Column[Any]:
    return Column(name, ARRAY(Integer).with_variant(Text, "sqlite"), nullable=False)


# The shelves belong to the fit of the served model. `discover` has no rows, as it shows the list.
shelf_lists = _of_units(
    "shelf_lists",
    Column("shelf", Text, primary_key=True),
    Column("shelf_rank", Integer, nullable=False),
    Column("title", Text, nullable=False),
    Column("size", Integer, nullable=False),  # The songs after so many are spare.
    Column("repeats", Boolean, nullable=False),  # Whether it may hold songs that the unit knows.
    _integers("song_ids"),
    Column("reasons", Text, nullable=False),  # A JSON array of phrases.
    Column("picks", Text, nullable=False),  # For each song, the digit of its phrase.
)

# The songs that stay out of a fit's lists for now, because they were ignored, and the songs that
# are in them. Days count from 1970. Rests that exposures led to apply to all shelves.
rests = _of_units(
    "rests",
    *map(_integers, ["resting_ids", "resting_until", "listed_ids", "listed_since"]),
    Column("by_exposures", Boolean, nullable=False),
)

# How many of a fit's `lists` hold each song. A fit has either all of its counts or none.
listed_songs = Table(
    "listed_songs",
    metadata,
    Column("fit_id", Integer, primary_key=True, autoincrement=False),
    Column("song_id", Integer, primary_key=True, autoincrement=False),
    Column("times", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# A night stores its similar songs and artists under one of its fits, and they go when its lists do.
similar_song_lists = _lists("similar_song_lists", "song_id")
similar_artist_lists = Table(
    "similar_artist_lists",
    metadata,
    Column("fit_id", Integer, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False, index=True),
    Column("folded_name", Text, nullable=False),
    Column("others", ARRAY(Integer).with_variant(Text, "sqlite"), nullable=False),
    Column("scores", ARRAY(REAL).with_variant(Text, "sqlite"), nullable=False),
)

# These are what a model such as `blend` has learned. `importance` is NULL for shipped weights.
weights = Table(
    "weights",
    metadata,
    belongs_to("fit_id", "fits", primary_key=True),
    Column("term", Text, primary_key=True),
    Column("context", Text, primary_key=True),
    Column("signal", Text, nullable=False),
    Column("weight", Double, nullable=False),
    Column("importance", Double),
)

# Each row points to the fit whose lists readers see for a model. Publishing rewrites the rows in
# one transaction.
published = Table(
    "published",
    metadata,
    Column("model", Text, primary_key=True),
    Column("fit_id", ForeignKey("fits.id"), nullable=False, unique=True),
    # `served` is true for the one model whose lists are served to playlists.
    Column("served", Boolean, nullable=False, server_default=false()),
    Column("serves_listeners", Boolean, nullable=False, server_default=false()),
)

metrics = entity(
    "metrics",
    belongs_to("fit_id", "fits", index=True),
    Column("protocol", Text, nullable=False),
    Column("fold", Integer),
    Column("metric", Text, nullable=False),
    Column("k", Integer),
    Column("average", Text, nullable=False),
    Column("segment", Text, nullable=False),
    Column("value", Double),
    Column("ci_low", Double),
    Column("ci_high", Double),
    Column("n", Integer, nullable=False),
    Column("reason", Text),
)

# Each row compares two fits of the same run on the same playlists or listeners.
comparisons = entity(
    "comparisons",
    belongs_to("fit_id", "fits", index=True),
    belongs_to("other_fit_id", "fits", index=True),
    Column("protocol", Text, nullable=False),
    Column("metric", Text, nullable=False),
    Column("k", Integer),
    Column("unit", Text, nullable=False),
    Column("segment", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("difference", Double),
    Column("ci_low", Double),
    Column("ci_high", Double),
    Column("n", Integer, nullable=False),
    Column("p_value", Double),
    Column("p_holm", Double),
    Column("verdict", Text),
    Column("reason", Text),
    one_of("kind", "hypothesis", "exploratory"),
)

# Each row points to a metric on which a candidate was its model's best in a tuning run.
winners = Table("winners", metadata, belongs_to("metric_id", "metrics", primary_key=True))


def _scores(unit: str) -> Table:
    """Define a table of each tested unit's scores. A night stores NDCG alone, for the gate."""
    return Table(
        f"{unit}_scores",
        metadata,
        belongs_to("fit_id", "fits", primary_key=True),
        Column(f"{unit}_source", Text, primary_key=True),
        Column(f"{unit}_key", Text, primary_key=True),
        Column("k", Integer, nullable=False),
        Column("ndcg", Double),
        Column("cut", Moment),  # The time at which the test cut the data, if it did.
        Column("rmse", Double),
        Column("f1", Double),  # This is the F1 of its choices under the protocol `paper`.
    )


playlist_scores, listener_scores = _scores("playlist"), _scores("listener")

timings = entity(
    "timings",
    belongs_to("run_id", "runs", index=True),
    Column("model", Text),
    Column("stage", Text, nullable=False),
    Column("seconds", Double, nullable=False),
)
