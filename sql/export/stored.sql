-- DuckDB. Unpacks the stored lists, and returns the playlists whose lists the views would change:
-- those that have no stored list, or whose list has a song that is ruled out now.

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

CREATE MACRO flags_in(text) AS
list_filter(list_transform(string_split(lower(text), '|'), lambda f: trim(f)), lambda f: f <> '');

-- The versions of a song share a number, and no other song has it.
CREATE VIEW works AS SELECT song_id, coalesce(-version_group, song_id) AS work FROM songs;

CREATE TABLE altered AS
SELECT playlist_id FROM lists WHERE song_ids IS NULL
UNION
SELECT playlist_id FROM stored
WHERE song_id NOT IN (SELECT song_id FROM songs EXCEPT FROM blocked)
UNION
SELECT playlist_id FROM stored JOIN flagged USING (song_id) JOIN lists USING (playlist_id)
WHERE list_has_any(flags_in(flags), flags_in(avoid))
UNION
SELECT playlist_id FROM stored JOIN works USING (song_id)
SEMI JOIN (
    FROM (SELECT playlist_id, unnest(items(held))::INTEGER AS song_id FROM lists)
    JOIN works USING (song_id)
) held USING (playlist_id, work);

FROM altered;
