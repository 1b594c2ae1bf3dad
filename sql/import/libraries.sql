-- `new_libraries`: the playlists to mark as libraries. One whose songs are as they were is judged
-- only at the user's word, so that a mark that was taken off stays off.

CREATE MACRO has_library_name(name) AS regexp_full_match(
    regexp_replace(lower(name), '[^\pL\pN]', '', 'g'),
    '(my|your)?(liked(songs|tracks|music)?|(saved|loved)(songs|tracks)|starred'
        || '|(music|itunes)?library)'
);

CREATE TABLE new_libraries AS
WITH large AS (
    SELECT playlist_id FROM wanted_playlist_songs
    WHERE playlist_id IN (
        SELECT playlist_id FROM wanted_playlist_songs, settings WHERE position = library_songs
    )
    GROUP BY playlist_id
    HAVING count(DISTINCT song_id) >= (SELECT library_songs FROM settings)
)
SELECT id, key FROM wanted_playlists, settings
WHERE NOT is_library AND (
    all_are_libraries
    OR id NOT IN (SELECT id FROM stored_playlists EXCEPT FROM refilled_playlists)
    AND (said_to_be_library OR has_library_name(name) OR id IN (FROM large))
);

INSERT INTO changed_playlists (id) SELECT id FROM new_libraries;
