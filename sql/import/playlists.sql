-- `wanted_playlists`. A name or an owner that the files leave out stays as it is.

CREATE TABLE wanted_playlists AS
WITH given AS (
    SELECT
        key,
        arg_max(name, last_row_id) AS name,
        arg_max(owner, last_row_id) AS owner,
        bool_and(playlist_id IS NULL) AS known_by_name
    FROM playlist_keys
    GROUP BY key
)
SELECT
    stored.id,
    settings.source,
    key,
    coalesce(given.name, stored.name) AS name,
    coalesce(given.owner, stored.owner) AS owner,
    known_by_name
FROM given LEFT JOIN stored_playlists stored USING (key), settings;
