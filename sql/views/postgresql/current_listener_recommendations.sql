-- Every model's published lists for listeners, a row per song. A blocked song leaves a gap.
SELECT f.run_id, pub.model,
       who.source AS listener_source, who.key AS listener_key,
       item.rank::integer AS rank,
       s.source AS song_source, s.key AS song_key, a.name AS artist, s.title,
       item.score,
       CASE substr(l.origins, item.rank::integer, 1) WHEN 'm' THEN 'model' ELSE 'fallback' END
           AS origin,
       who.id AS listener_id, s.id AS song_id
FROM published pub
JOIN fits f ON f.id = pub.fit_id
JOIN listener_lists l ON l.fit_id = pub.fit_id
JOIN listeners who ON who.id = l.listener_id
CROSS JOIN LATERAL unnest(l.song_ids, l.scores) WITH ORDINALITY AS item (song_id, score, rank)
JOIN songs s ON s.id = item.song_id
LEFT JOIN artists a ON a.id = s.artist_id
WHERE NOT EXISTS (
    SELECT 1 FROM blocks b
    WHERE b.song_id = s.id AND b.playlist_id IS NULL
      AND (b.expires_at IS NULL OR b.expires_at > statement_timestamp())
) AND NOT EXISTS (
    SELECT 1 FROM blocks b
    WHERE b.artist_id = s.artist_id AND b.playlist_id IS NULL
      AND (b.expires_at IS NULL OR b.expires_at > statement_timestamp())
)
