-- Each published model's NDCG by how many songs it is given, with 95% intervals.
-- It needs a night that evaluates its models, on 25 undated playlists of 10 songs: {run}.
SELECT substr(segment, 6) AS cues, model, value AS ndcg, ci_low, ci_high, n AS playlists
FROM current_metrics
WHERE metric = 'ndcg' AND segment LIKE 'cues=%'
ORDER BY segment, value DESC, model;
