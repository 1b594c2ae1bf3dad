-- `bad_rows`, each with one cause: a cell's, one from the view `row_faults`, or a date's.

CREATE TABLE bad_rows AS
WITH cell_faults AS (
    SELECT row_id, stream, line, CASE
        WHEN cell = chr(0) || '=' THEN name
            || ' is a formula with no saved value: open the workbook in a spreadsheet, and save it'
        WHEN contains(cell, chr(0)) THEN name || ' holds a NUL character'
        WHEN length(cell) > max_lengths[name]
            THEN format('{} is longer than {:,} characters', name, max_lengths[name])
    END AS cause
    FROM (
        UNPIVOT (SELECT rowid AS row_id, * FROM cells)
        ON COLUMNS(* EXCLUDE (row_id, stream, line, fault)) INTO NAME name VALUE cell
    ), settings
    WHERE (contains(cell, chr(0)) OR strlen(cell) > (SELECT max_key_length FROM settings))
        AND NOT list_contains(details, name)
),
date_faults AS (
    SELECT row_id, stream, line, format(if(
        is_ambiguous,
        '{} could have the day or the month first: use ' || getvariable('date_orders'),
        'cannot read the date {}: write it as 2024-12-31, or 2024-12-31 18:30:00'
    ), quoted(date_text)) AS cause
    FROM (
        SELECT row_id, stream, line, coalesce(added_at, rated_at, played_at) AS date_text
        FROM all_cells WHERE has_song
        UNION ALL
        SELECT row_id, stream, line, coalesce(modified_at, occurred_at) FROM all_cells
    ) JOIN dates USING (stream, date_text)
    WHERE moment IS NULL
)
SELECT row_id, stream, line, arg_min(cause, (precedence, cause)) AS cause
FROM (
    SELECT *, 1 AS precedence FROM cell_faults
    UNION ALL SELECT *, 2 FROM row_faults
    UNION ALL SELECT *, 3 FROM date_faults
)
WHERE cause IS NOT NULL
GROUP BY row_id, stream, line;
