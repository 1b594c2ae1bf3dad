-- The graph of shared songs' identifiers, stored and mentioned: its nodes, and then its edges.

CREATE MACRO is_name_key(identifier) AS
    NOT regexp_full_match(identifier, '(spotify|isrc|mbid|partial):\S+');

CREATE VIEW stored_shared_songs AS
FROM stored_songs WHERE source = (SELECT shared_source FROM settings);

CREATE TABLE links AS
SELECT identifiers[1] AS one, unnest(identifiers) AS other FROM mentions
UNION
SELECT key, key FROM stored_shared_songs
UNION
SELECT key, alias FROM stored_song_aliases JOIN stored_shared_songs ON id = song_id;

-- Numbered so that the least node of a song is its key: names come before services' ids.
CREATE TABLE identifiers AS
SELECT identifier, row_number() OVER (ORDER BY NOT is_name_key(identifier), identifier) - 1 AS node
FROM (SELECT DISTINCT other AS identifier FROM links);

SELECT a.node AS one, b.node AS other
FROM links JOIN identifiers a ON a.identifier = one JOIN identifiers b ON b.identifier = other
WHERE a.node <> b.node;
