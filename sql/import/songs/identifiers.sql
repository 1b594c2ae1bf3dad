-- The graph of shared songs' identifiers, stored and mentioned: its nodes, and then its edges.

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
