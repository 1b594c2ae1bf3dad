-- Each experiment's latest analysis. `lift` is over arm A: 0.05 is 5% more per unit.
SELECT e.name AS experiment, l.metric, l.metric = e.metric AS is_primary, a.arm, a.model,
       l.n, l.mean, l.lift, l.ci_low, l.ci_high, l.p_value, l.p_holm, l.verdict,
       l.effect, l.units_needed, l.split_p_value, l.reason, d.analysed_at
FROM experiments e
LEFT JOIN experiment_analyses d ON d.experiment_id = e.id
JOIN arms a ON a.experiment_id = e.id
JOIN lifts l ON l.arm_id = a.id
ORDER BY l.id
