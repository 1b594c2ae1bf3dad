-- The published models for listeners, best first by RMSE, with its 95% interval.
SELECT model,
       max(CASE WHEN metric = 'rmse' THEN value END) AS rmse,
       max(CASE WHEN metric = 'rmse' THEN ci_low END) AS ci_low,
       max(CASE WHEN metric = 'rmse' THEN ci_high END) AS ci_high,
       max(CASE WHEN metric = 'mae' THEN value END) AS mae,
       max(CASE WHEN metric = 'precision' THEN value END) AS "precision",
       max(CASE WHEN metric = 'recall' THEN value END) AS recall,
       max(CASE WHEN metric = 'prediction_coverage' THEN value END) AS coverage,
       max(n) AS predictions,
       run_id
FROM current_metrics
WHERE average = 'prediction' AND segment = 'all'
GROUP BY run_id, model
ORDER BY rmse, model
