-- `carried_blocks`: what keeps a blocked artist's songs blocked when the import credits them to
-- somebody else, be it by a corrected name or by a merge.

CREATE TABLE recredited AS
SELECT wanted.id AS song_id, wanted.key, known.artist_id AS old_id, wanted.artist_id AS new_id
FROM known_songs known JOIN wanted_songs wanted USING (source, key)
WHERE known.artist_id IS DISTINCT FROM wanted.artist_id
    AND known.artist_id IN (SELECT artist_id FROM stored_blocks);

-- All of an artist's songs go to one name that had none: the artist was renamed. In any other case
-- the new artist may be somebody else, whose other songs nobody asked to block.
CREATE TABLE renamed AS
SELECT old_id, any_value(new_id) AS new_id
FROM recredited JOIN song_counts ON artist_id = old_id
GROUP BY old_id, songs
HAVING count(*) = songs AND count(new_id) = songs AND count(DISTINCT new_id) = 1
    AND any_value(new_id) NOT IN (SELECT artist_id FROM song_counts);

CREATE TABLE carried_blocks AS
WITH targets AS (
    SELECT old_id, new_id, NULL::INTEGER AS song_id, new_id AS artist_id, NULL::VARCHAR AS key
    FROM renamed
    UNION
    SELECT old_id, new_id, song_id, NULL, key FROM recredited ANTI JOIN renamed USING (old_id)
)
SELECT t.*, b.playlist_id, b.listener_id, b.expires_at, b.reason
FROM targets t JOIN stored_blocks b ON b.artist_id = old_id
WHERE NOT EXISTS (
    FROM stored_blocks same
    WHERE (same.song_id = t.song_id OR same.artist_id = t.new_id)
        AND same.playlist_id IS NOT DISTINCT FROM b.playlist_id
        AND same.listener_id IS NOT DISTINCT FROM b.listener_id
        AND same.expires_at IS NOT DISTINCT FROM b.expires_at
)
ORDER BY ALL;
