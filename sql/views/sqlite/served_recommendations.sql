-- What an application reads: one list per playlist, ranked from 1 without gaps.
-- The model is that of the playlist's arm in a running experiment, or else the default.
-- A playlist made since the night has no stored list, and is served popular songs.
-- SQLite has no LATERAL: json_each over a subquery numbers the songs that are left to show.
SELECT f.run_id, pub.model,
       p.source AS playlist_source, p.key AS playlist_key, p.name AS playlist_name,
       shown.key + 1 AS rank,
       s.source AS song_source, s.key AS song_key, a.name AS artist, s.title,
       json_extract(l.scores, '$[' || json_extract(shown.value, '$[0]') || ']') AS score,
       CASE substr(l.origins, json_extract(shown.value, '$[0]') + 1, 1)
           WHEN 'm' THEN 'model' ELSE 'fallback'
       END AS origin,
       p.id AS playlist_id, s.id AS song_id
FROM playlists p
CROSS JOIN published pub ON pub.model = coalesce(
    (SELECT armed.model
     FROM experiments e
     JOIN assignments x ON x.experiment_id = e.id AND x.unit_id = p.id
     JOIN arms ON arms.experiment_id = e.id AND arms.arm = x.arm
     JOIN published armed ON armed.model = arms.model
     WHERE e.unit = 'playlist' AND e.stopped_at IS NULL
     LIMIT 1),
    (SELECT model FROM published WHERE served)
)
CROSS JOIN fits f ON f.id = pub.fit_id
CROSS JOIN runs r ON r.id = f.run_id
LEFT JOIN lists l ON l.fit_id = pub.fit_id AND l.playlist_id = p.id
CROSS JOIN json_each((
    SELECT json_group_array(json_array(item.key, item.value))
    FROM json_each(coalesce(l.song_ids, (
        SELECT json_group_array(song_id) FROM (
            SELECT song_id FROM popular_songs
            WHERE run_id = f.run_id
            GROUP BY rank, song_id
            HAVING NOT max(
                release_id IN (SELECT song_id FROM playlist_songs WHERE playlist_id = p.id)
            )
            ORDER BY rank
        )
    ))) item
    CROSS JOIN songs s ON s.id = item.value
    WHERE NOT EXISTS (
        SELECT 1 FROM blocks b
        WHERE b.song_id = s.id AND (b.playlist_id IS NULL OR b.playlist_id = p.id)
          AND (b.expires_at IS NULL OR julianday(b.expires_at) > julianday('now'))
    ) AND NOT EXISTS (
        SELECT 1 FROM blocks b
        WHERE b.artist_id = s.artist_id AND (b.playlist_id IS NULL OR b.playlist_id = p.id)
          AND (b.expires_at IS NULL OR julianday(b.expires_at) > julianday('now'))
    )
)) shown
CROSS JOIN songs s ON s.id = json_extract(shown.value, '$[1]')
LEFT JOIN artists a ON a.id = s.artist_id
WHERE shown.key < r.top
