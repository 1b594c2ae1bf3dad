-- The key of each mention's song, and `merges`: the stored songs that turn out to be one.


CREATE TABLE shared_keys AS
WITH roots AS (SELECT node, min(node) OVER (PARTITION BY component) AS root FROM components)
SELECT i.identifier, r.identifier AS key
FROM roots JOIN identifiers i USING (node) JOIN identifiers r ON r.node = root;

CREATE TABLE mention_keys AS
SELECT mention, source, coalesce(own_key, key) AS key
FROM mentions LEFT JOIN shared_keys ON identifier = identifiers[1];

-- The stored songs that are mentioned, under the keys that they will have.
CREATE TABLE known_songs AS
WITH rekeyed AS (
    SELECT s.* REPLACE (if(s.source = shared_source, k.key, s.key) AS key), s.key AS old_key
    FROM stored_songs s LEFT JOIN shared_keys k ON identifier = s.key, settings
)
FROM rekeyed SEMI JOIN mention_keys USING (source, key);

CREATE TABLE merges AS
SELECT id AS song_id, min(id) OVER song AS survivor_id, old_key
FROM known_songs
WINDOW song AS (PARTITION BY source, key)
QUALIFY count(*) OVER song > 1;

-- `sync` clears only what is the source's own: a shared song has its details from every source.
CREATE MACRO unless_cleared(column_name, source, stored) AS
    if(is_cleared(column_name) AND source <> (SELECT shared_source FROM settings), NULL, stored);
