-- Each new or refilled playlist that nearly duplicates another, with that other one.
-- Comparing all pairs would take quadratic time. Instead, a playlist gets 12 sketches of 4 MinHashes,
-- and is compared with the first playlist that has each of them. At an overlap of 0.8 a pair shares
-- a sketch 998 times in 1,000, and equal playlists always do.

CREATE VIEW held AS
SELECT playlist_id AS id, song_id FROM wanted_playlist_songs
UNION ALL
FROM related_entries WHERE playlist_id NOT IN (SELECT id FROM wanted_playlists);

CREATE MACRO min_hash(song, salt) AS min(hash(song::BIGINT * 64 + salt));
CREATE MACRO sketch(song, n) AS
hash(min_hash(song, 4 * n), min_hash(song, 4 * n + 1),
     min_hash(song, 4 * n + 2), min_hash(song, 4 * n + 3));

CREATE TABLE sketches AS
SELECT id, unnest([sketch(song_id, 0), sketch(song_id, 1), sketch(song_id, 2), sketch(song_id, 3),
                   sketch(song_id, 4), sketch(song_id, 5), sketch(song_id, 6), sketch(song_id, 7),
                   sketch(song_id, 8), sketch(song_id, 9), sketch(song_id, 10), sketch(song_id, 11)
                  ]) AS sketch
FROM held GROUP BY id HAVING count(*) >= getvariable('min_songs');

CREATE TABLE near_duplicates AS
WITH
    firsts AS (SELECT sketch, min(id) AS first FROM sketches GROUP BY sketch HAVING count(*) > 1),
    pairs AS (SELECT DISTINCT id, first FROM sketches JOIN firsts USING (sketch) WHERE id > first),
    song_sets AS (
        SELECT id, list(DISTINCT song_id) AS songs FROM held
        WHERE id IN (SELECT unnest([id, first]) FROM pairs)
        GROUP BY id HAVING len(songs) >= getvariable('min_songs')
    ),
    written AS (SELECT DISTINCT playlist_id FROM new_playlist_songs)
SELECT pairs.id, min(first) AS original_id
FROM pairs JOIN song_sets a ON a.id = pairs.id JOIN song_sets b ON b.id = first
WHERE (pairs.id IN (FROM written) OR first IN (FROM written))
    AND len(list_intersect(a.songs, b.songs)) / len(list_distinct(a.songs || b.songs))
        >= getvariable('min_overlap')
GROUP BY pairs.id;

DROP TABLE sketches;
