-- Each pair of published models: how far apart they are, and whether that is more than chance.
-- `difference` is model - other_model, on the same playlists or listeners, with its 95% interval.
-- It needs a night that evaluates two models or more: {run}.
WITH shown AS (
    SELECT *, coalesce(label, model) AS candidate FROM fits
    WHERE id IN (SELECT fit_id FROM published)
)
SELECT c.metric, f.candidate AS model, o.candidate AS other_model, c.difference, c.ci_low, c.ci_high,
       c.n, c.p_holm, c.verdict, f.run_id, c.unit
FROM comparisons c
JOIN shown f ON f.id = c.fit_id
JOIN shown o ON o.id = c.other_fit_id
WHERE c.kind = 'exploratory' AND c.segment = 'all'
  AND (c.metric IN ('ndcg', 'rmse') OR c.protocol = 'paper' AND c.metric = 'f1')
ORDER BY c.metric, c.unit DESC, f.model, f.id, o.model, o.id;
