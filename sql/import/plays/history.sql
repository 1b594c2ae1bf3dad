-- `history`: the stored plays, to which the new ones will be added. `play` is a stored play's id,
-- and negative for a new one.
-- `outcomes`: what became of each row of the input, and the play that stands for it.
-- `misread_plays`: the stored plays that should not be, each with the row that replaces it, if any.
-- `timed_plays`: the rows that are one play at a known time, without the input's own repeats.

CREATE TABLE history AS
SELECT
    id AS play, listener_id, song_id, from_stored_time(played_at) AS moment,
    coalesce(stamp, 'plain')::stamp_kind AS stamp, plays, ms_played, skipped, liked,
    from_stored_time(synced_at) AS synced_at
FROM stored_plays;
DROP TABLE stored_plays;

-- A count that has fallen to 1 still replaces the stored count.
UPDATE given_plays g SET is_timed = false FROM history h
WHERE g.plays = 1 AND h.plays > 1
    AND g.listener_id = h.listener_id AND g.song_id = h.song_id AND g.moment = h.moment;

CREATE MACRO new_play(row_id) AS -1 - row_id;

CREATE TYPE outcome_kind AS
    ENUM ('added', 'replaced', 'unchanged', 'repeated', 'echoed', 'superseded', 'withheld');
CREATE TABLE outcomes (row_id BIGINT, outcome outcome_kind, play BIGINT);
CREATE TABLE revised (play BIGINT);

-- How far two clocks may differ. It is less than the shortest play that is ever scrobbled.
CREATE MACRO leeway_seconds() AS 10;
CREATE MACRO may_echo(stamp, ms_played) AS stamp IN ('start', 'plain') AND ms_played IS NULL;

-- Spotify's short history has the private plays too, but only the extended one marks them. A
-- guess that a row is a podcast holds only against other short histories.
CREATE TABLE misread_plays AS
SELECT play, NULL::BIGINT AS row_id FROM history h SEMI JOIN withheld_plays w
    ON w.listener_id = h.listener_id AND w.ms_played = h.ms_played
    AND minute = date_trunc('minute', coalesce(synced_at, moment))
    AND (stamp = 'end_minute' OR NOT is_guess);
DELETE FROM history WHERE play IN (SELECT play FROM misread_plays);

INSERT INTO outcomes (row_id, outcome)
SELECT row_id, 'withheld' FROM given_plays g SEMI JOIN withheld_plays w
    ON w.listener_id = g.listener_id AND w.ms_played = g.ms_played
    AND minute = date_trunc('minute', coalesce(synced_at, moment))
    AND (stamp = 'end_minute' OR NOT is_guess)
WHERE is_timed;

INSERT INTO outcomes (row_id, outcome)
SELECT row_id, CASE
    WHEN moment = lag(moment) OVER song
        AND (ms_played IS NULL OR ms_played = lag(ms_played) OVER song) THEN 'repeated'
    -- Two scrobblers that run at once report each play twice.
    WHEN may_echo(stamp, ms_played) AND epoch(moment - lag(moment) OVER song) <= leeway_seconds()
        AND skipped IS NOT DISTINCT FROM lag(skipped) OVER song THEN 'echoed'
END AS outcome
FROM given_plays ANTI JOIN outcomes USING (row_id)
WHERE is_timed
WINDOW song AS (
    PARTITION BY listener_id, song_id, stamp
    ORDER BY moment, ms_played NULLS LAST, liked IS NULL, skipped IS NULL, row_id DESC
)
QUALIFY outcome IS NOT NULL;

-- Spotify renames songs between one download and the next, but no two listens end together after
-- the same number of milliseconds. Its own files say more than ListenBrainz's copy of them.
INSERT INTO outcomes (row_id, outcome)
SELECT row_id, 'repeated' FROM given_plays ANTI JOIN outcomes USING (row_id)
WHERE is_timed AND stamp IN ('end', 'end_minute') AND ms_played >= getvariable('shortest_listen_ms')
QUALIFY stream <> arg_max(stream, (synced_at IS NOT NULL, skipped IS NOT NULL, stream))
    OVER (PARTITION BY listener_id, stamp, coalesce(synced_at, moment), ms_played);

CREATE TABLE left_out AS SELECT row_id FROM outcomes;
CREATE VIEW timed_plays AS FROM given_plays ANTI JOIN left_out USING (row_id) WHERE is_timed;
