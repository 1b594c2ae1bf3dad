-- Every model's published lists for listeners, a row per song. A blocked song leaves a gap.
-- CROSS JOIN fixes the join order, so that one listener is always found through indexes.
SELECT f.run_id, pub.model,
       who.source AS listener_source, who.key AS listener_key,
       item.key + 1 AS rank,
       s.source AS song_source, s.key AS song_key, a.name AS artist, s.title,
       json_extract(l.scores, '$[' || item.key || ']') AS score,
       CASE substr(l.origins, item.key + 1, 1) WHEN 'm' THEN 'model' ELSE 'fallback' END AS origin,
       who.id AS listener_id, s.id AS song_id
FROM published pub
CROSS JOIN fits f ON f.id = pub.fit_id
CROSS JOIN listeners who
CROSS JOIN listener_lists l ON l.fit_id = pub.fit_id AND l.listener_id = who.id
CROSS JOIN json_each(l.song_ids) item
CROSS JOIN songs s ON s.id = item.value
LEFT JOIN artists a ON a.id = s.artist_id
WHERE NOT EXISTS (
    SELECT 1 FROM blocks b
    WHERE b.song_id = s.id AND b.playlist_id IS NULL
      AND (b.expires_at IS NULL OR julianday(b.expires_at) > julianday('now'))
) AND NOT EXISTS (
    SELECT 1 FROM blocks b
    WHERE b.artist_id = s.artist_id AND b.playlist_id IS NULL
      AND (b.expires_at IS NULL OR julianday(b.expires_at) > julianday('now'))
)
