-- The published models for listeners, best first by the NDCG of their lists, with its 95% interval.
-- `coverage` is the share of all songs that the tested listeners' lists hold.
-- The `protocol` time means a test on the songs that came next, in the latest four weeks.
-- `standing` is against the first model, by a paired test with Holm's correction (`p_holm`).
-- Models from another night than the served one come last, and are not compared.
-- It needs plays or ratings, and a night that evaluates its models: {run}.
WITH board AS (
    SELECT model,
           max(CASE WHEN metric = 'ndcg' THEN value END) AS ndcg,
           max(CASE WHEN metric = 'ndcg' THEN ci_low END) AS ci_low,
           max(CASE WHEN metric = 'ndcg' THEN ci_high END) AS ci_high,
           max(CASE WHEN metric = 'precision' THEN value END) AS "precision",
           max(CASE WHEN metric = 'recall' THEN value END) AS recall,
           max(CASE WHEN metric = 'catalogue_coverage' THEN value END) AS coverage,
           max(CASE WHEN metric = 'fallback_share' THEN value END) AS fallback,
           max(k) AS k,
           max(CASE WHEN metric = 'ndcg' THEN n END) AS listeners,
           run_id
    FROM current_metrics
    WHERE average = 'listener' AND segment = 'all' AND k IS NOT NULL AND value IS NOT NULL
    GROUP BY run_id, model
), leader AS (
    SELECT model, run_id FROM board
    ORDER BY run_id IN (SELECT run_id FROM fits JOIN published p ON p.fit_id = id WHERE serves_listeners) DESC,
             run_id DESC, ndcg DESC, model
    LIMIT 1
)
SELECT b.*,
       CASE WHEN b.model = l.model THEN 'first'
            WHEN c.verdict IS NULL THEN 'not compared'
            WHEN c.verdict = 'inconclusive' THEN 'too close to call'
            ELSE 'behind' END AS standing,
       c.p_holm,
       (SELECT min(protocol) FROM current_metrics m WHERE m.model = b.model AND average = 'listener') AS protocol
FROM board b
CROSS JOIN leader l
LEFT JOIN model_comparisons c
       ON c.run_id = b.run_id AND c.run_id = l.run_id AND c.metric = 'ndcg' AND c.unit = 'listener'
      AND c.segment = 'all' AND c.model IN (b.model, l.model) AND c.other_model IN (b.model, l.model)
ORDER BY b.run_id <> l.run_id, b.ndcg DESC, b.model;
