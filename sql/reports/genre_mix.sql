-- Each genre's share of each published model's recommendations, and of the playlists' entries.
-- A song counts for each of its genres, and a NULL genre is songs without one.
-- It needs published lists: {run}.
WITH listed AS MATERIALIZED (
    SELECT * FROM times_recommended
), held AS MATERIALIZED (
    SELECT e.song_id, count(DISTINCT e.playlist_id) AS times
    FROM playlist_songs e
    WHERE e.playlist_id NOT IN (SELECT id FROM playlists WHERE is_library)
    GROUP BY e.song_id
), totals AS (
    SELECT model, sum(times) AS times FROM listed GROUP BY model
), listed_genres AS (
    SELECT l.model, coalesce(g.genre_id, 0) AS genre_id, sum(l.times) AS times
    FROM listed l
    LEFT JOIN song_genres g ON g.song_id = l.song_id
    GROUP BY l.model, g.genre_id
), held_genres AS (
    SELECT coalesce(g.genre_id, 0) AS genre_id,
           sum(h.times) * 1.0 / (SELECT sum(times) FROM held) AS share
    FROM held h
    LEFT JOIN song_genres g ON g.song_id = h.song_id
    GROUP BY g.genre_id
)
SELECT t.model, g.name AS genre, coalesce(l.times, 0) * 1.0 / t.times AS recommended,
       coalesce(h.share, 0) AS in_playlists
FROM totals t
CROSS JOIN (SELECT genre_id FROM held_genres UNION SELECT genre_id FROM listed_genres) used
LEFT JOIN listed_genres l ON l.model = t.model AND l.genre_id = used.genre_id
LEFT JOIN held_genres h ON h.genre_id = used.genre_id
LEFT JOIN genres g ON g.id = used.genre_id
ORDER BY t.model, recommended DESC, g.name NULLS LAST;
