-- `given_plays`: the rows of the input, by the ids of their listeners and songs.
-- `withheld_plays`: those that were left out, by their listeners' ids.
-- `given_periods`: the days on which each listener's stored plays could be the same ones.

-- Where two rows are one play, the stamp that comes first here is kept. A table's times are `plain`.
CREATE TYPE stamp_kind AS ENUM ('end', 'end_minute', 'plain', 'start', 'start_minute');

-- A plain time of midnight is a date alone, and cannot tell one day's plays apart.
CREATE MACRO has_clock_time(moment, stamp) AS
    moment IS NOT NULL AND (stamp <> 'plain' OR moment::TIME <> TIME '00:00');

CREATE TABLE given_plays AS
WITH given AS (
    SELECT
        row_id, stream, id AS listener_id, song_id,
        if(offline_end < entries.moment - INTERVAL 1 MINUTE, entries.moment, NULL) AS synced_at,
        CASE
            WHEN synced_at IS NOT NULL THEN date_trunc('second', offline_end)
            WHEN year(entries.moment) <> 1970 THEN entries.moment  -- 1970 stands for unknown.
        END AS moment,
        if(year(entries.moment) <> 1970, coalesce(stamp, 'plain'), 'plain')::stamp_kind AS stamp,
        plays, ms_played, skipped, liked
    FROM entries JOIN wanted_listeners ON key = unit_key JOIN mention_songs USING (mention)
    WHERE stream IN (SELECT stream FROM streams WHERE kind = 'plays')
)
SELECT *, has_clock_time(moment, stamp) AND coalesce(plays, 1) = 1 AS is_timed FROM given;

CREATE TABLE withheld_plays AS
SELECT DISTINCT id AS listener_id, date_trunc('minute', moment) AS minute, ms_played, is_guess
FROM withheld JOIN wanted_listeners ON key = unit_key;

-- The margin covers a play that spans midnight, and a time that SQLite holds with another zone. A
-- play in Spotify's histories may have been made offline, up to a month before. A file's plays may
-- be stored without their times, or under the `former_listener`.
CREATE TABLE given_periods AS
WITH times AS (
    SELECT
        unnest([listener_id, getvariable('former_listener')]) AS listener_id,
        moment - to_days(if(stamp IN ('end', 'end_minute'), 31, 0)) AS earliest,
        coalesce(synced_at, moment) AS latest,
        moment IS NULL OR NOT is_in_memory AS has_undated
    FROM given_plays JOIN streams USING (stream)
    UNION ALL
    SELECT listener_id, minute, minute, false FROM withheld_plays
)
SELECT
    listener_id,
    (min(earliest)::DATE - 1)::VARCHAR AS first_day,
    (max(latest)::DATE + 2)::VARCHAR AS last_day,
    bool_or(has_undated) AS has_undated
FROM times
WHERE listener_id IS NOT NULL
GROUP BY listener_id;
