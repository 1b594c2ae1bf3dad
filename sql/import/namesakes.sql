-- Playlists known only by name that would lose most of their songs: probably someone else's.

WITH at_risk AS (
    SELECT DISTINCT key, playlist_id, song_id
    FROM stored_playlist_songs JOIN wanted_playlists ON id = playlist_id
    WHERE known_by_name AND playlist_id IN (FROM refilled_playlists)
),
kept AS (FROM at_risk SEMI JOIN wanted_playlist_songs USING (playlist_id, song_id))
SELECT key
FROM at_risk LEFT JOIN kept USING (key, song_id)
GROUP BY key
HAVING 2 * count(kept.playlist_id) < count(*)
ORDER BY key;
