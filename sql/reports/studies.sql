-- The main results of each analysed study. Simulated participants have rows of their own.
-- It needs an analysed study: {studies.analyse}.
SELECT study, CASE WHEN simulated THEN 'simulated' ELSE 'real' END AS participants,
       statistic, model, segment, value, sem, n, df1, df2, p_value, reason, analysed_at
FROM study_results
WHERE cues IS NULL AND rank IS NULL AND statistic <> 'selection_probability'
ORDER BY study, simulated, statistic, model NULLS FIRST, segment;
