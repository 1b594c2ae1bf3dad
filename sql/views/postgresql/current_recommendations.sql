-- Every model's published lists, a row per song. A blocked or deleted song leaves a gap in rank.
SELECT f.run_id, pub.model,
       p.source AS playlist_source, p.key AS playlist_key, p.name AS playlist_name,
       item.rank::integer AS rank,
       s.source AS song_source, s.key AS song_key, a.name AS artist, s.title,
       item.score,
       CASE substr(l.origins, item.rank::integer, 1) WHEN 'm' THEN 'model' ELSE 'fallback' END
           AS origin,
       p.id AS playlist_id, s.id AS song_id
FROM published pub
JOIN fits f ON f.id = pub.fit_id
JOIN lists l ON l.fit_id = pub.fit_id
JOIN playlists p ON p.id = l.playlist_id
CROSS JOIN LATERAL unnest(l.song_ids, l.scores) WITH ORDINALITY AS item (song_id, score, rank)
JOIN songs s ON s.id = item.song_id
LEFT JOIN artists a ON a.id = s.artist_id
WHERE NOT EXISTS (
    SELECT 1 FROM blocks b
    WHERE b.song_id = s.id AND (b.playlist_id IS NULL OR b.playlist_id = p.id)
      AND (b.expires_at IS NULL OR b.expires_at > statement_timestamp())
) AND NOT EXISTS (
    SELECT 1 FROM blocks b
    WHERE b.artist_id = s.artist_id AND (b.playlist_id IS NULL OR b.playlist_id = p.id)
      AND (b.expires_at IS NULL OR b.expires_at > statement_timestamp())
)
