-- DuckDB. `entries`: a row per song of each list, in order. `shown` has what a view gave.

CREATE VIEW entries AS
SELECT run_id, model, playlist_id, playlist_source, playlist_key, playlist_name, rank,
       song_source, song_key, artist, title, score, if(from_model, 'model', 'fallback') AS origin,
       spotify_id, isrc, mbid, coalesce(own_location, location) AS location,
       album, year, duration, flags
FROM (FROM stored ANTI JOIN altered USING (playlist_id) UNION ALL BY NAME FROM shown)
JOIN lists USING (playlist_id)
JOIN songs USING (song_id)
LEFT JOIN (SELECT * RENAME (source AS playlist_source) FROM locations) USING (song_id, playlist_source)
ORDER BY playlist_id, rank;
