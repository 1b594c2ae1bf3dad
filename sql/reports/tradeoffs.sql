-- What each published model gives besides accuracy: novelty, diversity, serendipity and coverage.
-- `unit` says whose lists were measured: playlists' or listeners'.
-- It needs a night that evaluates its models: {run}.
WITH shown AS (
    SELECT *, coalesce(label, model) AS candidate FROM fits
    WHERE id IN (SELECT fit_id FROM published)
)
SELECT average AS unit, candidate AS model,
       max(CASE WHEN metric = 'ndcg' THEN value END) AS ndcg,
       max(CASE WHEN metric = 'ndcg' THEN ci_low END) AS ci_low,
       max(CASE WHEN metric = 'ndcg' THEN ci_high END) AS ci_high,
       max(CASE WHEN metric = 'novelty' THEN value END) AS novelty,
       max(CASE WHEN metric = 'diversity' THEN value END) AS diversity,
       max(CASE WHEN metric = 'serendipity' THEN value END) AS serendipity,
       max(CASE WHEN metric = 'catalogue_coverage' THEN value END) AS coverage,
       max(CASE WHEN metric = 'gini' THEN value END) AS gini
FROM shown s JOIN metrics m ON m.fit_id = s.id
WHERE segment = 'all' AND fold IS NULL AND k IS NOT NULL AND average IN ('playlist', 'listener')
GROUP BY average, candidate
ORDER BY average DESC, ndcg DESC NULLS LAST, candidate;
