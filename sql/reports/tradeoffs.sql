-- What each published model gives besides accuracy: novelty, diversity, serendipity and coverage.
-- `unit` says whose lists were measured: playlists' or listeners'.
-- It needs a night that evaluates its models: {run}.
SELECT average AS unit, model,
       max(CASE WHEN metric = 'ndcg' THEN value END) AS ndcg,
       max(CASE WHEN metric = 'ndcg' THEN ci_low END) AS ci_low,
       max(CASE WHEN metric = 'ndcg' THEN ci_high END) AS ci_high,
       max(CASE WHEN metric = 'novelty' THEN value END) AS novelty,
       max(CASE WHEN metric = 'diversity' THEN value END) AS diversity,
       max(CASE WHEN metric = 'serendipity' THEN value END) AS serendipity,
       max(CASE WHEN metric = 'catalogue_coverage' THEN value END) AS coverage,
       max(CASE WHEN metric = 'gini' THEN value END) AS gini
FROM current_metrics
WHERE segment = 'all' AND k IS NOT NULL AND average IN ('playlist', 'listener')
GROUP BY average, model
ORDER BY average DESC, ndcg DESC NULLS LAST, model;
