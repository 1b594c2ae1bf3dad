-- What an application reads: one list per playlist, ranked from 1 without gaps.
-- The model is that of the playlist's arm in a running experiment, or else the default.
-- A playlist made since the night has no stored list, and is served popular songs.
SELECT f.run_id, pub.model,
       p.source AS playlist_source, p.key AS playlist_key, p.name AS playlist_name,
       shown.rank, shown.song_source, shown.song_key, shown.artist, shown.title,
       shown.score, shown.origin, p.id AS playlist_id, shown.song_id
FROM playlists p
JOIN published pub ON pub.model = coalesce(
    (SELECT armed.model
     FROM experiments e
     JOIN assignments x ON x.experiment_id = e.id AND x.unit_id = p.id
     JOIN arms ON arms.experiment_id = e.id AND arms.arm = x.arm
     JOIN published armed ON armed.model = arms.model
     WHERE e.unit = 'playlist' AND e.stopped_at IS NULL
     LIMIT 1),
    (SELECT model FROM published WHERE served)
)
JOIN fits f ON f.id = pub.fit_id
JOIN runs r ON r.id = f.run_id
LEFT JOIN lists l ON l.fit_id = pub.fit_id AND l.playlist_id = p.id
CROSS JOIN LATERAL (
    SELECT (row_number() OVER (ORDER BY item.place))::integer AS rank,
           s.source AS song_source, s.key AS song_key, a.name AS artist, s.title, item.score,
           CASE substr(l.origins, item.place::integer, 1) WHEN 'm' THEN 'model' ELSE 'fallback' END
               AS origin,
           s.id AS song_id
    FROM unnest(
        coalesce(l.song_ids, ARRAY(
            SELECT song_id FROM popular_songs
            WHERE run_id = f.run_id
            GROUP BY rank, song_id
            HAVING NOT bool_or(
                release_id IN (SELECT song_id FROM playlist_songs WHERE playlist_id = p.id)
            )
            ORDER BY rank
        )),
        l.scores
    ) WITH ORDINALITY AS item (song_id, score, place)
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
) shown
WHERE shown.rank <= r.top
