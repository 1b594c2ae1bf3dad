-- `dates`: each distinct date of each stream as a UTC `moment`, which is NULL if it is unreadable.

CREATE TABLE date_texts AS
WITH given AS (
    SELECT stream, coalesce(added_at, rated_at, played_at) AS date_text FROM all_cells
    UNION
    SELECT stream, coalesce(modified_at, occurred_at) FROM all_cells
)
FROM given WHERE unless_absent(date_text) IS NOT NULL;

-- What programs write: ISO 8601, and seconds or milliseconds since 1970.
CREATE TABLE machine_dates AS
SELECT stream, date_text, CASE
    WHEN regexp_full_match(date_text, '\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?')
        THEN try_cast(date_text AS TIMESTAMPTZ)::TIMESTAMP
    WHEN regexp_full_match(date_text, '\d{9,10}(\.\d+)?')
        THEN make_timestamp((date_text::DOUBLE * 1e6)::BIGINT)
    WHEN regexp_full_match(date_text, '\d{12,13}(\.0+)?')
        THEN epoch_ms(date_text::BIGINT)
END AS moment
FROM date_texts;

-- What people write, as in "Tue, 5th March 2024 at 3:04 PM +0100", in its parts.
-- Its `words` are "5 mar 2024".
CREATE TABLE date_parts AS
WITH split AS (
    SELECT stream, date_text, unnest(regexp_extract(
        regexp_replace(
            regexp_replace(lower(date_text), '[\s\pZ]+', ' ', 'g'), '([\d ][ap])\. ?m\b\.?', '\1m'
        ),
        '^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.+?)'
            || '(?:(?:t|,? (?:at )?)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?([ap]m)?'
            || ' ?(?:z|utc|gmt)?([+-]\d\d(?::?\d\d)?)?)?$',
        ['day_text', 'clock', 'half', 'zone']
    ))
    FROM machine_dates
    WHERE moment IS NULL
)
SELECT
    *,
    array_to_string(regexp_extract_all(day_text, '(\d+|[a-z]{3})[a-z]*', 1), ' ') AS words,
    -- A two-digit year is tried first, because %Y would take 24 for the year 24.
    try_strptime(words, ['%d %m %y', '%d %m %Y']) AS day_first,
    try_strptime(words, ['%m %d %y', '%m %d %Y']) AS month_first,
    regexp_full_match(day_text, '\d\d?[/-]\d\d?[/-]\d+') AS needs_order
FROM split;

CREATE TABLE dates AS
WITH orders AS (
    -- 13/01/2024 settles it for the whole stream. A date that disagrees is then unreadable.
    SELECT stream, if(count(day_first) >= count(month_first), 'dmy', 'mdy') AS inferred_order
    FROM date_parts
    WHERE needs_order AND (day_first IS NULL) <> (month_first IS NULL)
    GROUP BY stream
),
days AS (
    SELECT
        date_parts.*,
        if(needs_order, coalesce(date_order, inferred_order), 'dmy') AS day_order,
        CASE
            WHEN regexp_full_match(words, '\d{8}') THEN try_strptime(words, '%Y%m%d')
            WHEN regexp_matches(words, '^\d{4} ')
                THEN try_strptime(words, ['%Y %m %d', '%Y %b %d'])
            WHEN regexp_matches(words, '[a-z]')
                THEN try_strptime(words, ['%d %b %y', '%d %b %Y', '%b %d %y', '%b %d %Y'])
            WHEN day_order = 'dmy' OR day_first = month_first THEN day_first
            WHEN day_order = 'mdy' THEN month_first
        END::DATE AS day,
        CASE
            WHEN clock = '' THEN '00:00:00'
            WHEN half = '' THEN try_cast(clock AS TIME)
            ELSE try_strptime(clock || half, ['%I:%M%p', '%I:%M:%S%p', '%I:%M:%S.%f%p'])::TIME
        END AS time_of_day
    FROM date_parts LEFT JOIN orders USING (stream), settings
)
SELECT stream, date_text, moment, false AS is_ambiguous FROM machine_dates WHERE moment IS NOT NULL
UNION ALL
SELECT
    stream,
    date_text,
    try_cast(day || ' ' || time_of_day || zone AS TIMESTAMPTZ)::TIMESTAMP,
    day IS NULL AND coalesce(day_first, month_first) IS NOT NULL AND day_order IS NULL
FROM days;

UPDATE dates SET moment = NULL WHERE year(moment) NOT BETWEEN 1900 AND 2999;

DROP TABLE date_texts;
DROP TABLE machine_dates;
DROP TABLE date_parts;
