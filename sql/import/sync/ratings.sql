-- `absent_ratings`: those of the source that the input lacks. `absent_listeners` have no others.
-- `losses`: what would be lost, and out of how many.

-- One person's ratings say nothing about the source's other listeners.
DELETE FROM source_listeners
WHERE key NOT IN (SELECT unit_key FROM entries WHERE unit_key IS NOT NULL)
    AND key NOT IN (SELECT listener FROM streams WHERE listener IS NOT NULL)
    AND NOT EXISTS (FROM streams WHERE kind = 'ratings' AND listener IS NULL);
DELETE FROM source_ratings WHERE listener_id NOT IN (SELECT id FROM source_listeners);

CREATE VIEW still_rated AS
SELECT id AS listener_id, song_id
FROM entries JOIN source_listeners ON key = unit_key JOIN mention_songs USING (mention)
WHERE stream IN (SELECT stream FROM streams WHERE kind = 'ratings');

CREATE TABLE absent_ratings AS
SELECT listener_id, song_id FROM source_ratings ANTI JOIN still_rated USING (listener_id, song_id);

CREATE TABLE absent_listeners AS FROM source_listeners ANTI JOIN still_rated ON id = listener_id;

CREATE VIEW losses AS
SELECT 'ratings', (SELECT count(*) FROM absent_ratings), count(*) FROM source_ratings;
