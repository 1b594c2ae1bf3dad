-- How much of each model's published lists is popular songs, for want of evidence.
-- `songs` is the share of songs, and `whole_lists` of lists that have nothing else. It reads every list.
-- It needs published lists: {run}.
WITH stored AS (
    SELECT 'playlist' AS unit, fit_id, origins FROM lists
    WHERE fit_id IN (SELECT fit_id FROM published)
    UNION ALL
    SELECT 'listener', fit_id, origins FROM listener_lists
    WHERE fit_id IN (SELECT fit_id FROM published)
)
SELECT s.unit, p.model, count(*) AS lists,
       sum(length(replace(origins, 'm', ''))) * 1.0 / nullif(sum(length(origins)), 0) AS songs,
       avg(CASE WHEN origins LIKE 'f%' AND origins NOT LIKE '%m%' THEN 1 ELSE 0 END) AS whole_lists
FROM stored s
JOIN published p ON p.fit_id = s.fit_id
GROUP BY s.unit, p.model
ORDER BY s.unit DESC, songs, p.model;
