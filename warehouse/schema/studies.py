"""User studies: what was frozen when a study was made, who took part, and what they answered.

Songs are copied by key and name, and not referred to, so that no later import can change a study.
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
    Column("design", Text),  # The study file, as JSON. NULL for a study that was made elsewhere.
    Column("fingerprint", Text),  # Of the catalogue.
    Column("created_at", Moment, nullable=False),
    Column("file", Text),  # The study file as it was frozen. Its hash is what gets preregistered.
    not_empty("name"),
    one_of("task", "completion", "rating"),
)

trials = Table(
    "trials",
    metadata,
    belongs_to("study_id", "studies", primary_key=True),
    _key("trial"),
    Column("item", Integer, nullable=False),  # Equal for the trials of one playlist or hybrid.
    Column("playlist_key", Text, nullable=False),
    Column("other_playlist_key", Text),  # The other half of a hybrid.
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

# A model or variant with one set of parameters: those of the study file, or a point of its grid.
study_fits = entity(
    "study_fits",
    belongs_to("study_id", "studies", index=True),
    Column("model", Text, nullable=False),
    Column("params", Text, nullable=False),
    Column("stated", Boolean, nullable=False),
)

# A model's scores for a trial's library, or its top songs for a hybrid.
trial_scores = Table(
    "trial_scores",
    metadata,
    belongs_to("study_fit_id", "study_fits", primary_key=True),
    _key("trial"),
    Column("song_key", Text, primary_key=True),
    Column("rank", Integer),
    Column("score", Double),
    Column("explanation", Text),  # What a variant with explanations shows beside the song.
)

participants = entity(
    "participants",
    belongs_to("study_id", "studies"),
    Column("key", Text, nullable=False),  # The recruiting platform's id.
    Column("simulated", Boolean, nullable=False, server_default=false()),
    Column("imported", Boolean, nullable=False, server_default=false()),
    Column("pseudonym", Text, nullable=False),
    Column("assignment_id", Text),
    Column("browser_hash", Text),  # Of the cookie that lets one browser, and no other, resume.
    Column("ordinal", Integer),  # Among those who passed the pretest. It decides their condition.
    Column("condition", Text),
    Column("excluded", Text),  # Why the analysis leaves them out.
    Column("code", Text),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    UniqueConstraint("study_id", "key", "simulated"),
    not_empty("key"),
)

# A participant's pages, in order. The first that is not answered is the one they see.
steps = Table(
    "steps",
    metadata,
    belongs_to("participant_id", "participants", primary_key=True),
    _key("step"),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),  # Its genre, trial, check, or time of survey.
    Column("answered_at", Moment),
    Column("seconds", Double),
    Column("clicks", Integer),
    Column("model", Text),  # The variant that a trial shows, or the left list of a comparison.
    Column("other_model", Text),  # The right list of a comparison.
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
    Column("position", Integer),  # On the page, from 1.
    one_of("level", *LEVELS),
)

# A song that two models listed was rated once, and has a row for each.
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
    Column("preferred", Text),  # One of the two, or NULL for no preference.
)

# The files that an analysis was drawn to. They go stale when a participant is erased.
study_figures = Table(
    "study_figures",
    metadata,
    belongs_to("study_id", "studies", primary_key=True),
    Column("path", Text, primary_key=True),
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
