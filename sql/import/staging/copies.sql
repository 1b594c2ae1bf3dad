-- Deals with playlists that are in several streams. They are copies if each stream holds whole
-- playlists, or if two of them fill the same position: all but the latest are then dropped.
-- Otherwise they are parts, and are joined. Returns a count and an example of each case.

CREATE TABLE repeated_playlists AS
SELECT
    key,
    any_value(name) AS name,
    bool_and(has_whole_playlists) AS are_copies,
    first(
        stream ORDER BY try_cast(exported_at AS TIMESTAMPTZ) DESC, modified DESC, stream DESC
    ) AS latest
FROM playlist_keys JOIN streams USING (stream)
GROUP BY key
HAVING count(DISTINCT stream) > 1;

UPDATE repeated_playlists SET are_copies = true WHERE key IN (
    SELECT unit_key FROM staged SEMI JOIN repeated_playlists ON key = unit_key
    WHERE kind = 'playlists' AND position_value IS NOT NULL
    GROUP BY unit_key, position_value
    HAVING count(DISTINCT stream) > 1
);

DELETE FROM cells WHERE rowid IN (
    SELECT row_id FROM staged JOIN repeated_playlists ON key = unit_key
    WHERE kind = 'playlists' AND are_copies AND stream <> latest
);
DELETE FROM playlist_keys k USING repeated_playlists r
WHERE k.key = r.key AND are_copies AND stream <> latest;

SELECT are_copies, count(*), min(key), first(name ORDER BY key), first(latest ORDER BY key)
FROM repeated_playlists GROUP BY are_copies ORDER BY are_copies;
