-- `wanted_songs`: the mentioned songs as they should be. `merges`: stored songs that are one.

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

-- A collection's own song takes the latest names given. A shared song takes the best spelling of
-- the names in its key, whenever they came, so that the order of imports makes no difference.
-- `sync` clears only what is the source's own: a shared song has its details from every source.
CREATE MACRO unless_cleared(column_name, source, stored) AS
    if(is_cleared(column_name) AND source <> (SELECT shared_source FROM settings), NULL, stored);

CREATE TABLE descriptions AS
SELECT
    k.source, k.key, if(own_key IS NULL, -1, last_row_id) AS recency, name_key,
    title, a.id AS artist_id, a.key AS artist_key, credit
FROM mentions JOIN mention_keys k USING (mention) LEFT JOIN spelled_artists a ON a.name = artist
UNION ALL
SELECT
    source, s.key, -1, if(is_name_key(old_key), old_key, NULL),
    unless_cleared('title', s.source, title), unless_cleared('artist', s.source, artist_id),
    a.key, unless_cleared('artist', s.source, credit)
FROM known_songs s
LEFT JOIN stored_artists ON stored_artists.id = artist_id
LEFT JOIN spelled_artists a USING (name);

CREATE TABLE wanted_songs AS
WITH ids AS (SELECT source, key, min(id) AS id FROM known_songs GROUP BY ALL),
titles AS (
    SELECT source, key, title FROM descriptions
    WHERE title IS NOT NULL
    QUALIFY 1 = row_number() OVER (
        PARTITION BY source, key ORDER BY recency DESC, name_key, spelling_order(title)
    )
),
credits AS (
    SELECT source, key, artist_id, credit FROM descriptions
    WHERE artist_id IS NOT NULL OR credit IS NOT NULL
    QUALIFY 1 = row_number() OVER (
        PARTITION BY source, key
        ORDER BY recency DESC, name_key, artist_key, credit IS NULL, spelling_order(credit)
    )
),
locations AS (
    SELECT source, key, arg_max(location, recency) AS location
    FROM (
        SELECT k.source, k.key, location, last_row_id AS recency
        FROM mentions JOIN mention_keys k USING (mention)
        UNION ALL
        SELECT source, key, unless_cleared('location', k.source, location), -id FROM known_songs k
    )
    WHERE location IS NOT NULL
    GROUP BY ALL
)
FROM (SELECT DISTINCT source, key FROM mention_keys)
LEFT JOIN ids USING (source, key)
LEFT JOIN titles USING (source, key)
LEFT JOIN credits USING (source, key)
LEFT JOIN locations USING (source, key);

DROP TABLE descriptions;
