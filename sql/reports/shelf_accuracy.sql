-- How well each kind of shelf found what came next, beside the simplest rule for its job.
-- `lead` is the difference between the two precisions, with its paired 95% interval.
-- For `new_releases`, the new songs are those that nobody had at the cut.
-- It needs dated plays or entries, and a night that evaluates its models: {run}.
SELECT average AS unit, segment AS shelf,
       max(CASE WHEN metric = 'shelf_precision' THEN value END) AS "precision",
       max(CASE WHEN metric = 'rule_precision' THEN value END) AS rule_precision,
       max(CASE WHEN metric = 'shelf_lead' THEN value END) AS "lead",
       max(CASE WHEN metric = 'shelf_lead' THEN ci_low END) AS ci_low,
       max(CASE WHEN metric = 'shelf_lead' THEN ci_high END) AS ci_high,
       max(k) AS k, max(n) AS tested, run_id
FROM current_metrics
WHERE metric IN ('shelf_precision', 'rule_precision', 'shelf_lead') AND model IN (
    SELECT model FROM published WHERE CASE average WHEN 'playlist' THEN served ELSE serves_listeners END
)
GROUP BY run_id, average, segment
ORDER BY unit, shelf;
