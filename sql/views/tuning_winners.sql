-- Each model's best trial by each measure, in every tuning run. The values are validation's.
SELECT f.run_id, f.model, f.params, m.metric, m.k, m.average, m.value, m.ci_low, m.ci_high, m.n
FROM winners w
JOIN metrics m ON m.id = w.metric_id
JOIN fits f ON f.id = m.fit_id
ORDER BY m.id
