"""Variants and side-by-side questions in studies, and each study's file as it was preregistered."""

import json
from typing import Any

import sqlalchemy as sa
import tomlkit
from alembic import op

from warehouse.db.views import drop_views

revision = "0008"
down_revision = "0007"

_OLD_KINDS = "'pretest', 'trial', 'check', 'survey'"
_NEW_COLUMNS = {
    "studies": ["file"],
    "trial_scores": ["explanation"],
    "steps": ["model", "other_model"],
}

# Before this revision, `segue study show` wrote a study's file anew, with these comments.
# Researchers have preregistered the hash of that text, so it is stored exactly as it was shown.
_SECTIONS = {
    *("pool", "pretest", "rating", "bonus", "analysis"),
    *("exclusion", "texts", "finished", "screened_out"),
}
_NOT_SHOWN = {"completion": {"rating"}, "rating": {"bonus", "analysis"}}
_COMMENTS = {
    "seed": "Decides every draw",
    "subjects": "Or between: one cue count, or one model, per participant",
    "trials": "Per participant",
    "max_participants": "Then it closes",
    "parameters": "Of the models, as in [parameters.bayes]",
    "genres": "Empty for the five with most playlists",
    "foils": "Or matched: on popularity",
    "per_genre": "Questions made for each genre; 0 for no pretest",
    "pass_mark": "Share of a genre's answers to get right",
    "questions": "Your own, each with genre, text, options and answer. Else they are made",
    "top": "Songs from each model",
    "points": "The scale runs from 1 to this",
    "pairing": "Which two playlists make a hybrid. Or any",
    "cue_rule": "Or half, random or one_playlist",
    "per_correct": "Counted within each trial",
    "threshold": "From which a model chooses a song",
    "thresholds": "What fitting tries",
    "folds": "Of playlists, to cross-validate",
    "grid": "The parameters that fitting tries",
    "attention_checks": "Spread evenly among the trials",
    "survey": 'Each with key, text and, if you like, options, required and when = "before"',
    "min_seconds": "For a participant's median trial",
    "unfinished": "Whether those who stop are left out",
    "consent": "Put your ethics approval and contact details here",
    "code": "Empty to give each participant a code of their own",
    "redirect": "Where they go next. {code} is filled in",
}


def upgrade() -> None:
    for table, columns in _NEW_COLUMNS.items():
        for column in columns:
            op.add_column(table, sa.Column(column, sa.Text))
    _allow_kinds(f"{_OLD_KINDS}, 'comparison'")
    op.create_table(
        "preferences",
        _belongs_to("participant_id", "participants"),
        sa.Column("trial", sa.Text, primary_key=True),
        sa.Column("cues", sa.Integer, nullable=False),
        sa.Column("left_model", sa.Text, nullable=False),
        sa.Column("right_model", sa.Text, nullable=False),
        sa.Column("preferred", sa.Text),
    )
    op.create_table(
        "study_figures",
        _belongs_to("study_id", "studies"),
        sa.Column("path", sa.Text, primary_key=True),
    )
    execute = op.get_bind().execute
    for id_, stored in execute(sa.text("SELECT id, design FROM studies WHERE design <> ''")).all():
        design, document = json.loads(stored), tomlkit.document()
        _fill(document, {k: v for k, v in design.items() if k not in _NOT_SHOWN[design["task"]]})
        keep = sa.text("UPDATE studies SET file = :file WHERE id = :id")
        execute(keep, {"file": document.as_string(), "id": id_})


def downgrade() -> None:
    drop_views(op.get_bind())
    op.drop_table("study_figures")
    op.drop_table("preferences")
    op.execute("DELETE FROM steps WHERE kind = 'comparison'")
    _allow_kinds(_OLD_KINDS)
    for table, columns in _NEW_COLUMNS.items():
        for column in columns:
            op.drop_column(table, column)


def _allow_kinds(kinds: str) -> None:
    with op.batch_alter_table("steps") as steps:
        steps.drop_constraint(op.f("ck_steps_kind"), type_="check")
        steps.create_check_constraint(op.f("ck_steps_kind"), f"kind IN ({kinds})")


def _belongs_to(name: str, parent: str) -> sa.Column[int]:
    parent_id = sa.ForeignKey(f"{parent}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, parent_id, primary_key=True)


def _fill(table: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        item: Any
        if name in _SECTIONS and isinstance(value, dict):
            _fill(item := tomlkit.table(), value)
        elif isinstance(value, str):
            item = tomlkit.string(value, multiline="\n" in value)
        else:
            item = tomlkit.item(value)
        if name in _COMMENTS and not (name == "survey" and isinstance(value, str)):  # A heading.
            item.comment(_COMMENTS[name])
        table.add(name, item)
