-- The published models, best first by NDCG over all cue counts, with its 95% interval.
SELECT model,
       max(CASE WHEN metric = 'ndcg' THEN value END) AS ndcg,
       max(CASE WHEN metric = 'ndcg' THEN ci_low END) AS ci_low,
       max(CASE WHEN metric = 'ndcg' THEN ci_high END) AS ci_high,
       max(CASE WHEN metric = 'precision' THEN value END) AS "precision",
       max(CASE WHEN metric = 'recall' THEN value END) AS recall,
       max(CASE WHEN metric = 'catalogue_coverage' THEN value END) AS coverage,
       max(CASE WHEN metric = 'fallback_share' THEN value END) AS fallback,
       max(k) AS k,
       max(n) AS playlists,
       run_id
FROM current_metrics
WHERE protocol = 'completion' AND segment = 'all'
GROUP BY run_id, model
ORDER BY ndcg DESC, model
