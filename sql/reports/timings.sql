-- Seconds in each stage of the last ten nights, newest first. A NULL model is what all models share.
-- It needs a night: {run}.
SELECT run_id, model,
       sum(CASE WHEN stage = 'snapshot' THEN seconds END) AS snapshot,
       sum(CASE WHEN stage = 'evaluate' THEN seconds END) AS evaluate,
       sum(CASE WHEN stage = 'fit' THEN seconds END) AS fit,
       sum(CASE WHEN stage = 'rank' THEN seconds END) AS rank,
       sum(CASE WHEN stage = 'write' THEN seconds END) AS write,
       sum(seconds) AS total,
       sum(CASE WHEN stage = 'store' THEN seconds END) AS store,
       sum(CASE WHEN stage = 'similar' THEN seconds END) AS "similar",
       sum(CASE WHEN stage = 'shelves' THEN seconds END) AS shelves
FROM run_timings
WHERE run_id IN (SELECT id FROM runs WHERE kind = 'nightly' ORDER BY id DESC LIMIT 10)
GROUP BY run_id, model
ORDER BY run_id DESC, model NULLS FIRST;
