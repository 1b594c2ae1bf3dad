-- Each published model's NDCG by how many songs it is given, with 95% intervals.
-- It needs a night that evaluates its models, on 25 undated playlists of 10 songs: {run}.
WITH shown AS (
    SELECT *, coalesce(label, model) AS candidate FROM fits
    WHERE id IN (SELECT fit_id FROM published)
)
SELECT substr(segment, 6) AS cues, candidate AS model, value AS ndcg, ci_low, ci_high, n AS playlists
FROM shown s JOIN metrics m ON m.fit_id = s.id
WHERE metric = 'ndcg' AND segment LIKE 'cues=%'
ORDER BY segment, value DESC, s.model, s.id;
