-- Macros that read the cells of a play. Each gives NULL for what it cannot read.

-- A count is whole, so 1,234 can only be thousands. 1.000 could be one or a thousand.
CREATE MACRO count_in(cell) AS CASE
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
