-- The rows that rate a song, and the listeners who gave them.

CREATE VIEW given_ratings AS
SELECT row_id, unit_key AS key, song_id, rating, moment
FROM entries JOIN mention_songs USING (mention)
WHERE stream IN (SELECT stream FROM streams WHERE kind = 'ratings');

CREATE TABLE given_listeners AS SELECT DISTINCT source, key FROM given_ratings, settings;
