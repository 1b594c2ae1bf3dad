-- DuckDB, after ratings.sql. What each listener did with each song: a row for each sum of plays,
-- each song taken from a list, each rating, and each entry of a playlist of their own.

CREATE VIEW owned_playlists AS
SELECT p.id FROM playlists p JOIN listener_rows l ON l.sources = p.source AND l.keys = p.owner;

CREATE VIEW evidence AS
SELECT listener_id, song_id, listens, skips, liked > 0 AS liked, seconds FROM played
UNION ALL BY NAME
SELECT listener_id, song_id, listens, saved > 0 AS saved, seconds FROM taken
UNION ALL BY NAME
SELECT listener_id, song_id, rating, seconds(rated_at) AS seconds FROM ratings
UNION ALL BY NAME
SELECT listener_id, song_id, true AS saved FROM saved_songs;

CREATE VIEW heard_cells AS
SELECT l.number AS listeners, s.key_order AS songs,
       coalesce(listens, 0)::FLOAT AS listens, coalesce(skips, 0)::FLOAT AS skips,
       coalesce(liked, false) AS liked, coalesce(saved, false) AS saved,
       coalesce(rating, 'NaN') AS ratings, coalesce(seconds, 'NaN') AS times
FROM evidence
JOIN listener_rows l ON l.ids = listener_id
JOIN song_columns s ON s.ids = song_id;

-- An hour with more songs than can be heard in it has plays that are dated only by their day.
CREATE VIEW session_cells AS
SELECT DISTINCT l.number AS rows, s.key_order AS songs, seconds AS times
FROM (
    SELECT listener_id, seconds, try_cast(unnest(songs) AS BIGINT) AS song_id
    FROM (SELECT *, string_split(song_ids, ',') AS songs FROM sessions)
    WHERE len(songs) <= 60
)
JOIN listener_rows l ON l.ids = listener_id
JOIN song_columns s ON s.ids = song_id
ORDER BY rows, times, songs;
