-- `given_plays`: the rows of the input, by the ids of their listeners and songs.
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
        if(year(entries.moment) = 1970, NULL, entries.moment) AS moment,  -- It stands for unknown.
        if(year(entries.moment) <> 1970, coalesce(stamp, 'plain'), 'plain')::stamp_kind AS stamp,
        plays, ms_played, skipped, liked
    FROM entries JOIN wanted_listeners ON key = unit_key JOIN mention_songs USING (mention)
    WHERE stream IN (SELECT stream FROM streams WHERE kind = 'plays')
)
SELECT *, has_clock_time(moment, stamp) AND coalesce(plays, 1) = 1 AS is_timed FROM given;

-- The margin covers a play that spans midnight, and a time that SQLite holds with another zone.
CREATE VIEW given_periods AS
SELECT
    listener_id,
    (min(moment)::DATE - 1)::VARCHAR AS first_day,
    (max(moment)::DATE + 2)::VARCHAR AS last_day,
    bool_or(moment IS NULL) AS has_undated
FROM given_plays
GROUP BY listener_id;
