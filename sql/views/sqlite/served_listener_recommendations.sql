-- What an application reads: one list per listener, ranked from 1 without gaps.
-- The model is that of the listener's arm in a running experiment, or else the default.
-- A listener who is new since the night gets the list stored under 0: the most rated songs.
SELECT f.run_id, pub.model,
       who.source AS listener_source, who.key AS listener_key,
       shown.key + 1 AS rank,
       s.source AS song_source, s.key AS song_key, a.name AS artist, s.title,
       json_extract(l.scores, '$[' || json_extract(shown.value, '$[0]') || ']') AS score,
       CASE substr(l.origins, json_extract(shown.value, '$[0]') + 1, 1)
           WHEN 'm' THEN 'model' ELSE 'fallback'
       END AS origin,
       who.id AS listener_id, s.id AS song_id
FROM listeners who
CROSS JOIN published pub ON pub.model = coalesce(
    (SELECT armed.model
     FROM experiments e
     JOIN assignments x ON x.experiment_id = e.id AND x.unit_id = who.id
     JOIN arms ON arms.experiment_id = e.id AND arms.arm = x.arm
     JOIN published armed ON armed.model = arms.model
     WHERE e.unit = 'listener' AND e.stopped_at IS NULL
     LIMIT 1),
    (SELECT model FROM published WHERE serves_listeners)
)
CROSS JOIN fits f ON f.id = pub.fit_id
CROSS JOIN runs r ON r.id = f.run_id
CROSS JOIN listener_lists l ON l.fit_id = pub.fit_id AND l.listener_id = coalesce(
    (SELECT listener_id FROM listener_lists WHERE fit_id = pub.fit_id AND listener_id = who.id), 0
)
CROSS JOIN json_each((
    SELECT json_group_array(json_array(item.key, item.value))
    FROM json_each(l.song_ids) item
    CROSS JOIN songs s ON s.id = item.value
    WHERE NOT EXISTS (
        SELECT 1 FROM blocks b
        WHERE b.song_id = s.id AND b.playlist_id IS NULL
          AND (b.expires_at IS NULL OR julianday(b.expires_at) > julianday('now'))
    ) AND NOT EXISTS (
        SELECT 1 FROM blocks b
        WHERE b.artist_id = s.artist_id AND b.playlist_id IS NULL
          AND (b.expires_at IS NULL OR julianday(b.expires_at) > julianday('now'))
    ) AND NOT EXISTS (
        SELECT 1 FROM ratings WHERE listener_id = who.id AND song_id = s.id
    )
)) shown
CROSS JOIN songs s ON s.id = json_extract(shown.value, '$[1]')
LEFT JOIN artists a ON a.id = s.artist_id
WHERE shown.key < r.top
