-- How much each model's published lists differ from those of its run before.
-- It reads up to 500 playlists, spread evenly. For all of them, raise that number below.
-- It needs two published nights: {run}.
WITH sample AS MATERIALIZED (
    SELECT id
    FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM playlists) numbered
    WHERE (place - 1) % (SELECT (count(*) - 1) / 500 + 1 FROM playlists) = 0
), pairs AS MATERIALIZED (
    SELECT p.model, p.fit_id, max(f.id) AS old_fit_id
    FROM published p
    JOIN fits f ON f.model = p.model AND f.id < p.fit_id AND f.has_lists
    JOIN runs r ON r.id = f.run_id AND r.status = 'published' AND r.rolled_back_at IS NULL
    GROUP BY p.model, p.fit_id
), ranks AS (
    SELECT p.model, p.fit_id, p.old_fit_id, s.playlist_id,
           max(CASE WHEN s.fit_id = p.fit_id THEN s.rank END) AS rank,
           max(CASE WHEN s.fit_id = p.old_fit_id THEN s.rank END) AS old_rank
    FROM pairs p
    CROSS JOIN stored_recommendations s
    WHERE s.fit_id IN (p.fit_id, p.old_fit_id) AND s.playlist_id IN (SELECT id FROM sample)
    GROUP BY p.model, p.fit_id, p.old_fit_id, s.playlist_id, s.song_id
), by_playlist AS (
    SELECT model, fit_id, old_fit_id,
           count(CASE WHEN old_rank IS NULL THEN 1 END) * 1.0 / count(rank) AS new_songs,
           max(CASE WHEN rank = old_rank THEN 0 ELSE 1 END) AS changed,
           max(CASE WHEN rank = 1 AND old_rank = 1 THEN 1 ELSE 0 END) AS same_first
    FROM ranks
    GROUP BY model, fit_id, old_fit_id, playlist_id
    HAVING count(rank) > 0 AND count(old_rank) > 0
)
SELECT b.model, f.run_id, o.run_id AS old_run_id, count(*) AS playlists,
       avg(new_songs) AS new_songs, avg(changed) AS changed_lists, 1 - avg(same_first) AS new_first
FROM by_playlist b
JOIN fits f ON f.id = b.fit_id
JOIN fits o ON o.id = b.old_fit_id
GROUP BY b.model, f.run_id, o.run_id
ORDER BY b.model;
