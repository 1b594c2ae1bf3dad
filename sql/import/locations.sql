-- `dropped_locations` and `new_locations`: the changes to the source's rows in `song_locations`.
-- Returns how many are added, replaced, unchanged and cleared, and how many were stored.

-- Each song's latest location, and the person whose row gave it.
CREATE TABLE given_locations AS
SELECT song_id, settings.source, location, kind, if(kind = 'playlists', p.owner, unit_key) AS owner
FROM entries
JOIN mentions USING (mention)
JOIN mention_songs USING (mention)
LEFT JOIN wanted_playlists p ON p.key = unit_key, settings
WHERE location IS NOT NULL OR is_cleared('location')
QUALIFY 1 = row_number() OVER (PARTITION BY song_id ORDER BY location IS NULL, row_id DESC);

CREATE VIEW wanted_locations AS
SELECT song_id, source, location, owner FROM given_locations
WHERE kind <> 'songs' AND location IS NOT NULL;

CREATE TABLE new_locations AS
FROM wanted_locations EXCEPT SELECT song_id, source, location, owner FROM stored_song_locations;

-- An empty cell clears no location that another person gave.
CREATE TABLE cleared_locations AS
SELECT song_id, source
FROM stored_song_locations stored JOIN given_locations given USING (song_id, source)
WHERE kind <> 'songs' AND given.location IS NULL
    AND (stored.owner IS NULL OR stored.owner = given.owner);

-- Within a source the latest location stands, so one from `import songs` displaces the source's.
CREATE TABLE dropped_locations AS
SELECT song_id, source FROM stored_song_locations
WHERE song_id IN (
    SELECT song_id FROM new_locations
    UNION ALL SELECT song_id FROM cleared_locations
    UNION ALL SELECT song_id FROM given_locations WHERE kind = 'songs' AND location IS NOT NULL
);

SELECT
    count(*) FILTER (stored.song_id IS NULL),
    count(*) FILTER (stored.location <> wanted.location),
    count(*) FILTER (stored.location = wanted.location),
    (SELECT count(*) FROM cleared_locations),
    (SELECT count(*) FROM stored_song_locations)
FROM wanted_locations wanted LEFT JOIN stored_song_locations stored USING (song_id);
