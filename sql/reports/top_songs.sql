-- Each published model's ten most recommended songs, against their popularity.
-- `lift` is the song's share of recommendations over its share of entries.
-- It needs published lists: {run}.
WITH listed AS MATERIALIZED (
    SELECT * FROM times_recommended
), held AS MATERIALIZED (
    SELECT e.song_id, count(DISTINCT e.playlist_id) AS times
    FROM playlist_songs e
    WHERE e.playlist_id NOT IN (SELECT id FROM playlists WHERE is_library)
    GROUP BY e.song_id
), totals AS MATERIALIZED (
    SELECT model, sum(times) AS times,
           (SELECT times FROM listed WHERE model = l.model ORDER BY 1 DESC LIMIT 1 OFFSET 9) AS tenth
    FROM listed l
    GROUP BY model
), ranked AS (
    SELECT l.model, l.song_id, l.times, l.times * 1.0 / t.times AS share,
           row_number() OVER (PARTITION BY l.model ORDER BY l.times DESC, l.song_id) AS rank
    FROM listed l
    CROSS JOIN totals t
    WHERE t.model = l.model AND l.times >= coalesce(t.tenth, 0)
), popular AS (
    SELECT song_id, times, times * 1.0 / sum(times) OVER () AS share,
           rank() OVER (ORDER BY times DESC) AS rank
    FROM held
)
SELECT r.model, r.rank, s.key AS song_key, a.name AS artist, s.title, r.times AS recommended,
       coalesce(p.times, 0) AS playlists, p.rank AS popularity_rank, r.share / p.share AS lift
FROM ranked r
JOIN songs s ON s.id = r.song_id
LEFT JOIN artists a ON a.id = s.artist_id
LEFT JOIN popular p ON p.song_id = r.song_id
WHERE r.rank <= 10
ORDER BY r.model, r.rank;
