-- `mentions`: what identifies and describes each mentioned song. A mention has the collection's
-- `own_key`, or else the `identifiers` of a shared song.
-- Returns how many rows have no song, and how many have a malformed service id.

CREATE MACRO identifier(service, cell, pattern) AS
    service || ':' || nullif(regexp_extract(cell, '^' || pattern || '$', 1), '');
CREATE MACRO spotify_identifier(cell) AS identifier(
    'spotify', cell,
    '(?:spotify:track:|(?:https?://)?open\.spotify\.com/(?:[\w-]+/)?track/)?'
        || '([0-9A-Za-z]{22})(?:\?.*)?'
);

CREATE TABLE mentions AS
WITH service_ids AS (
    SELECT
        *,
        spotify_identifier(spotify_id) AS by_spotify,
        spotify_identifier(track_id) AS by_track,
        identifier('isrc', upper(replace(isrc, '-', '')), '([A-Z]{2}[A-Z0-9]{3}\d{7})') AS by_isrc,
        identifier('mbid', lower(mbid), '([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})') AS by_mbid
    FROM raw_mentions
)
SELECT
    s.mention,
    coalesce(song_id, if(by_track IS NULL, track_id, NULL)) AS own_key,
    if(own_key IS NULL, shared_source, settings.source) AS source,
    if(own_key IS NULL, list_distinct(list_concat(
        [name_key, by_spotify, by_track, by_isrc, by_mbid], string_split(other_keys, chr(31))
    )), []) AS identifiers,
    n.* EXCLUDE (last_row_id, other_keys),
    list_distinct([by_spotify, by_track])[1] AS spotify,
    by_isrc AS isrc,
    genre_list(s.genres) AS genres,
    NOT contains(s.genres, '|') AS genres_may_be_joined,
    location,
    readable_text(album) AS album,
    coalesce(year_in(year), year_in(released)) AS year,
    day_in(coalesce(released, year)) AS released,
    coalesce(seconds_in_ms(duration_ms), seconds_in(duration)) AS duration,
    flags_in(readable_text(flags)) AS flags,
    truth_in(explicit) AS explicit,
    kind,
    last_row_id,
    row_count,
    own_key IS NULL AND (
        (spotify_id IS NOT NULL AND by_spotify IS NULL)
        OR (s.isrc IS NOT NULL AND by_isrc IS NULL)
        OR (mbid IS NOT NULL AND by_mbid IS NULL)
    ) AS has_malformed_id
FROM service_ids s LEFT JOIN mention_names n USING (last_row_id), settings;

DROP TABLE raw_mentions;
DROP TABLE mention_names;

CREATE TABLE unidentified AS FROM mentions WHERE own_key IS NULL AND identifiers = [];
DELETE FROM mentions WHERE mention IN (SELECT mention FROM unidentified);

-- One name alone cannot show that two rows are one song, so each such row becomes a mention of its
-- own. Its identifier comes from where it stands, so that the next import finds the same song.
-- Plays repeat their songs, so one listener's plays with the same name are of one song.
CREATE TABLE partial_identifiers AS
WITH with_one_name AS (
    SELECT mention, kind, lower(coalesce(link_name, title, artist)) AS name FROM unidentified
)
SELECT row_id, mention, 'partial:' || md5(concat_ws(
    chr(0), settings.source, kind, unit_key, name,
    if(kind = 'plays', 1, row_number() OVER (PARTITION BY kind, unit_key, name ORDER BY row_id))
)) AS identifier
FROM entries JOIN with_one_name USING (mention), settings
WHERE name IS NOT NULL;

INSERT INTO mentions
SELECT u.* REPLACE (md5_number(identifier) AS mention, [identifier] AS identifiers, 1 AS row_count)
FROM partial_identifiers JOIN unidentified u USING (mention)
QUALIFY 1 = row_number() OVER (PARTITION BY identifier ORDER BY row_id);

UPDATE entries SET mention = md5_number(identifier)
FROM partial_identifiers
WHERE entries.row_id = partial_identifiers.row_id;

WITH songless AS (FROM unidentified WHERE coalesce(link_name, title, artist) IS NULL)
SELECT
    (SELECT sum(row_count) FROM songless),
    (SELECT sum(row_count) FROM (FROM mentions UNION ALL FROM songless) WHERE has_malformed_id);
