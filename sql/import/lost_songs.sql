-- How many songs would be lost, out of those that the source had before this import added its own.

WITH added_songs AS (FROM wanted_songs ANTI JOIN stored_songs USING (id))
SELECT 'songs', (SELECT count(*) FROM absent_songs), count(*)
FROM source_songs ANTI JOIN added_songs USING (id);
