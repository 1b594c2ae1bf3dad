-- `new_libraries`: the playlists to mark as libraries. One that has had the mark before is marked
-- again only at the user's word, so that a mark that was taken off stays off.

CREATE TABLE new_libraries AS
WITH large AS (
    SELECT playlist_id FROM wanted_playlist_songs
    WHERE playlist_id IN (
        SELECT playlist_id FROM wanted_playlist_songs WHERE position = library_songs()
    )
    GROUP BY playlist_id
    HAVING count(DISTINCT song_id) >= library_songs()
)
SELECT id, key, name FROM wanted_playlists, settings
WHERE NOT is_library AND (
    all_are_libraries
    OR NOT was_library AND (
        has_library_name(name)
        OR id IN (FROM large)
        -- A mark that came from the format may have been taken off before `was_library` existed.
        OR said_to_be_library
        AND id NOT IN (SELECT id FROM stored_playlists EXCEPT FROM refilled_playlists)
    )
);

INSERT INTO changed_playlists (id) SELECT id FROM new_libraries;
