-- One model against another on the same playlists or listeners: `difference` is model - other.
SELECT f.run_id, f.model, f.params, o.model AS other_model, o.params AS other_params,
       c.protocol, c.metric, c.k, c.unit, c.segment, c.kind,
       c.difference, c.ci_low, c.ci_high, c.n, c.p_value, c.p_holm, c.verdict, c.reason
FROM comparisons c
JOIN fits f ON f.id = c.fit_id
JOIN fits o ON o.id = c.other_fit_id
ORDER BY c.id
