-- What an application reads: one list per listener, ranked from 1 without gaps.
-- The model is that of the listener's arm in a running experiment, or else the default.
-- A listener who is new since the night gets the list stored under 0: the most rated songs.
SELECT f.run_id, pub.model,
       who.source AS listener_source, who.key AS listener_key,
       shown.rank, shown.song_source, shown.song_key, shown.artist, shown.title,
       shown.score, shown.origin, who.id AS listener_id, shown.song_id
FROM listeners who
JOIN published pub ON pub.model = coalesce(
    (SELECT armed.model
     FROM experiments e
     JOIN assignments x ON x.experiment_id = e.id AND x.unit_id = who.id
     JOIN arms ON arms.experiment_id = e.id AND arms.arm = x.arm
     JOIN published armed ON armed.model = arms.model
     WHERE e.unit = 'listener' AND e.stopped_at IS NULL
     LIMIT 1),
    (SELECT model FROM published WHERE serves_listeners)
)
JOIN fits f ON f.id = pub.fit_id
JOIN runs r ON r.id = f.run_id
JOIN listener_lists l ON l.fit_id = pub.fit_id AND l.listener_id = coalesce(
    (SELECT listener_id FROM listener_lists WHERE fit_id = pub.fit_id AND listener_id = who.id), 0
)
CROSS JOIN LATERAL (
    SELECT (row_number() OVER (ORDER BY item.place))::integer AS rank,
           s.source AS song_source, s.key AS song_key, a.name AS artist, s.title, item.score,
           CASE substr(l.origins, item.place::integer, 1) WHEN 'm' THEN 'model' ELSE 'fallback' END
               AS origin,
           s.id AS song_id
    FROM unnest(l.song_ids, l.scores) WITH ORDINALITY AS item (song_id, score, place)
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
    ) AND NOT EXISTS (
        SELECT 1 FROM ratings WHERE listener_id = who.id AND song_id = s.id
    )
) shown
WHERE shown.rank <= r.top
