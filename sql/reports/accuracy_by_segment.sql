-- Each published model's accuracy for kinds of playlist, listener and song, with 95% intervals.
-- It needs a night that evaluates its models: {run}.
SELECT metric, segment, model, value, ci_low, ci_high, n
FROM current_metrics
WHERE (metric = 'ndcg' AND average = 'playlist' OR metric = 'rmse' AND average = 'prediction')
  AND segment NOT LIKE 'cues=%' AND value IS NOT NULL
ORDER BY metric, segment, CASE metric WHEN 'ndcg' THEN -value ELSE value END, model;
