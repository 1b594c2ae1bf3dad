-- The listeners who have a row with a song.

CREATE TABLE given_listeners AS
SELECT DISTINCT source, unit_key AS key FROM entries SEMI JOIN mention_songs USING (mention), settings
WHERE stream IN (SELECT stream FROM streams WHERE kind = 'plays');
