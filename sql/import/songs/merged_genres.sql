-- Runs on the database. A merged song that has a genre of its own needs no inferred ones.

DELETE FROM song_genres
WHERE source = 'inferred' AND song_id IN (
    SELECT song_id FROM song_genres
    WHERE source <> 'inferred' AND song_id IN (SELECT survivor_id FROM incoming)
);
