-- Each study's latest analysis. Simulated participants have rows of their own.
SELECT s.name AS study, r.statistic, r.model, r.segment, r.cues, r.rank,
       r.value, r.n, r.sem, r.df1, r.df2, r.p_value, r.simulated, r.params, r.reason, d.analysed_at
FROM studies s
LEFT JOIN study_analyses d ON d.study_id = s.id
JOIN study_statistics r ON r.study_id = s.id
ORDER BY r.id
