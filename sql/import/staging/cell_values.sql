-- Macros that read a song's details from their cells. Each gives NULL for what it cannot read.

CREATE MACRO readable_text(cell) AS if(length(cell) > 4000 OR contains(cell, chr(0)), NULL, cell);

-- The year of "1981", "1981-03-05", "5.3.1981" or "19810305".
CREATE MACRO year_in(cell) AS try_cast(coalesce(
    nullif(regexp_extract(cell, '^([12]\d{3})[01]\d[0-3]\d$', 1), ''),
    regexp_extract(cell, '(?:^|[^\w+:])([12]\d{3})\b', 1)
) AS INTEGER);

-- Past six hours, a duration is far more likely to be in other units than to be true.
CREATE MACRO plausible(seconds) AS if(seconds > 0 AND seconds <= 21600, round(seconds, 3), NULL);
CREATE MACRO seconds_in(cell) AS plausible(if(
    regexp_full_match(cell, '(\d{1,2}:[0-5]\d|\d{1,3}):[0-5]\d([.,]\d+)?'),
    list_reduce(
        [try_cast(replace(part, ',', '.') AS DOUBLE) FOR part IN string_split(cell, ':')],
        lambda total, part: 60 * total + part
    ),
    -- "3.20" is more likely 3:20 than three seconds.
    if(regexp_full_match(cell, '\d\d?[.,]\d\d') AND decimal_number(cell) < 30,
        NULL, decimal_number(cell))
));
CREATE MACRO seconds_in_ms(cell) AS plausible(try_cast(
    if(regexp_full_match(cell, '\d{1,3}([,.]\d{3})+'), translate(cell, ',.', ''), cell) AS DOUBLE
) / 1000);

CREATE MACRO truth_in(cell) AS CASE
    WHEN lower(cell) IN ('true', 't', 'yes', 'y', '1', '1.0', 'explicit', 'e', 'wahr', 'vrai')
        THEN true
    WHEN lower(cell) IN ('false', 'f', 'no', 'n', '0', '0.0', 'clean', 'falsch', 'faux') THEN false
END;

-- People also separate flags by commas or semicolons.
-- They are stored sorted, without repeats, and joined by "|".
CREATE MACRO flags_in(cell) AS nullif(array_to_string(
    list_sort(list_distinct([trimmed(flag) FOR flag IN regexp_split_to_array(cell, '[|,;]')])), '|'
), '');

-- Programs write these where a number is unknown.
CREATE MACRO unless_unknown(cell) AS
    if(regexp_full_match(cell, '[0:.-]+|-1'), NULL, unless_absent(cell));
