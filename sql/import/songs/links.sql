-- Now that every song has an id: the song of each mention, and the aliases and genres it is given.

CREATE TABLE mention_songs AS
SELECT mention, id AS song_id FROM mention_keys JOIN wanted_songs USING (source, key);

CREATE VIEW wanted_identifiers AS
SELECT identifier AS alias, id AS song_id, identifier = key AS is_key
FROM shared_keys JOIN wanted_songs USING (key)
WHERE source = (SELECT shared_source FROM settings);

CREATE TABLE new_aliases AS
SELECT alias, song_id FROM wanted_identifiers ANTI JOIN stored_song_aliases USING (alias)
WHERE NOT is_key
ORDER BY alias;

CREATE TABLE dropped_aliases AS
SELECT alias FROM wanted_identifiers SEMI JOIN stored_song_aliases USING (alias) WHERE is_key;

CREATE VIEW new_song_credits AS
SELECT id AS song_id, g.credit FROM given_credits g JOIN wanted_songs USING (source, key)
EXCEPT FROM stored_song_credits;

CREATE VIEW new_credit_splits AS
SELECT coalesce(credit, artist) AS credit, min(split) AS artists, 'import' AS origin
FROM mentions
WHERE split IS NOT NULL AND strlen(coalesce(credit, artist)) <= 2000  -- It must fit in an index.
    AND coalesce(credit, artist) NOT IN (SELECT credit FROM stored_credit_splits)
GROUP BY 1;

CREATE TABLE given_genres AS
SELECT song_id, id AS genre_id, bool_or(kind = 'songs') AS replaces
FROM (SELECT mention, kind, unnest(genres) AS name FROM mentions)
JOIN mention_songs USING (mention)
JOIN spelled_genres USING (name)
WHERE id IS NOT NULL
GROUP BY ALL;

-- With `sync`, a file of songs that gives one of its own songs no genre takes its imported ones.
CREATE TABLE genreless_songs AS
SELECT DISTINCT song_id FROM mentions JOIN mention_songs USING (mention)
ANTI JOIN given_genres USING (song_id)
WHERE kind = 'songs' AND own_key IS NOT NULL AND is_cleared('genres');
