-- Each model's measurements from the night that made its published lists.
SELECT f.run_id, f.model, f.params, m.protocol, m.fold, m.metric, m.k, m.average, m.segment,
       m.value, m.ci_low, m.ci_high, m.n, m.reason
FROM published p
JOIN fits f ON f.id = p.fit_id
JOIN metrics m ON m.fit_id = f.id
