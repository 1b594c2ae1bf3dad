-- Macros that read the values of a song or a play from cells. Each gives NULL for what it cannot read.

CREATE MACRO readable_text(cell) AS if(length(cell) > 4000 OR contains(cell, chr(0)), NULL, cell);

-- The year of "1981", "1981-03-05", "5.3.1981" or "19810305".
CREATE MACRO year_in(cell) AS try_cast(coalesce(
    nullif(regexp_extract(cell, '^([12]\d{3})[01]\d[0-3]\d$', 1), ''),
    regexp_extract(cell, '(?:^|[^\w+:])([12]\d{3})\b', 1)
) AS INTEGER);

-- The day of a release. A date such as 5/3/1981 could have the day or the month first, so it has none.
CREATE MACRO day_in(cell) AS coalesce(
    try_strptime(regexp_replace(cell, '[T ]\d\d?:\d\d.*', ''), [
        '%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d', '%d.%m.%Y', '%d %B %Y', '%d %b %Y', '%d-%b-%Y',
        '%B %d, %Y', '%b %d, %Y'
    ]),
    try_strptime(regexp_extract(cell, '^\d{8}$'), '%Y%m%d'),
    try_strptime(regexp_extract(cell, '^(1[3-9]|[23]\d)/\d+/\d{4}'), '%d/%m/%Y'),
    try_strptime(regexp_extract(cell, '^\d+/(1[3-9]|[23]\d)/\d{4}'), '%m/%d/%Y')
)::DATE;

-- Past six hours, a duration is far more likely to be in other units than to be true.
CREATE MACRO plausible(seconds) AS if(seconds > 0 AND seconds <= 21600, round(seconds, 3), NULL);
CREATE MACRO seconds_in(cell) AS plausible(if(
    regexp_full_match(cell, '(\d{1,2}:[0-5]\d|\d{1,3}):[0-5]\d([.,]\d+)?'),
    list_reduce(
        [try_cast(replace(part, ',', '.') AS DOUBLE) FOR part IN string_split(cell, ':')],
        lambda total, part: 60 * total + part
    ),
    -- "3.20" is more likely 3:20 than three seconds, and "1.243" may be twenty minutes.
    if(regexp_full_match(cell, '\d\d?[.,]\d\d|[1-9]\d?\.\d{3}') AND decimal_number(cell) < 30,
        NULL, decimal_number(cell))
));
CREATE MACRO seconds_in_ms(cell) AS plausible(try_cast(if(
    regexp_full_match(cell, '\d{1,3}([,.]\d{3})+([,.]0)?|\d+,0'),
    translate(regexp_replace(cell, '[,.]0$', ''), ',.', ''),
    cell
) AS DOUBLE) / 1000);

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

-- A count is whole, so 1,234 can only be thousands. 1.000 could be one or a thousand.
CREATE MACRO count_in(cell) AS CASE
    WHEN try_cast(cell AS UINTEGER)::VARCHAR = cell THEN try_cast(cell AS BIGINT)  -- Most are plain.
    WHEN regexp_full_match(cell, '[1-9]\d{0,2}(([,''’\pZ]\d{3})+|(\.\d{3}){2,})')
        THEN try_cast(regexp_replace(cell, '\D', '', 'g') AS BIGINT)
    -- R writes 200000 as 2e+05.
    WHEN regexp_full_match(cell, '\d(\.\d+)?[eE]\+?\d\d?') AND try_cast(cell AS DOUBLE) % 1 = 0
        THEN try_cast(try_cast(cell AS DOUBLE) AS BIGINT)
    ELSE whole_number(cell)
END;

CREATE MACRO milliseconds_in(cell) AS coalesce(count_in(cell), if(
    regexp_full_match(cell, '\d+[.,]\d+') AND NOT regexp_full_match(cell, '[1-9]\d{0,2}\.\d{3}'),
    try_cast(decimal_number(cell) AS BIGINT),
    NULL
));

-- Spotify's own flag is unset for years on end, and set for songs that were heard nearly to the
-- end. So where its `reason_end` is given, a skip is a short play that the listener ended.
CREATE MACRO skip_in(skipped, reason_end, ms_played) AS if(
    reason_end IS NULL OR ms_played IS NULL,
    truth_in(skipped),
    ms_played < getvariable('shortest_listen_ms')
        AND NOT regexp_matches(lower(reason_end), 'trackdone|logout|error|unexpected|remote')
);

-- Spotify dates a play that was made offline by the next contact with its servers. The device's own
-- time for the start is in seconds in old rows, and in milliseconds in new ones.
CREATE MACRO offline_end(offline, started, ms_played) AS if(truth_in(offline), epoch_ms(CASE
    WHEN count_in(started) BETWEEN 1.2e9 AND 1e10 THEN count_in(started) * 1000
    WHEN count_in(started) BETWEEN 1.2e12 AND 1e13 THEN count_in(started)
END + least(ms_played, 1e9::BIGINT)), NULL);

CREATE MACRO truth_fault(name, cell) AS if(
    unless_absent(cell) IS NOT NULL AND truth_in(cell) IS NULL,
    format('{} {} is neither true nor false, 1 nor 0, yes nor no', name, quoted(cell)),
    NULL
);

CREATE MACRO number_fault(name, cell, number, most) AS if(
    unless_absent(cell) IS NOT NULL AND NOT coalesce(number <= most, false),
    format('{} {} is not a whole number from 0 to {:,}, in plain digits', name, quoted(cell), most),
    NULL
);
