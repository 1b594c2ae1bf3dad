-- The share of one published model's songs that another also gives the same playlist.
-- It reads up to 500 playlists, spread evenly. For all of them, raise that number below.
-- It needs published lists of two models: {run}.
WITH sample AS MATERIALIZED (
    SELECT id
    FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM playlists) numbered
    WHERE (place - 1) % (SELECT (count(*) - 1) / 500 + 1 FROM playlists) = 0
), listed AS MATERIALIZED (
    SELECT p.model, s.playlist_id, s.song_id
    FROM published p
    CROSS JOIN stored_recommendations s
    WHERE s.fit_id = p.fit_id AND s.playlist_id IN (SELECT id FROM sample)
), totals AS (
    SELECT model, count(*) AS songs, count(DISTINCT playlist_id) AS playlists
    FROM listed
    GROUP BY model
), shared AS (
    SELECT a.model, b.model AS other_model, count(*) AS songs
    FROM listed a
    JOIN listed b ON b.playlist_id = a.playlist_id AND b.song_id = a.song_id AND b.model <> a.model
    GROUP BY a.model, b.model
)
SELECT t.model, o.model AS other_model, coalesce(s.songs, 0) * 1.0 / t.songs AS overlap, t.playlists
FROM totals t
JOIN totals o ON o.model <> t.model
LEFT JOIN shared s ON s.model = t.model AND s.other_model = o.model
ORDER BY t.model, overlap DESC, o.model;
