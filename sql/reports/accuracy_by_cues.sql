-- Each published model's NDCG by how many songs it is given, with 95% intervals.
SELECT substr(segment, 6) AS cues, model, value AS ndcg, ci_low, ci_high, n AS playlists
FROM current_metrics
WHERE metric = 'ndcg' AND segment LIKE 'cues=%'
ORDER BY segment, value DESC, model;
