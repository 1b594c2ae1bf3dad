-- `song_details`: the album, year, date, duration and flags that each mentioned song should have.
--
-- A collection's own song takes the latest value given, and so does any song from a file of songs.
-- Otherwise a shared song may have come out on several albums. It takes the earliest, and the flags
-- of all, so that the order of imports makes no difference.

CREATE MACRO unless_undated(source, stored) AS
    unless_cleared('year', source, unless_cleared('released', source, stored));

CREATE TABLE song_details AS
WITH given AS (
    SELECT
        k.source, k.key, album, year, if(year(released) = year, released, NULL) AS released,
        duration, flags, explicit,
        if(own_key IS NOT NULL, last_row_id, if(kind = 'songs', 0, -1)) AS recency
    FROM mentions JOIN mention_keys k USING (mention)
    WHERE coalesce(album, flags) IS NOT NULL OR coalesce(year, duration) IS NOT NULL
        OR explicit IS NOT NULL
    UNION ALL
    SELECT
        source, key,
        unless_cleared('album', source, album),
        unless_undated(source, if(year = discogs_year AND released IS NULL, NULL, year)),
        unless_undated(source, try_cast(released AS DATE)),
        unless_cleared('duration_ms', source, unless_cleared('duration', source, duration)),
        unless_cleared('flags', source, flags),
        NULL, -1
    FROM known_songs
),
ranked AS (
    SELECT
        *,
        (-recency, coalesce(year, 9999), album IS NULL, coalesce(album, ''), coalesce(duration, 0))
            AS precedence,
        recency = max(recency) FILTER (flags IS NOT NULL) OVER song AS has_latest_flags
    FROM given
    WINDOW song AS (PARTITION BY source, key)
),
chosen AS (
    SELECT
        source, key,
        arg_min(album, precedence) AS album,
        arg_min(year, precedence) AS year,
        arg_min(released, (precedence[1], released)) AS released,
        arg_min(duration, precedence) AS duration,
        string_split(string_agg(DISTINCT flags, '|') FILTER (has_latest_flags), '|') AS flags,
        -- A clean and an explicit release share their names, and the song is then explicit.
        if(
            source = (SELECT shared_source FROM settings),
            nullif(bool_or(explicit), false),
            arg_max(explicit, recency)
        ) AS explicit
    FROM ranked
    GROUP BY source, key
),
from_discogs AS (
    SELECT source, key, min(discogs_year) AS discogs_year FROM known_songs GROUP BY source, key
)
SELECT
    source, key, album, duration,
    coalesce(chosen.year, discogs_year) AS year,
    if(year(released) = chosen.year, released::VARCHAR, NULL) AS released,
    if(chosen.year IS NULL, discogs_year, NULL) AS discogs_year,
    flags_in(concat_ws(
        '|',
        array_to_string([f FOR f IN flags IF explicit IS NULL OR lower(f) <> 'explicit'], '|'),
        if(explicit, 'explicit', NULL)
    )) AS flags
FROM chosen LEFT JOIN from_discogs USING (source, key);
