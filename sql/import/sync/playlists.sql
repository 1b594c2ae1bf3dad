-- `absent_playlists`: the source's playlists that the input lacks.
-- `losses`: what would be lost, and out of how many. A song that moves in its playlist is not.

-- One person's playlists say nothing about those of others.
DELETE FROM source_playlists
WHERE EXISTS (FROM streams WHERE listener IS NOT NULL)
    AND NOT EXISTS (FROM playlist_keys JOIN streams USING (stream) WHERE listener IS NULL)
    AND NOT coalesce(owner IN (SELECT listener FROM streams), false)
    AND key NOT IN (SELECT key FROM playlist_keys);
DELETE FROM source_entries WHERE playlist_id NOT IN (SELECT id FROM source_playlists);

CREATE TABLE absent_playlists AS FROM source_playlists ANTI JOIN playlist_keys USING (key);

CREATE VIEW losses AS
WITH given_entries AS (
    SELECT id AS playlist_id, song_id
    FROM entries JOIN source_playlists ON key = unit_key JOIN mention_songs USING (mention)
    WHERE stream IN (SELECT stream FROM streams WHERE kind = 'playlists')
),
absent_entries AS (FROM source_entries ANTI JOIN given_entries USING (playlist_id, song_id))
SELECT 'playlists', (SELECT count(*) FROM absent_playlists), count(*) FROM source_playlists
UNION ALL
SELECT 'playlist entries', (SELECT count(*) FROM absent_entries), count(*) FROM source_entries;
