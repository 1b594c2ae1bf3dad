-- Decides which of the mentions' identifiers may link songs.

CREATE VIEW stored_shared_songs AS
FROM stored_songs WHERE source = (SELECT shared_source FROM settings);

CREATE TABLE stored_identifiers AS
SELECT id, key, key AS identifier FROM stored_shared_songs
UNION ALL
SELECT id, key, alias FROM stored_song_aliases JOIN stored_shared_songs ON id = song_id;

-- `contested_isrcs`: those on songs whose names and Spotify ids both differ. Labels do reuse an
-- ISRC, for a work's movements or by mistake.
CREATE TABLE contested_isrcs AS
WITH claims AS (
    SELECT isrc, name_key, spotify FROM mentions
    WHERE own_key IS NULL AND isrc IS NOT NULL AND name_key IS NOT NULL AND spotify IS NOT NULL
)
SELECT isrc, list_sort(list(DISTINCT name_key)) AS names FROM claims
GROUP BY isrc
HAVING count(DISTINCT name_key) > 1 AND count(DISTINCT spotify) > 1
UNION ALL
SELECT isrc, [owner.key, name_key] FROM claims
JOIN stored_identifiers owner ON owner.identifier = isrc
LEFT JOIN stored_identifiers by_name ON by_name.identifier = name_key
LEFT JOIN stored_identifiers by_id ON by_id.identifier = spotify
WHERE is_name_key(owner.key)
    AND owner.id IN (SELECT id FROM stored_identifiers WHERE starts_with(identifier, 'spotify:'))
    AND by_name.id IS DISTINCT FROM owner.id AND by_id.id IS DISTINCT FROM owner.id;

UPDATE mentions SET identifiers = [i FOR i IN identifiers IF i <> isrc]
WHERE isrc IN (SELECT isrc FROM contested_isrcs) AND name_key IS NOT NULL AND spotify IS NOT NULL;
