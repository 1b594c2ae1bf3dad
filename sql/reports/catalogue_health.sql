-- What the catalogue holds, and what in it gives the models little to go on.
WITH sizes AS (
    SELECT count(*) AS used, count(CASE WHEN n < 10 THEN 1 END) AS short, max(n) AS longest,
           sum(n) AS entries
    FROM (SELECT count(*) AS n FROM playlist_songs GROUP BY playlist_id) each_playlist
), uses AS (
    SELECT count(*) AS used, count(CASE WHEN n = 1 THEN 1 END) AS once
    FROM (SELECT count(*) AS n FROM playlist_songs GROUP BY song_id) each_song
), p AS (
    SELECT count(*) AS n, count(CASE WHEN is_library THEN 1 END) AS libraries FROM playlists
), s AS (
    SELECT count(*) AS n, count(title) AS titled, count(artist_id) AS credited,
           (SELECT count(DISTINCT song_id) FROM song_genres) AS with_genre
    FROM songs
), facts (place, what, count, total) AS (
    SELECT 1, 'playlists', n, CAST(NULL AS BIGINT) FROM p
    UNION ALL SELECT 2, 'playlists that are libraries', libraries, n FROM p
    UNION ALL SELECT 3, 'playlists without songs', n - used, n FROM p, sizes
    UNION ALL SELECT 4, 'playlists of 1 to 9 entries', short, n FROM p, sizes
    UNION ALL SELECT 5, 'entries, with repeats', coalesce(entries, 0), NULL FROM sizes
    UNION ALL SELECT 6, 'entries of the longest playlist', coalesce(longest, 0), NULL FROM sizes
    UNION ALL SELECT 7, 'songs', n, NULL FROM s
    UNION ALL SELECT 8, 'songs in no playlist', n - used, n FROM s, uses
    UNION ALL SELECT 9, 'songs with one entry', once, n FROM s, uses
    UNION ALL SELECT 10, 'songs without a title', n - titled, n FROM s
    UNION ALL SELECT 11, 'songs without an artist', n - credited, n FROM s
    UNION ALL SELECT 12, 'songs without a genre', n - with_genre, n FROM s
    UNION ALL SELECT 13, 'listeners', count(*), NULL FROM listeners
    UNION ALL SELECT 14, 'ratings', count(*), NULL FROM ratings
    UNION ALL SELECT 15, 'plays', coalesce(sum(plays), 0), NULL FROM plays
)
SELECT what, count, count * 1.0 / nullif(total, 0) AS share
FROM facts
ORDER BY place;
