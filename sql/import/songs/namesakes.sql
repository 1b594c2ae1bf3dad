-- Keeps apart the songs of one album that have the same names, but other ids and lengths, as a
-- work's movements do. One keeps the names as its key. The others get `NAMES #ID`, and are found by
-- their ids. `moved_aliases` are those that a stored song must give up to them.

CREATE VIEW stored_shared_songs AS
FROM stored_songs WHERE source = (SELECT shared_source FROM settings);

CREATE TABLE stored_identifiers AS
SELECT id, key, key AS identifier FROM stored_shared_songs
UNION ALL
SELECT id, key, alias FROM stored_song_aliases JOIN stored_shared_songs ON id = song_id;

CREATE MACRO is_service_id(identifier) AS regexp_full_match(identifier, '(spotify|isrc|mbid):\S+');
CREATE MACRO services(ids) AS [split_part(id, ':', 1) FOR id IN ids];

CREATE TABLE recordings AS
SELECT
    mention, kind, name_key, lower(album) AS album, duration,
    list_sort([id FOR id IN identifiers IF is_service_id(id)]) AS ids
FROM mentions
WHERE length(name_key) < 450 AND ids <> [];  -- The longer key must still fit.

CREATE TABLE own_names AS
SELECT
    regexp_extract(named.identifier, '^(.*) #\S+$', 1) AS name_key, other.identifier AS id,
    named.identifier AS own_name
FROM stored_identifiers named JOIN stored_identifiers other USING (id)
WHERE regexp_matches(named.identifier, ' #(spotify|isrc|mbid):\S+$')
    AND is_service_id(other.identifier);

CREATE TABLE namesakes AS
WITH given AS (
    FROM recordings WHERE album IS NOT NULL AND duration IS NOT NULL AND mention NOT IN (
        SELECT mention FROM (SELECT *, unnest(ids) AS id FROM recordings)
        JOIN own_names USING (name_key, id)
    )
),
stored AS (
    SELECT named.identifier AS name_key, lower(album) AS album, duration, list(other.identifier) AS ids
    FROM stored_identifiers named
    JOIN stored_identifiers other USING (id)
    JOIN stored_shared_songs USING (id)
    WHERE named.identifier IN (SELECT name_key FROM given) AND is_service_id(other.identifier)
        AND duration IS NOT NULL
    GROUP BY ALL
),
-- The key goes to the recording that is as long as the stored song, or else to that song, or else to
-- the shortest.
keepers AS (
    SELECT DISTINCT ON (name_key, album) name_key, album, duration, ids
    FROM (
        SELECT name_key, album, given.duration, given.ids,
            if(abs(given.duration / stored.duration - 1) <= 0.05, 0, 2) AS precedence
        FROM given LEFT JOIN stored USING (name_key, album)
        UNION ALL
        SELECT *, 1 FROM stored
    )
    ORDER BY name_key, album, precedence, duration, ids
)
SELECT name_key, given.ids, name_key || ' #' || given.ids[1] AS own_name
FROM given JOIN keepers USING (name_key, album) LEFT JOIN stored USING (name_key, album)
WHERE abs(given.duration / keepers.duration - 1) > 0.05
    AND NOT list_has_any(given.ids, keepers.ids)
    AND list_has_any(services(given.ids), services(keepers.ids))
    -- Stored plays and ratings stay with their song, so importing them again must not divide it.
    AND NOT (kind IN ('plays', 'ratings') AND coalesce(list_has_any(given.ids, stored.ids), false));

INSERT INTO own_names SELECT name_key, unnest(ids), own_name FROM namesakes;

CREATE TABLE moved_aliases AS
SELECT DISTINCT other.identifier AS alias
FROM (SELECT name_key, unnest(ids) AS alias FROM namesakes) moved
JOIN stored_identifiers named ON named.identifier = name_key
JOIN stored_identifiers other ON other.id = named.id AND other.identifier = moved.alias;

DELETE FROM stored_identifiers WHERE identifier IN (FROM moved_aliases);
DELETE FROM stored_song_aliases WHERE alias IN (FROM moved_aliases);

UPDATE mentions SET name_key = own_name, identifiers = list_prepend(own_name, ids)
FROM (
    SELECT mention, ids, min(own_name) AS own_name
    FROM (SELECT *, unnest(ids) AS id FROM recordings) JOIN own_names USING (name_key, id)
    GROUP BY ALL
) renamed
WHERE mentions.mention = renamed.mention;
