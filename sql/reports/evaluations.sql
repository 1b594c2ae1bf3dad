-- The main figures of every evaluation and tuning run, by setting and share of training data.
-- It needs an evaluation or a tuning run: {evaluate} or {tune}.
SELECT r.id AS run_id, m.protocol, f.model, m.segment, m.metric, m.k, m.value, m.ci_low, m.ci_high,
       f.params
FROM runs r
JOIN fits f ON f.run_id = r.id
JOIN metrics m ON m.fit_id = f.id
WHERE r.status = 'completed' AND m.fold IS NULL AND m.value IS NOT NULL
  AND (m.segment = 'all' OR m.segment LIKE 'training=%')
  AND (m.metric = 'ndcg' AND m.average = 'playlist'
       OR m.metric = 'ndcg' AND m.average = 'listener'
          AND f.id NOT IN (SELECT fit_id FROM metrics WHERE metric = 'rmse')
       OR m.metric IN ('rmse', 'mae', 'prediction_coverage') AND m.average = 'prediction'
       OR m.metric = 'f1' AND m.protocol = 'paper'
       OR m.metric = 'seconds_per_prediction')
ORDER BY r.id, f.id, m.id;
