-- Runs on the database. Each song with its ids at services and everybody's location.
-- A service's id is an alias, or the key itself for a shared song that has no names.
SELECT s.id, s.source, s.key, coalesce(s.credit, a.name), s.title,
       (SELECT min(substr(alias, 9)) FROM (
            SELECT alias FROM song_aliases WHERE song_id = s.id UNION ALL SELECT s.key
        ) known WHERE substr(alias, 1, 8) = 'spotify:' AND length(alias) = 30),
       (SELECT min(substr(alias, 6)) FROM (
            SELECT alias FROM song_aliases WHERE song_id = s.id UNION ALL SELECT s.key
        ) known WHERE substr(alias, 1, 5) = 'isrc:' AND length(alias) = 17),
       (SELECT min(substr(alias, 6)) FROM (
            SELECT alias FROM song_aliases WHERE song_id = s.id UNION ALL SELECT s.key
        ) known WHERE substr(alias, 1, 5) = 'mbid:' AND length(alias) = 41),
       s.location, s.album, s.year, s.duration, s.flags, s.version_group
FROM songs s LEFT JOIN artists a ON a.id = s.artist_id
