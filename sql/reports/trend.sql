-- Each model's accuracy, night by night, with 95% intervals. Rejected nights are included.
-- It needs a night that evaluates its models: `db.run()`.
SELECT r.id AS run_id, r.started_at, r.status, f.model, m.metric, m.k, m.value, m.ci_low, m.ci_high
FROM runs r
JOIN fits f ON f.run_id = r.id
JOIN metrics m ON m.fit_id = f.id
WHERE r.kind = 'nightly' AND r.status IN ('published', 'rejected') AND m.segment = 'all'
  AND (m.metric = 'ndcg' AND m.average = 'playlist' OR m.metric = 'rmse' AND m.average = 'prediction')
ORDER BY r.id, m.metric, f.model;
