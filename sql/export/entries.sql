-- The rows of a view of lists, with each song's ids at services and its place on disk.
-- A service's id is an alias, or the key itself for a shared song that has no names.
SELECT run_id, model, playlist_id, playlist_source, playlist_key, playlist_name, rank,
       song_source, song_key, coalesce(s.credit, r.artist), r.title, score, origin,
       (SELECT min(substr(alias, 9)) FROM (
            SELECT alias FROM song_aliases WHERE song_id = s.id UNION ALL SELECT s.key
        ) known WHERE alias LIKE 'spotify:%' AND length(alias) = 30),
       (SELECT min(substr(alias, 6)) FROM (
            SELECT alias FROM song_aliases WHERE song_id = s.id UNION ALL SELECT s.key
        ) known WHERE alias LIKE 'isrc:%' AND length(alias) = 17),
       (SELECT min(substr(alias, 6)) FROM (
            SELECT alias FROM song_aliases WHERE song_id = s.id UNION ALL SELECT s.key
        ) known WHERE alias LIKE 'mbid:%' AND length(alias) = 41),
       s.location, r.album, r.year, r.duration, r.flags
FROM {view} r
CROSS JOIN songs s
WHERE s.id = r.song_id{filters}
ORDER BY playlist_id, rank
