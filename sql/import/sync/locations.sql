-- Runs on the database. Deletes the `incoming` source's locations of songs that it no longer has.
DELETE FROM song_locations AS l
WHERE source IN (SELECT source FROM incoming)
    AND NOT EXISTS (
        SELECT 1 FROM playlist_songs JOIN playlists ON playlists.id = playlist_id
        WHERE song_id = l.song_id AND playlists.source = l.source
    )
    AND NOT EXISTS (
        SELECT 1 FROM ratings JOIN listeners ON listeners.id = listener_id
        WHERE song_id = l.song_id AND listeners.source = l.source
    )
    AND NOT EXISTS (
        SELECT 1 FROM plays JOIN listeners ON listeners.id = listener_id
        WHERE song_id = l.song_id AND listeners.source = l.source
    )
