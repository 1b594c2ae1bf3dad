-- DuckDB, after catalog.sql. Where a source has no stored scale, its ratings show it.

CREATE TABLE listener_rows AS
SELECT (row_number() OVER (ORDER BY source, key) - 1)::INTEGER AS number,
       id AS ids, source AS sources, key AS keys, coalesce(avoid, '') AS avoid,
       coalesce(least(stored.low, seen.low), 0) AS low,
       coalesce(greatest(stored.high, seen.high), 0) AS high
FROM listeners LEFT JOIN rating_scales stored USING (source) LEFT JOIN seen_scales seen USING (source);

CREATE VIEW rating_cells AS
SELECT l.number AS listeners, s.key_order AS songs, rating AS ratings,
       coalesce(seconds(rated_at), 'NaN') AS times
FROM ratings
JOIN listener_rows l ON l.ids = listener_id
JOIN song_columns s ON s.ids = song_id;
