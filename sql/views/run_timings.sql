-- Seconds spent in each stage of each run. The model is NULL for a stage that all models share.
SELECT run_id, model, stage, seconds
FROM timings
