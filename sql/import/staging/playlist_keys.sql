-- `playlist_keys`: the key for each way in which a stream refers to a playlist.
-- It is the playlist's id; else `name` or `owner|name`, with `~2` for the second to have it.

CREATE OR REPLACE MACRO escaped(part) AS regexp_replace(part, '[\\|~]', '\\\0', 'g');

CREATE OR REPLACE TABLE playlist_keys AS
WITH referred AS (
    SELECT
        stream, playlist_id, playlist_name, owner, occurrence,
        min(row_id) AS first_row_id,
        max(row_id) AS last_row_id,
        arg_max(playlist_genre, row_id) AS genre,
        max(moment) AS modified,
        count(library) > 0 AS said_to_be_library
    FROM all_cells
    LEFT JOIN (SELECT stream, date_text AS modified_at, moment FROM dates)
        USING (stream, modified_at)
    WHERE stream IN (SELECT stream FROM streams WHERE kind = 'playlists')
    GROUP BY ALL
),
named AS (
    SELECT
        referred.*,
        if(names_playlists, playlist_name, stream_name) AS name,
        if(playlist_id IS NULL, concat(escaped(owner) || '|', escaped(name)), NULL) AS name_key
    FROM referred JOIN streams USING (stream)
    WHERE playlist_id IS NOT NULL OR name IS NOT NULL
),
-- Names in one stream that differ only in their Unicode form are one name: the first.
composed AS (
    SELECT * REPLACE (
        first(name_key) OVER playlist AS name_key, first(first_row_id) OVER playlist AS first_row_id
    )
    FROM named
    WINDOW playlist AS (
        PARTITION BY stream, playlist_id, nfc_normalize(name_key), occurrence ORDER BY first_row_id
    )
),
numbered AS (
    -- A name that is also some playlist's id counts as taken once already.
    SELECT *, dense_rank() OVER (PARTITION BY name_key ORDER BY first_row_id)
        + (name_key IN (SELECT playlist_id FROM named WHERE playlist_id IS NOT NULL))::INTEGER
        AS turn
    FROM composed
)
SELECT
    * EXCLUDE (name_key, turn),
    coalesce(playlist_id, name_key || if(turn > 1, '~' || turn, '')) AS key
FROM numbered;
