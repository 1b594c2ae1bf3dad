-- `refilled_playlists`: stored playlists whose songs differ. `new_playlist_songs`: what to write.

CREATE TABLE wanted_playlist_songs AS
SELECT
    id AS playlist_id,
    row_number() OVER (PARTITION BY id ORDER BY entries.position NULLS LAST, row_id)::INTEGER
        AS position,
    song_id,
    moment
FROM entries JOIN wanted_playlists ON key = unit_key JOIN mention_songs USING (mention)
WHERE stream IN (SELECT stream FROM streams WHERE kind = 'playlists');

CREATE TABLE refilled_playlists AS
SELECT DISTINCT playlist_id
FROM (FROM wanted_playlist_songs SEMI JOIN stored_playlists ON id = playlist_id) wanted
FULL JOIN stored_playlist_songs stored USING (playlist_id, position)
WHERE wanted.song_id IS DISTINCT FROM stored.song_id
    OR moment IS DISTINCT FROM from_stored_time(added_at);

INSERT INTO changed_playlists (id) FROM refilled_playlists;

CREATE VIEW new_playlist_songs AS
SELECT playlist_id, position, song_id, to_stored_time(moment) AS added_at
FROM wanted_playlist_songs
WHERE playlist_id NOT IN (SELECT id FROM stored_playlists EXCEPT FROM refilled_playlists)
ORDER BY playlist_id, position;

-- Playlists known only by name that would lose most of their songs: probably someone else's.
CREATE VIEW overwritten_namesakes AS
WITH at_risk AS (
    SELECT DISTINCT key, playlist_id, song_id
    FROM stored_playlist_songs JOIN wanted_playlists ON id = playlist_id
    WHERE known_by_name AND playlist_id IN (FROM refilled_playlists)
),
kept AS (FROM at_risk SEMI JOIN wanted_playlist_songs USING (playlist_id, song_id))
SELECT key
FROM at_risk LEFT JOIN kept USING (key, song_id)
GROUP BY key
HAVING 2 * count(kept.playlist_id) < count(*);
