-- Every measurement of every run. A NULL value comes with its reason.
SELECT f.run_id, f.model, f.params, m.protocol, m.fold, m.metric, m.k, m.average, m.segment,
       m.value, m.ci_low, m.ci_high, m.n, m.reason
FROM fits f
JOIN metrics m ON m.fit_id = f.id
ORDER BY m.id
