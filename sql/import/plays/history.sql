-- `history`: the stored plays, to which the new ones will be added. `play` is a stored play's id,
-- and negative for a new one.
-- `outcomes`: what became of each row of the input, and the play that stands for it.
-- `timed_plays`: the rows that are one play at a known time, without the input's own repeats.

CREATE TABLE history AS
SELECT
    id AS play, listener_id, song_id, from_stored_time(played_at) AS moment,
    coalesce(stamp, 'plain')::stamp_kind AS stamp, plays, ms_played, skipped, liked
FROM stored_plays;
DROP TABLE stored_plays;

-- A count that has fallen to 1 still replaces the stored count.
UPDATE given_plays g SET is_timed = false FROM history h
WHERE g.plays = 1 AND h.plays > 1
    AND g.listener_id = h.listener_id AND g.song_id = h.song_id AND g.moment = h.moment;

CREATE MACRO new_play(row_id) AS -1 - row_id;

CREATE TYPE outcome_kind AS
    ENUM ('added', 'replaced', 'unchanged', 'repeated', 'echoed', 'superseded');
CREATE TABLE outcomes (row_id BIGINT, outcome outcome_kind, play BIGINT);
CREATE TABLE revised (play BIGINT);

-- How far two clocks may differ. It is less than the shortest play that is ever scrobbled.
CREATE MACRO leeway_seconds() AS 10;

INSERT INTO outcomes (row_id, outcome)
SELECT row_id, CASE
    WHEN moment = lag(moment) OVER song
        AND (ms_played IS NULL OR ms_played = lag(ms_played) OVER song) THEN 'repeated'
    -- Two scrobblers that run at once report each play twice.
    WHEN stamp = 'start' AND epoch(moment - lag(moment) OVER song) <= leeway_seconds()
        THEN 'echoed'
END AS outcome
FROM given_plays
WHERE is_timed
WINDOW song AS (
    PARTITION BY listener_id, song_id, stamp
    ORDER BY moment, ms_played NULLS LAST, liked IS NULL, skipped IS NULL, row_id DESC
)
QUALIFY outcome IS NOT NULL;

-- Spotify renames songs between one download and the next, but no two listens end together after
-- the same number of milliseconds.
INSERT INTO outcomes (row_id, outcome)
SELECT row_id, 'repeated' FROM given_plays ANTI JOIN outcomes USING (row_id)
WHERE is_timed AND stamp IN ('end', 'end_minute') AND ms_played >= getvariable('shortest_listen_ms')
QUALIFY stream < max(stream) OVER (PARTITION BY listener_id, stamp, moment, ms_played);

CREATE TABLE left_out AS SELECT row_id FROM outcomes;
CREATE VIEW timed_plays AS FROM given_plays ANTI JOIN left_out USING (row_id) WHERE is_timed;
