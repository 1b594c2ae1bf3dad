"""Tables for user studies: their frozen trials, their participants and the answers.

Songs are copied by key and name instead of referenced, so that no later import can change a study.
"""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from warehouse.schema.base import Moment, belongs_to, entity, metadata, not_empty, one_of

LEVELS = ("in_playlist", "in_genre", "out_of_genre")
CUE = "cue"


def _key(name: str) -> Column[int]:
    return Column(name, Integer, primary_key=True, autoincrement=False)


studies = entity(
    "studies",
    Column("name", Text, nullable=False, unique=True),
    Column("task", Text, nullable=False),
    # This is the study file as JSON, or NULL for a study that was made elsewhere.
    Column("design", Text),
    Column("fingerprint", Text),  # This is the catalogue's fingerprint.
    Column("created_at", Moment, nullable=False),
    # This is the frozen text of the study file. Its hash is what gets preregistered.
    Column("file", Text),
    not_empty("name"),
    one_of("task", "completion", "rating"),
)

trials = Table(
    "trials",
    metadata,
    belongs_to("study_id", "studies", primary_key=True),
    _key("trial"),
    # Trials made from the same playlist, or the same hybrid of two playlists, share an item number.
    Column("item", Integer, nullable=False),
    Column("playlist_key", Text, nullable=False),
    Column("other_playlist_key", Text),  # This is the second playlist of a hybrid.
    Column("genre", Text, nullable=False),
    Column("cues", Integer, nullable=False),
)

trial_songs = Table(
    "trial_songs",
    metadata,
    belongs_to("study_id", "studies", primary_key=True),
    _key("trial"),
    Column("song_key", Text, primary_key=True),
    Column("place", Integer, nullable=False),
    Column("level", Text, nullable=False),
    Column("song_source", Text, nullable=False),
    Column("artist", Text),
    Column("title", Text),
    one_of("level", CUE, *LEVELS),
)

# A study fit is a model or variant with one set of parameters. These are either the ones stated in
# the study file (`stated`) or a point of its grid.
study_fits = entity(
    "study_fits",
    belongs_to("study_id", "studies", index=True),
    Column("model", Text, nullable=False),
    Column("params", Text, nullable=False),
    Column("stated", Boolean, nullable=False),
)

# These are a model's scores for a trial's choice set, or its top songs for a hybrid.
trial_scores = Table(
    "trial_scores",
    metadata,
    belongs_to("study_fit_id", "study_fits", primary_key=True),
    _key("trial"),
    Column("song_key", Text, primary_key=True),
    Column("rank", Integer),
    Column("score", Double),
    Column("explanation", Text),  # A variant with explanations shows this beside the song.
)

participants = entity(
    "participants",
    belongs_to("study_id", "studies"),
    Column("key", Text, nullable=False),  # This is the id from the recruiting platform.
    Column("simulated", Boolean, nullable=False, server_default=false()),
    Column("imported", Boolean, nullable=False, server_default=false()),
    Column("pseudonym", Text, nullable=False),
    Column("assignment_id", Text),
    # This is the hash of the cookie that lets only the participant's own browser resume.
    Column("browser_hash", Text),
    # This is the participant's number among those who passed the pretest. It decides their
    # condition. A dropout shares it with their replacement.
    Column("ordinal", Integer),
    Column("condition", Text),
    Column("excluded", Text),  # This is the reason why the analysis leaves them out, if it does.
    Column("code", Text),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    UniqueConstraint("study_id", "key", "simulated"),
    not_empty("key"),
)

# Steps are a participant's pages, in order. They are shown the first unanswered one.
steps = Table(
    "steps",
    metadata,
    belongs_to("participant_id", "participants", primary_key=True),
    _key("step"),
    Column("kind", Text, nullable=False),
    # Depending on `kind`, this names a genre, a trial, a check, or the time of a survey.
    Column("subject", Text, nullable=False),
    Column("answered_at", Moment),
    Column("seconds", Double),
    Column("clicks", Integer),
    # This is the variant that a trial shows, or the model on the left of a comparison.
    Column("model", Text),
    Column("other_model", Text),  # This is the model on the right of a comparison.
    one_of("kind", "pretest", "trial", "check", "survey", "comparison"),
)

answers = Table(
    "answers",
    metadata,
    belongs_to("participant_id", "participants", primary_key=True),
    _key("step"),
    Column("question", Text, primary_key=True),
    Column("answer", Text),
    Column("correct", Boolean),
)

choices = Table(
    "choices",
    metadata,
    belongs_to("participant_id", "participants", primary_key=True),
    Column("trial", Text, primary_key=True),
    Column("song_key", Text, primary_key=True),
    Column("cues", Integer),
    Column("level", Text),
    Column("chosen", Boolean, nullable=False),
    Column("position", Integer),  # This is the position on the page, counted from 1.
    one_of("level", *LEVELS),
)

# A song that two models recommended is rated once, but has a row for each model.
judgements = entity(
    "judgements",
    belongs_to("participant_id", "participants", index=True),
    Column("trial", Text, nullable=False),
    Column("cues", Integer),
    Column("model", Text, nullable=False),
    Column("rank", Integer),
    Column("song_key", Text),
    Column("rating", Double, nullable=False),
    Column("position", Integer),
)

preferences = Table(
    "preferences",
    metadata,
    belongs_to("participant_id", "participants", primary_key=True),
    Column("trial", Text, primary_key=True),
    Column("cues", Integer, nullable=False),
    Column("left_model", Text, nullable=False),
    Column("right_model", Text, nullable=False),
    Column("preferred", Text),  # This is one of the two models, or NULL for no preference.
)

# These are the files of a study's figures. They go out of date when a participant is erased.
study_figures = Table(
    "study_figures",
    metadata,
    belongs_to("study_id", "studies", primary_key=True),
    Column("path", Text, primary_key=True),
)

# `fingerprint` is that of the responses which the rows of `study_statistics` were worked out from.
study_analyses = Table(
    "study_analyses",
    metadata,
    belongs_to("study_id", "studies", primary_key=True),
    Column("analysed_at", Moment, nullable=False),
    Column("fingerprint", Text, nullable=False),
)

study_statistics = entity(
    "study_statistics",
    belongs_to("study_id", "studies", index=True),
    Column("simulated", Boolean, nullable=False),
    Column("statistic", Text, nullable=False),
    Column("model", Text),
    Column("segment", Text, nullable=False),
    Column("cues", Integer),
    Column("rank", Integer),
    Column("value", Double),
    Column("n", Integer, nullable=False),
    Column("sem", Double),
    Column("df1", Double),
    Column("df2", Double),
    Column("p_value", Double),
    Column("params", Text),
    Column("reason", Text),
)
