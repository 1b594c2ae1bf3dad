-- Every stored list of every run, a row per song, as it was written: no block applies.
SELECT l.fit_id, l.playlist_id, item.key + 1 AS rank, item.value AS song_id
FROM lists l
CROSS JOIN json_each(l.song_ids) item
