-- Each published model's accuracy for kinds of playlist, listener and song, with 95% intervals.
-- `metric` is ndcg for playlists, and listener_ndcg or rmse for listeners.
-- It needs a night that evaluates its models: {run}.
WITH shown AS (
    SELECT *, coalesce(label, model) AS candidate FROM fits
    WHERE id IN (SELECT fit_id FROM published)
)
SELECT CASE WHEN average = 'listener' THEN 'listener_ndcg' ELSE metric END AS metric,
       segment, candidate AS model, value, ci_low, ci_high, n
FROM shown s JOIN metrics m ON m.fit_id = s.id
WHERE (metric = 'ndcg' AND average IN ('playlist', 'listener') OR metric = 'rmse' AND average = 'prediction')
  AND segment NOT LIKE 'cues=%' AND segment NOT LIKE 'training=%' AND fold IS NULL AND value IS NOT NULL
ORDER BY 1, segment, CASE m.metric WHEN 'ndcg' THEN -value ELSE value END, s.model, s.id;
