-- Each new or refilled playlist that nearly duplicates another, with that other one.
-- Comparing all pairs would take quadratic time. Instead, a playlist gets 12 sketches of 4 MinHashes,
-- and is compared with the first playlist that has each of them. At an overlap of 0.8 a pair shares
-- a sketch 998 times in 1,000, and equal playlists always do.

CREATE TABLE song_sets AS
SELECT playlist_id AS id, list(DISTINCT song_id) AS songs
FROM (
    SELECT playlist_id, song_id FROM wanted_playlist_songs
    UNION ALL
    FROM related_entries WHERE playlist_id NOT IN (SELECT id FROM wanted_playlists)
)
GROUP BY playlist_id
HAVING len(songs) >= getvariable('min_songs');

CREATE MACRO min_hash(songs, salt) AS
list_min(list_transform(songs, lambda song: hash(song::BIGINT * 64 + salt)));

CREATE TABLE sketches AS
SELECT id, hash(min_hash(songs, salt), min_hash(songs, salt + 1),
                min_hash(songs, salt + 2), min_hash(songs, salt + 3)) AS sketch
FROM song_sets, range(0, 48, 4) AS salts (salt);

CREATE TABLE twins AS
WITH
    firsts AS (SELECT sketch, min(id) AS first FROM sketches GROUP BY sketch HAVING count(*) > 1),
    pairs AS (SELECT DISTINCT id, first FROM sketches JOIN firsts USING (sketch) WHERE id > first),
    written AS (SELECT DISTINCT playlist_id FROM new_playlist_songs)
SELECT pairs.id, min(first) AS twin_id
FROM pairs JOIN song_sets a ON a.id = pairs.id JOIN song_sets b ON b.id = first
WHERE (pairs.id IN (FROM written) OR first IN (FROM written))
    AND len(list_intersect(a.songs, b.songs)) / len(list_distinct(a.songs || b.songs))
        >= getvariable('min_overlap')
GROUP BY pairs.id;

DROP TABLE sketches;
DROP TABLE song_sets;
