-- The published models for listeners, best first by the NDCG of their lists, with its 95% interval.
-- `coverage` is the share of all songs that the tested listeners' lists hold.
-- The `protocol` time means a test on the songs that came next, in the latest four weeks.
-- `standing` is against the first model, by a paired test with Holm's correction (`p_holm`).
-- Models from another night than the served one come last, and are not compared.
-- A model whose lists are from a night that did not measure it is listed without figures.
-- It needs plays or ratings, and a night that evaluates its models: {run}.
WITH shown AS (
    SELECT *, coalesce(label, model) AS candidate FROM fits
    WHERE id IN (SELECT fit_id FROM published)
), measured AS (
    SELECT fit_id,
           max(CASE WHEN metric = 'ndcg' THEN value END) AS ndcg,
           max(CASE WHEN metric = 'ndcg' THEN ci_low END) AS ci_low,
           max(CASE WHEN metric = 'ndcg' THEN ci_high END) AS ci_high,
           max(CASE WHEN metric = 'precision' THEN value END) AS "precision",
           max(CASE WHEN metric = 'recall' THEN value END) AS recall,
           max(CASE WHEN metric = 'catalogue_coverage' THEN value END) AS coverage,
           max(CASE WHEN metric = 'fallback_share' THEN value END) AS fallback,
           max(k) AS k,
           max(CASE WHEN metric = 'ndcg' THEN n END) AS listeners,
           min(protocol) AS protocol
    FROM metrics
    WHERE fit_id IN (SELECT id FROM shown) AND fold IS NULL AND segment = 'all'
      AND average = 'listener' AND k IS NOT NULL AND value IS NOT NULL
    GROUP BY fit_id
), board AS (
    SELECT s.id, s.run_id, s.model, s.candidate, m.*
    FROM shown s LEFT JOIN measured m ON m.fit_id = s.id
    WHERE m.ndcg IS NOT NULL
       OR s.for_listeners AND s.id IN (SELECT fit_id FROM published)
), leader AS (
    SELECT id, run_id FROM board WHERE ndcg IS NOT NULL
    ORDER BY run_id IN (SELECT run_id FROM fits JOIN published p ON p.fit_id = id WHERE serves_listeners) DESC,
             run_id DESC, ndcg DESC, model, id
    LIMIT 1
)
SELECT b.candidate AS model, b.ndcg, b.ci_low, b.ci_high, b."precision", b.recall,
       b.coverage, b.fallback, b.k, b.listeners, b.run_id,
       CASE WHEN b.ndcg IS NULL THEN 'not measured'
            WHEN b.id = l.id AND EXISTS (SELECT 1 FROM board WHERE ndcg IS NULL) THEN 'best of those measured'
            WHEN b.id = l.id THEN 'first'
            WHEN c.verdict IS NULL THEN 'not compared'
            WHEN c.verdict = 'inconclusive' THEN 'too close to call'
            ELSE 'behind' END AS standing,
       c.p_holm,
       b.protocol
FROM board b
CROSS JOIN leader l
LEFT JOIN comparisons c
       ON (c.fit_id = l.id AND c.other_fit_id = b.id OR c.fit_id = b.id AND c.other_fit_id = l.id)
      AND c.kind = 'exploratory' AND c.metric = 'ndcg' AND c.unit = 'listener' AND c.segment = 'all'
ORDER BY b.ndcg IS NULL, b.run_id <> l.run_id, b.ndcg DESC, b.model, b.id;
