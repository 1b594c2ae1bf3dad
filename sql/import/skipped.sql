-- How many rows are no songs, by what they are instead.

SELECT skip, count(*) FROM all_cells WHERE skip IS NOT NULL GROUP BY skip ORDER BY skip;
