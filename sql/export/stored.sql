-- DuckDB. Unpacks the stored lists, and returns the playlists whose lists the views would change:
-- those that have no stored list, avoid flags, or hold a blocked or deleted song.

-- An array is in brackets on SQLite, and in braces on PostgreSQL.
CREATE MACRO items(packed) AS string_split(nullif(packed[2:-2], ''), ',');

CREATE TABLE stored AS
SELECT playlist_id, rank::INTEGER AS rank, song::INTEGER AS song_id,
       try_cast(score AS DOUBLE) AS score, origins[rank] = 'm' AS from_model
FROM (
    SELECT playlist_id, origins, unnest(items(song_ids)) AS song, unnest(items(scores)) AS score,
           generate_subscripts(items(song_ids), 1) AS rank
    FROM lists
);

CREATE TABLE altered AS
SELECT playlist_id FROM lists WHERE song_ids IS NULL OR avoid IS NOT NULL
UNION
SELECT playlist_id FROM stored
WHERE song_id NOT IN (SELECT song_id FROM songs EXCEPT FROM blocked);

FROM altered;
