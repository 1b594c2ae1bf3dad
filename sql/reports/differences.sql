-- Each pair of published models: how far apart they are, and whether that is more than chance.
-- `difference` is model - other_model, on the same playlists or listeners, with its 95% interval.
-- It needs a night that evaluates two models or more: {run}.
SELECT c.metric, c.model, c.other_model, c.difference, c.ci_low, c.ci_high, c.n, c.p_holm,
       c.verdict, c.run_id, c.unit
FROM model_comparisons c
JOIN fits f ON f.run_id = c.run_id AND f.model = c.model
JOIN fits o ON o.run_id = c.run_id AND o.model = c.other_model
WHERE f.id IN (SELECT fit_id FROM published) AND o.id IN (SELECT fit_id FROM published)
ORDER BY c.metric, c.unit DESC, c.model, c.other_model;
