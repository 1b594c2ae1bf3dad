-- DuckDB. `song_names`: all from which a song's artists and versions are worked out.

CREATE VIEW song_names AS
SELECT s.id, s.source, s.key, s.artist_id, a.name AS artist, s.credit, others, s.title, s.album,
       s.duration
FROM songs s
LEFT JOIN artists a ON a.id = s.artist_id
LEFT JOIN (SELECT song_id, list_sort(list(credit)) AS others FROM song_credits GROUP BY song_id)
    ON song_id = s.id
WHERE coalesce(a.name, s.credit, s.title) IS NOT NULL;

-- A sum of the rows' hashes does not depend on their order.
CREATE VIEW current_digest AS
SELECT coalesce(sum(md5_number_lower(row)), 0)::VARCHAR AS digest FROM (
    SELECT (id, artist_id, credit, others, title, album, duration)::VARCHAR AS row
    FROM song_names
    UNION ALL SELECT (id, name)::VARCHAR FROM artists
    UNION ALL SELECT (credit, artists, origin)::VARCHAR FROM credit_splits
);
