-- Each analysed A/B test, its primary metric first. `lift` is over arm A, with its 95% interval.
-- It needs an analysed A/B test: {experiments.analyse}.
SELECT experiment, metric, CASE WHEN is_primary THEN 'primary' ELSE 'secondary' END AS role,
       arm, model, n, mean, lift, ci_low, ci_high, p_holm, verdict, reason, analysed_at
FROM experiment_results
ORDER BY experiment, is_primary DESC, metric, arm;
