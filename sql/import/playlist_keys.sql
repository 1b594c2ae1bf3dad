-- `playlist_keys`: the key for each way in which a stream refers to a playlist.
-- It is the playlist's id; else `name` or `owner|name`, with `~2` in the second stream to use it.

CREATE MACRO escaped(part) AS regexp_replace(part, '[\\|~]', '\\\0', 'g');

CREATE TABLE playlist_keys AS
WITH referred AS (
    SELECT stream, playlist_id, playlist_name, owner, max(row_id) AS last_row_id
    FROM all_cells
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
numbered AS (
    -- A name that is also some playlist's id counts as taken once already.
    SELECT *, row_number() OVER (PARTITION BY name_key ORDER BY stream)
        + (name_key IN (SELECT playlist_id FROM named WHERE playlist_id IS NOT NULL))::INTEGER
        AS occurrence
    FROM named
)
SELECT
    * EXCLUDE (name_key, occurrence),
    coalesce(playlist_id, name_key || if(occurrence > 1, '~' || occurrence, '')) AS key
FROM numbered;
