-- Every model's published lists, a row per song. A blocked or deleted song leaves a gap in rank.
-- CROSS JOIN fixes the join order, so that one playlist is always found through indexes.
SELECT f.run_id, pub.model,
       p.source AS playlist_source, p.key AS playlist_key, p.name AS playlist_name,
       item.key + 1 AS rank,
       s.source AS song_source, s.key AS song_key, a.name AS artist, s.title,
       json_extract(l.scores, '$[' || item.key || ']') AS score,
       CASE substr(l.origins, item.key + 1, 1) WHEN 'm' THEN 'model' ELSE 'fallback' END AS origin,
       p.id AS playlist_id, s.id AS song_id
FROM published pub
CROSS JOIN fits f ON f.id = pub.fit_id
CROSS JOIN playlists p
CROSS JOIN lists l ON l.fit_id = pub.fit_id AND l.playlist_id = p.id
CROSS JOIN json_each(l.song_ids) item
CROSS JOIN songs s ON s.id = item.value
LEFT JOIN artists a ON a.id = s.artist_id
WHERE NOT EXISTS (
    SELECT 1 FROM blocks b
    WHERE b.song_id = s.id AND (b.playlist_id IS NULL OR b.playlist_id = p.id)
      AND (b.expires_at IS NULL OR julianday(b.expires_at) > julianday('now'))
) AND NOT EXISTS (
    SELECT 1 FROM blocks b
    WHERE b.artist_id = s.artist_id AND (b.playlist_id IS NULL OR b.playlist_id = p.id)
      AND (b.expires_at IS NULL OR julianday(b.expires_at) > julianday('now'))
)
