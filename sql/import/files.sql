-- The changes to `song_files` after a scan, and to the locations that named those files.
-- Returns how many files are replaced, how many songs lose their last file, and how many had one.

-- The scan is the first stream. A table beside it may name the same paths.
CREATE TABLE new_files AS
SELECT path, settings.source, song_id, size, modified
FROM entries
JOIN mentions USING (mention)
JOIN mention_songs USING (mention)
JOIN read_files ON path = location, settings
WHERE stream = 0
ORDER BY path;

CREATE VIEW source_files AS FROM stored_files SEMI JOIN settings USING (source);
CREATE VIEW replaced_files AS FROM source_files SEMI JOIN read_files USING (path);

CREATE TABLE present_files AS
SELECT path, song_id FROM new_files
UNION ALL
SELECT path, song_id FROM stored_files
WHERE path NOT IN (SELECT path FROM read_files UNION ALL FROM missing_files);

-- A missing file whose song has another has moved, or was a copy. That needs no `sync`.
CREATE TABLE removed_files AS
FROM source_files SEMI JOIN missing_files USING (path)
WHERE (SELECT sync FROM settings) OR song_id IN (SELECT song_id FROM present_files);

CREATE VIEW dropped_files AS FROM replaced_files UNION ALL FROM removed_files;

-- These paths no longer hold the song. A file whose tags have changed may now hold another.
CREATE TABLE outdated_locations AS
SELECT song_id, path AS location FROM dropped_files EXCEPT SELECT song_id, path FROM present_files;

CREATE VIEW relocated_songs AS
SELECT song_id AS id, min(present.path) AS location
FROM (FROM stored_files SEMI JOIN outdated_locations USING (song_id, location))
LEFT JOIN present_files present USING (song_id)
GROUP BY song_id;

SELECT
    (SELECT count(*) FROM replaced_files),
    (SELECT count(DISTINCT song_id) FROM removed_files ANTI JOIN present_files USING (song_id)),
    (SELECT count(DISTINCT song_id) FROM source_files);
