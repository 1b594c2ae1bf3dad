-- `dropped_genres` and `new_genres`. A given genre is stored as imported, whatever it was before,
-- and ends its song's inferred ones. A file of songs also replaces the song's other imported ones.

CREATE TABLE new_genres AS
SELECT song_id, genre_id, 'import' AS source
FROM given_genres
ANTI JOIN (FROM stored_song_genres WHERE source = 'import') USING (song_id, genre_id)
ORDER BY ALL;

CREATE TABLE dropped_genres AS
SELECT song_id, genre_id FROM stored_song_genres SEMI JOIN new_genres USING (song_id, genre_id)
UNION
SELECT song_id, genre_id FROM stored_song_genres ANTI JOIN given_genres USING (song_id, genre_id)
WHERE source = 'inferred' AND song_id IN (SELECT song_id FROM given_genres)
    OR source = 'import' AND song_id IN (
        SELECT song_id FROM given_genres WHERE replaces UNION ALL FROM genreless_songs
    );

INSERT INTO changed_songs (id)
SELECT song_id FROM new_genres UNION SELECT song_id FROM dropped_genres;
