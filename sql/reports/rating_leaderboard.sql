-- The published models for listeners, best first by RMSE, with its 95% interval.
-- `standing` is against the first model, by a paired test with Holm's correction (`p_holm`).
-- Models from another night than the served one come last, and are not compared.
-- A model whose lists are from a night that did not measure it is listed without figures.
-- It needs ratings, and a night that evaluates its models: {run}.
WITH shown AS (
    SELECT *, coalesce(label, model) AS candidate FROM fits
    WHERE id IN (SELECT fit_id FROM published)
), measured AS (
    SELECT fit_id,
           max(CASE WHEN metric = 'rmse' THEN value END) AS rmse,
           max(CASE WHEN metric = 'rmse' THEN ci_low END) AS ci_low,
           max(CASE WHEN metric = 'rmse' THEN ci_high END) AS ci_high,
           max(CASE WHEN metric = 'mae' THEN value END) AS mae,
           max(CASE WHEN metric = 'precision' THEN value END) AS "precision",
           max(CASE WHEN metric = 'recall' THEN value END) AS recall,
           max(CASE WHEN metric = 'prediction_coverage' THEN value END) AS coverage,
           max(n) AS predictions
    FROM metrics
    WHERE fit_id IN (SELECT id FROM shown) AND fold IS NULL AND segment = 'all'
      AND average = 'prediction'
    GROUP BY fit_id
), board AS (
    SELECT s.id, s.run_id, s.model, s.candidate, m.*
    FROM shown s LEFT JOIN measured m ON m.fit_id = s.id
    WHERE m.rmse IS NOT NULL
       OR s.for_listeners AND s.id IN (SELECT fit_id FROM published) AND EXISTS (
              SELECT 1 FROM fits f JOIN metrics ever ON ever.fit_id = f.id
              WHERE f.model = s.model AND ever.metric = 'rmse')
), leader AS (
    SELECT id, run_id FROM board WHERE rmse IS NOT NULL
    ORDER BY run_id IN (SELECT run_id FROM fits JOIN published p ON p.fit_id = id WHERE serves_listeners) DESC,
             run_id DESC, rmse, model, id
    LIMIT 1
)
SELECT b.candidate AS model, b.rmse, b.ci_low, b.ci_high, b.mae, b."precision",
       b.recall, b.coverage, b.predictions, b.run_id,
       CASE WHEN b.rmse IS NULL THEN 'not measured'
            WHEN b.id = l.id AND EXISTS (SELECT 1 FROM board WHERE rmse IS NULL) THEN 'best of those measured'
            WHEN b.id = l.id THEN 'first'
            WHEN c.verdict IS NULL THEN 'not compared'
            WHEN c.verdict = 'inconclusive' THEN 'too close to call'
            WHEN (c.verdict = 'better') = (c.fit_id = b.id) THEN 'ahead by listener'
            ELSE 'behind' END AS standing,
       c.p_holm
FROM board b
CROSS JOIN leader l
LEFT JOIN comparisons c
       ON (c.fit_id = l.id AND c.other_fit_id = b.id OR c.fit_id = b.id AND c.other_fit_id = l.id)
      AND c.kind = 'exploratory' AND c.metric = 'rmse' AND c.segment = 'all'
ORDER BY b.rmse IS NULL, b.run_id <> l.run_id, b.rmse, b.model, b.id;
