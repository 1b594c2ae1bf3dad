"""Make a stored model's lists for the playlists or listeners that have changed since its last."""

import numpy as np
from sqlalchemy import Connection

from jobs.config import Config
from jobs.models.base import Lists
from jobs.models.ranker import check_lists, rank
from jobs.planning.stored import load_model
from jobs.serving.fit import Fit
from warehouse.askers import other_versions, read_askers
from warehouse.blocking import read_blocks
from warehouse.catalog import NONE, Integers
from warehouse.db.database import Database
from warehouse.results.change_log import changed_since
from warehouse.results.refreshed import NewLists
from warehouse.results.stored_models import Published

_ASKERS_AT_ONCE = 10_000


def make_lists(
    database: Database, connection: Connection, config: Config, stored: Published
) -> NewLists | None:
    """Return the lists under the night's rules and today's blocks, or None without a model."""
    top, settings = stored.settings["run"]["top"], stored.settings["rules"]
    ids: list[Integers] = [np.empty(0, np.int64)]
    blocks = [Lists(*(np.empty((0, top), kind) for kind in (np.int64, float, bool)))]
    if changed := changed_since(connection, stored.unit, stored.stamp or 0):
        if not (
            loaded := load_model(database, connection, stored, config.parameters(stored.model))
        ):
            return None
        fit = Fit.of(*loaded).under(settings, read_blocks(connection), stored.unit)
    for start in range(0, len(changed), _ASKERS_AT_ONCE):
        askers = read_askers(connection, stored.unit, changed[start : start + _ASKERS_AT_ONCE])
        if not len(askers.ids):
            continue
        new_songs = set(askers.song_ids[fit.songs(askers.song_ids) == NONE])
        versions = {} if settings["other_releases"] else other_versions(connection, new_songs)
        queries, rules = fit.ask(askers, versions)
        lists = rank(fit.scorer, queries, top, rules)
        check_lists(lists, queries)
        song_ids = np.where(lists.songs == NONE, NONE, fit.catalog.songs.ids[lists.songs])
        ids.append(askers.ids)
        blocks.append(lists._replace(songs=song_ids))
    return NewLists(stored, np.concatenate(ids), *Lists.joined(blocks))
