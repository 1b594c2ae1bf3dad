-- `wanted_playlists`. A detail that the files leave out stays as it is, unless `sync` clears it.

CREATE TABLE wanted_playlists AS
WITH given AS (
    SELECT
        key,
        arg_max(name, last_row_id) AS name,
        arg_max(owner, last_row_id) AS owner,
        arg_max(genre, last_row_id) AS genre,
        max(modified) AS modified,
        bool_or(said_to_be_library) AS said_to_be_library,
        bool_and(playlist_id IS NULL) AS known_by_name
    FROM playlist_keys
    GROUP BY key
)
SELECT
    stored.id,
    settings.source,
    key,
    updated('playlist_name', given.name, stored.name) AS name,
    updated('owner', given.owner, stored.owner) AS owner,
    updated('playlist_genre', given.genre, stored.genre) AS genre,
    if(
        (modified IS NULL AND NOT is_cleared('modified_at'))
            OR modified = from_stored_time(modified_at),
        modified_at,
        to_stored_time(modified)
    ) AS modified_at,
    coalesce(is_library, false) AS is_library,
    coalesce(was_library, false) AS was_library,
    updated('avoid', avoided.avoid, stored.avoid) AS avoid,
    said_to_be_library,
    known_by_name
FROM given
LEFT JOIN stored_playlists stored USING (key)
LEFT JOIN (FROM avoided WHERE kind = 'playlists') avoided USING (key), settings;
