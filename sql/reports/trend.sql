-- Each model's accuracy, night by night, with 95% intervals. Rejected nights are included.
-- `metric` is ndcg for playlists, and listener_ndcg or rmse for listeners.
-- Figures compare only within one `protocol`.
-- It needs a night that evaluates its models: {run}.
SELECT r.id AS run_id, r.started_at, r.status, f.model,
       CASE WHEN m.average = 'listener' THEN 'listener_ndcg' ELSE m.metric END AS metric,
       m.k, m.value, m.ci_low, m.ci_high, r.rolled_back_at, m.protocol
FROM runs r
JOIN fits f ON f.run_id = r.id
JOIN metrics m ON m.fit_id = f.id
WHERE r.kind = 'nightly' AND r.status IN ('published', 'rejected') AND m.segment = 'all'
  AND (m.metric = 'ndcg' AND m.average IN ('playlist', 'listener')
       OR m.metric = 'rmse' AND m.average = 'prediction')
ORDER BY r.id, 5, f.model;
