-- Each published model's ten most recommended artists, against their popularity.
-- `lift` is the artist's share of recommendations over its share of entries.
-- It needs published lists of songs with artists: {run}.
WITH listed AS MATERIALIZED (
    SELECT * FROM times_recommended
), held AS MATERIALIZED (
    SELECT e.song_id, count(DISTINCT e.playlist_id) AS times
    FROM playlist_songs e
    WHERE e.playlist_id NOT IN (SELECT id FROM playlists WHERE is_library)
    GROUP BY e.song_id
), ranked AS (
    SELECT l.model, s.artist_id, sum(l.times) AS times,
           sum(l.times) * 1.0 / sum(sum(l.times)) OVER (PARTITION BY l.model) AS share,
           row_number() OVER (PARTITION BY l.model ORDER BY sum(l.times) DESC, s.artist_id) AS rank
    FROM listed l
    JOIN songs s ON s.id = l.song_id AND s.artist_id IS NOT NULL
    GROUP BY l.model, s.artist_id
), popular AS (
    SELECT s.artist_id, sum(h.times) AS times,
           sum(h.times) * 1.0 / sum(sum(h.times)) OVER () AS share,
           rank() OVER (ORDER BY sum(h.times) DESC) AS rank
    FROM held h
    JOIN songs s ON s.id = h.song_id AND s.artist_id IS NOT NULL
    GROUP BY s.artist_id
)
SELECT r.model, r.rank, a.name AS artist, r.times AS recommended, coalesce(p.times, 0) AS entries,
       p.rank AS popularity_rank, r.share / p.share AS lift
FROM ranked r
JOIN artists a ON a.id = r.artist_id
LEFT JOIN popular p ON p.artist_id = r.artist_id
WHERE r.rank <= 10
ORDER BY r.model, r.rank;
