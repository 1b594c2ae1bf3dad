-- A file of songs replaces the genres of each song that it gives any. Other files only add.

CREATE TABLE new_genres AS
SELECT song_id, genre_id FROM given_genres ANTI JOIN stored_song_genres USING (song_id, genre_id)
ORDER BY ALL;

CREATE TABLE dropped_genres AS
FROM stored_song_genres ANTI JOIN given_genres USING (song_id, genre_id)
WHERE song_id IN (SELECT song_id FROM given_genres WHERE replaces);

INSERT INTO changed_songs (id)
SELECT song_id FROM new_genres UNION SELECT song_id FROM dropped_genres;
