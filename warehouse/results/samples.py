"""Choose a few playlists or listeners as examples."""

from sqlalchemy import Connection, text

SAMPLES = 3
_LISTS = {"playlist": "lists", "listener": "listener_lists"}
_HOLDINGS = {"playlist": ["playlist_songs"], "listener": ["plays", "ratings"]}


def sample_ids(connection: Connection, unit: str) -> list[int]:
    """Return the ids of a few that have both songs and a list.

    They are evenly spaced in id order, so the examples cannot be cherry-picked.
    """
    has_songs = (f"EXISTS (SELECT 1 FROM {h} WHERE {unit}_id = u.id)" for h in _HOLDINGS[unit])
    query = f"""
        SELECT u.id FROM {_LISTS[unit]} l JOIN {unit}s u ON u.id = l.{unit}_id
        WHERE fit_id = (SELECT max(p.fit_id) FROM published p JOIN fits f ON f.id = p.fit_id
                        WHERE f.for_{unit}s)
          AND ({" OR ".join(has_songs)})
        ORDER BY 1
    """
    ids = connection.scalars(text(query)).all()
    step = max(len(ids) // SAMPLES, 1)
    return list(ids[step // 2 :: step][:SAMPLES])
