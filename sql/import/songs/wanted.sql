-- `wanted_songs`: the mentioned songs as they should be.

-- A collection's own song takes the latest names given. A shared song takes the best spelling of
-- the names in its key, whenever they came, so that the order of imports makes no difference.
CREATE TABLE descriptions AS
SELECT
    k.source, k.key, if(own_key IS NULL, -1, last_row_id) AS recency, name_key,
    title, a.id AS artist_id, a.key AS artist_key, credit
FROM mentions JOIN mention_keys k USING (mention) LEFT JOIN spelled_artists a ON a.name = artist
UNION ALL
SELECT
    source, s.key, -1,
    if(is_name_key(old_key), old_key, NULL),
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
-- This location is everybody's, so only a file of songs sets or clears it.
locations AS (
    SELECT source, key, arg_max(location, recency) AS location
    FROM (
        SELECT k.source, k.key, location, last_row_id AS recency
        FROM mentions JOIN mention_keys k USING (mention)
        WHERE kind = 'songs'
        UNION ALL
        SELECT source, key,
            if(are_songs, unless_cleared('location', k.source, location), location), -id
        FROM known_songs k, (SELECT bool_and(kind = 'songs') AS are_songs FROM streams)
    )
    WHERE location IS NOT NULL
    GROUP BY ALL
)
FROM (SELECT DISTINCT source, key FROM mention_keys)
LEFT JOIN ids USING (source, key)
LEFT JOIN titles USING (source, key)
LEFT JOIN credits USING (source, key)
LEFT JOIN locations USING (source, key)
LEFT JOIN song_details USING (source, key);

-- One title may come with different guests. All its credits are then kept.
CREATE TABLE given_credits AS
SELECT DISTINCT source, key, d.credit
FROM descriptions d JOIN wanted_songs w USING (source, key, artist_id)
WHERE source = (SELECT shared_source FROM settings)
    AND d.credit IS NOT NULL AND strlen(d.credit) <= 2000  -- It must fit in an index.
QUALIFY count(DISTINCT lower(d.credit)) OVER (PARTITION BY key) > 1;

DROP TABLE descriptions;
