-- DuckDB. Turns copies of the catalogue's tables into dense numbers and the cells of matrices.
-- DuckDB compares text as UTF-8 bytes, so the numbers owe nothing to the database's collation.
-- The joins drop orphans, which a SQLite client with foreign keys off can leave behind.

-- SQLite holds whatever another system wrote as a time, so one that is unreadable is unknown.
CREATE MACRO seconds(moment) AS epoch(try_cast(moment AS TIMESTAMPTZ));

CREATE TABLE playlist_rows AS
SELECT (row_number() OVER (ORDER BY source, key) - 1)::INTEGER AS number,
       id AS ids, source AS sources, key AS keys,
       is_taken_for_library(
           playlists.is_library, was_library, name,
           CASE WHEN strlen(song_ids) > library_songs() THEN list_unique(string_split(song_ids, ',')) END
       ) AS is_library,
       coalesce(name, '') AS names, coalesce(genre, '') AS genres,
       coalesce(greatest(seconds(modified_at), seconds(last_added_at)), 'NaN') AS times,
       coalesce(avoid, '') AS avoid
FROM playlists LEFT JOIN packed_entries ON playlist_id = id;

CREATE TABLE song_columns AS
WITH numbered AS (
    SELECT *, (row_number() OVER (ORDER BY key, source) - 1)::INTEGER AS key_order,
           coalesce(trim(title, ' -–—'), '') <> '' OR id IN (SELECT song_id FROM credited) AS named
    FROM songs
),
versions AS (
    SELECT id, min(key_order) OVER (PARTITION BY r.version_group) AS first
    FROM readings r JOIN numbered USING (id) WHERE r.version_group IS NOT NULL
),
-- Many albums are called "Greatest Hits", so the year helps to tell them apart.
albums AS (
    SELECT id, min(key_order) OVER (PARTITION BY lower(album), year) AS first
    FROM numbered WHERE album IS NOT NULL
)
SELECT key_order, id AS ids, source AS sources, key AS keys, coalesce(artist_id, -1) AS artist_ids,
       coalesce(versions.first, key_order)::BIGINT AS versions,
       coalesce(albums.first, -1) AS albums, coalesce(year, 'NaN') AS years,
       coalesce(seconds(released), 'NaN') AS released,
       coalesce(flags, '') AS flags,
       NOT named AND avg(named::INTEGER) OVER (PARTITION BY source) > 0.5 AS nameless
FROM numbered LEFT JOIN versions USING (id) LEFT JOIN albums USING (id);

CREATE TABLE genre_rows AS
SELECT (row_number() OVER (ORDER BY name) - 1)::INTEGER AS number, id, name
FROM genres
WHERE id IN (SELECT genre_id FROM song_genres);

CREATE VIEW entry_cells AS
SELECT e.row, e.place::INTEGER AS place, s.key_order AS song
FROM (SELECT number AS row, try_cast(unnest(parts) AS BIGINT) AS song_id,
             generate_subscripts(parts, 1) AS place
      FROM (SELECT playlist_id, string_split(song_ids, ',') AS parts FROM packed_entries)
      JOIN playlist_rows ON ids = playlist_id) e
JOIN song_columns s ON s.ids = e.song_id;

CREATE VIEW dated_cells AS
SELECT number AS rows, key_order AS songs, seconds AS times
FROM dated_entries
JOIN playlist_rows p ON p.ids = playlist_id
JOIN song_columns s ON s.ids = song_id
ORDER BY rows, times, songs;

CREATE VIEW genre_cells AS
SELECT g.number AS row, s.key_order AS song
FROM song_genres sg
JOIN genre_rows g ON g.id = sg.genre_id
JOIN song_columns s ON s.ids = sg.song_id;

CREATE TABLE artist_rows AS
SELECT (row_number() OVER (ORDER BY min(key_order), folded_name) - 1)::INTEGER AS number,
       arg_min(name, (name = upper(name), name)) AS names, folded_name AS folded_names
FROM credited JOIN song_columns ON ids = song_id
GROUP BY folded_name;

CREATE VIEW credit_cells AS
SELECT song_id AS song_ids, number AS artists
FROM credited JOIN artist_rows ON folded_names = folded_name SEMI JOIN song_columns ON ids = song_id;
