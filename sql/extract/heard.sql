-- DuckDB, after ratings.sql. What each listener did with each song, in one row.
-- If the variable `cut` is set, only dated things count, and of a song that the listener knew
-- before that time, only what they did before it.

CREATE TABLE owned_playlists AS
SELECT p.id, l.ids AS listener_id
FROM playlists p JOIN listener_rows l ON l.sources = p.source AND l.keys = p.owner;

CREATE VIEW evidence AS
SELECT listener_id, song_id, listens, skips, liked > 0 AS liked, seconds AS played_at FROM played
UNION ALL BY NAME
SELECT listener_id, song_id, rating, seconds(rated_at) AS rated_at FROM ratings
UNION ALL BY NAME
SELECT listener_id, try_cast(unnest(string_split(song_ids, ',')) AS BIGINT) AS song_id, true AS saved
FROM owned_playlists JOIN packed_entries ON playlist_id = id;

CREATE VIEW evidence_to_cut AS
FROM evidence WHERE coalesce(played_at, rated_at) IS NOT NULL
QUALIFY coalesce(played_at, rated_at) < getvariable('cut')
    OR min(coalesce(played_at, rated_at)) OVER (PARTITION BY listener_id, song_id) >= getvariable('cut');

CREATE MACRO heard_cells(name) AS TABLE
SELECT l.number AS listeners, s.key_order AS songs,
       coalesce(sum(listens), 0)::FLOAT AS listens, coalesce(sum(skips), 0)::FLOAT AS skips,
       coalesce(bool_or(liked), false) AS liked, coalesce(bool_or(saved), false) AS saved,
       coalesce(max(rating), 'NaN') AS ratings,
       coalesce(max(played_at), max(rated_at), 'NaN') AS times
FROM query_table(name)
JOIN listener_rows l ON l.ids = listener_id
JOIN song_columns s ON s.ids = song_id
GROUP BY ALL;
