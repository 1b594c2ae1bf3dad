-- Every stored list of every run, a row per song, as it was written: no block applies.
SELECT l.fit_id, l.playlist_id, item.rank::integer AS rank, item.song_id
FROM lists l
CROSS JOIN LATERAL unnest(l.song_ids) WITH ORDINALITY AS item (song_id, rank)
