-- `absent_songs`: the source's own songs that the input lacks.

CREATE TABLE absent_songs AS FROM source_songs ANTI JOIN wanted_songs USING (id);

-- How many songs would be lost, out of those that the source had before this import added its own.
CREATE VIEW losses AS
WITH added_songs AS (FROM wanted_songs ANTI JOIN stored_songs USING (id))
SELECT 'songs', (SELECT count(*) FROM absent_songs), count(*)
FROM source_songs ANTI JOIN added_songs USING (id);
