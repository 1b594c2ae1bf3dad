-- `given_responses`: choices and ratings alike, with their cells' values; and `row_faults`.

CREATE MACRO truth(cell) AS CASE
    WHEN lower(cell) IN ('true', 't', 'yes', 'y') OR whole_number(cell) = 1 THEN true
    WHEN lower(cell) IN ('false', 'f', 'no', 'n') OR whole_number(cell) = 0 THEN false
END;

CREATE MACRO level_of(cell) AS CASE regexp_replace(lower(cell), '^in|[^a-z]', '', 'g')
    WHEN 'playlist' THEN 'in_playlist'
    WHEN 'genre' THEN 'in_genre'
    WHEN 'outofgenre' THEN 'out_of_genre'
    WHEN 'outgenre' THEN 'out_of_genre'
    WHEN 'out' THEN 'out_of_genre'
    WHEN 'neither' THEN 'out_of_genre'
END;

CREATE MACRO count_fault(name, cell) AS if(
    unless_absent(cell) IS NULL OR whole_number(cell) <= 1000000,
    NULL,
    format('{} {} is not a whole number up to a million', name, quoted(cell))
);

CREATE VIEW given_responses AS
SELECT
    *,
    if(rating IS NULL, 'completion', 'rating') AS task,
    whole_number(cues) AS cues_value,
    whole_number(rank) AS rank_value,
    whole_number(position) AS position_value,
    level_of(level) AS level_value,
    truth(chosen) AS is_chosen,
    decimal_number(rating) AS rating_value,
    coalesce(truth(simulated), false) AS is_simulated,
    -- Within a participant's trial. A rating needs neither rank nor song, and may then repeat.
    CASE
        WHEN rating IS NULL THEN [song_key]
        ELSE [model, coalesce(rank_value::VARCHAR, 'song ' || song_key, 'row ' || row_id)]
    END AS identity
FROM all_cells;

CREATE VIEW row_faults AS
SELECT row_id, stream, line, CASE
    WHEN fault IS NOT NULL THEN fault
    WHEN study IS NULL THEN 'has no study'
    WHEN participant IS NULL THEN 'has no participant'
    WHEN trial IS NULL THEN 'has no trial'
    WHEN (chosen IS NULL) = (rating IS NULL) THEN 'needs either chosen or rating'
    WHEN chosen IS NOT NULL AND song_key IS NULL THEN 'has no song_key'
    WHEN chosen IS NOT NULL AND is_chosen IS NULL
        THEN format('chosen {} is neither 1 nor 0, true nor false', quoted(chosen))
    WHEN simulated IS NOT NULL AND truth(simulated) IS NULL
        THEN format('simulated {} is neither 1 nor 0, true nor false', quoted(simulated))
    WHEN unless_absent(level) IS NOT NULL AND level_value IS NULL
        THEN format('level {} is none of in_playlist, in_genre and out_of_genre', quoted(level))
    WHEN rating IS NOT NULL AND model IS NULL THEN 'has no model'
    WHEN rating IS NOT NULL AND NOT coalesce(abs(rating_value) <= max_rating, false)
        THEN format('rating {} is not a number within ±{:,}', quoted(rating), max_rating)
    WHEN rating_value NOT BETWEEN low AND high
        THEN printf('rating %s is outside the scale %g to %g', quoted(rating), low, high)
    WHEN (is_chosen, rating_value) IS DISTINCT FROM first((is_chosen, rating_value)) OVER same
        THEN format('contradicts line {}, which is the same response', first(line) OVER same)
    ELSE coalesce(
        count_fault('cues', cues), count_fault('rank', rank), count_fault('position', position)
    )
END AS cause
FROM given_responses, settings
WINDOW same AS (PARTITION BY study, is_simulated, participant, trial, identity ORDER BY row_id);

CREATE VIEW wanted_responses AS
SELECT study, task, is_simulated AS simulated, participant, excluded, trial, song_key,
       cues_value AS cues, level_value AS level, is_chosen AS chosen, position_value AS position,
       model, rank_value AS rank, rating_value AS rating
FROM given_responses
QUALIFY 1 = row_number() OVER (
    PARTITION BY study, is_simulated, participant, trial, identity ORDER BY row_id
)
ORDER BY study, task, is_simulated, participant, trial, row_id;
