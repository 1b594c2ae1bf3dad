-- `bad_rows`, each with one cause.

CREATE MACRO quoted(cell) AS '''' || if(length(cell) > 40, cell[:40] || '…', cell) || '''';

CREATE TABLE bad_rows AS
WITH cell_faults AS (
    SELECT row_id, stream, line, CASE
        WHEN contains(cell, chr(0)) THEN name || ' holds a NUL character'
        WHEN length(cell) > max_lengths[name]
            THEN format('{} is longer than {:,} characters', name, max_lengths[name])
    END AS cause
    FROM (
        UNPIVOT (SELECT rowid AS row_id, * FROM cells)
        ON COLUMNS(* EXCLUDE (row_id, stream, line, fault)) INTO NAME name VALUE cell
    ), settings
    WHERE contains(cell, chr(0)) OR strlen(cell) > (SELECT max_key_length FROM settings)
),
row_faults AS (
    SELECT row_id, stream, line, CASE
        WHEN fault IS NOT NULL THEN fault
        WHEN length(holder) > max_key_length
            THEN format('its key is longer than {} characters', max_key_length)
        -- A row with no song is skipped, whatever else it lacks.
        WHEN NOT has_song THEN NULL
        WHEN holder IS NULL THEN if(kind = 'ratings', 'has no listener', 'has no playlist')
        WHEN kind = 'ratings' AND rating IS NULL THEN 'has no rating'
        WHEN may_be_thousands(rating)
            THEN format('rating {} is ambiguous: use a decimal point, or no comma', quoted(rating))
        WHEN rating IS NOT NULL AND NOT coalesce(isfinite(rating_value), false)
            THEN format('rating {} is not a number', quoted(rating))
        WHEN abs(rating_value) > max_rating
            THEN format('rating {} is beyond ±{:,}', quoted(rating), max_rating)
        WHEN rating_value NOT BETWEEN low AND high
            THEN printf('rating %s is outside the scale %g to %g', quoted(rating), low, high)
        WHEN unless_absent(position) IS NOT NULL AND position_value IS NULL
            THEN format('position {} is not a whole number from 0 up', quoted(position))
        WHEN strlen(genres) > max_key_length
            AND list_max([length(genre) FOR genre IN genre_list(genres)]) > max_key_length
            THEN format('a genre is longer than {} characters', max_key_length)
    END AS cause
    FROM staged, settings
),
date_faults AS (
    SELECT row_id, stream, line, format(if(
        is_ambiguous,
        '{} could have the day or the month first: use --date-order dmy or mdy',
        'cannot read the date {}: write it as 2024-12-31'
    ), quoted(date_text)) AS cause
    FROM (
        SELECT row_id, stream, line, coalesce(added_at, rated_at) AS date_text
        FROM all_cells WHERE has_song
        UNION ALL
        SELECT row_id, stream, line, modified_at FROM all_cells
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
