-- The graph of shared songs' identifiers, stored and mentioned: `identifiers` are its nodes, and
-- `edges` join those of one song.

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

CREATE TABLE links AS
SELECT identifiers[1] AS one, unnest(identifiers) AS other FROM mentions
UNION
SELECT key, identifier FROM stored_identifiers;

-- Numbered so that the least node of a song is its key: names come before services' ids.
CREATE TABLE identifiers AS
SELECT identifier, row_number() OVER (ORDER BY NOT is_name_key(identifier), identifier) - 1 AS node
FROM (SELECT DISTINCT other AS identifier FROM links);

CREATE TABLE edges AS
SELECT a.node AS one, b.node AS other
FROM links JOIN identifiers a ON a.identifier = one JOIN identifiers b ON b.identifier = other
WHERE a.node <> b.node;
