-- Compares the timed plays that have one kind of stamp with `history`.
-- `exact_matches` have the same song, time and length. `candidates` are pairs of the other rows and
-- plays that may be one play.

CREATE OR REPLACE VIEW arriving AS FROM timed_plays WHERE stamp = getvariable('stamp')::stamp_kind;
CREATE OR REPLACE VIEW known AS FROM history WHERE has_clock_time(moment, stamp) AND plays = 1;

-- An application may have inserted one play several times.
CREATE OR REPLACE TABLE exact_matches AS
SELECT row_id, min(play) AS play
FROM arriving a JOIN known k USING (listener_id, song_id, stamp, moment)
WHERE a.ms_played IS NOT DISTINCT FROM k.ms_played
GROUP BY row_id;

-- A time without seconds is taken for the middle of its minute, give or take a `blur` of 30 seconds.
CREATE OR REPLACE MACRO in_seconds(plays) AS TABLE
SELECT
    *,
    if(stamp IN ('end_minute', 'start_minute') OR stamp = 'plain' AND second(moment) = 0, 30, 0)
        AS blur,
    epoch(moment) + blur AS stamped,
    stamped - coalesce(ms_played, 0) / 1000 AS started,
    floor(stamped / 3600)::INTEGER AS hour,
    stamp IN ('end', 'end_minute') AS is_spotify,
    stamp IN ('start', 'start_minute') AS is_scrobble,
    -- Services spell a title differently, as in "Pier - 2011 Remaster".
    coalesce(version_group, song_id) AS work
FROM query_table(plays) LEFT JOIN versions USING (song_id);

CREATE OR REPLACE TABLE unmatched_plays AS FROM known ANTI JOIN exact_matches USING (play);
CREATE OR REPLACE TABLE unmatched_rows AS
FROM arriving ANTI JOIN exact_matches USING (row_id) SEMI JOIN unmatched_plays USING (listener_id);

CREATE OR REPLACE TABLE candidates AS
WITH pairs AS (
    SELECT
        a, k,
        a.blur + k.blur AS blurs,
        coalesce(a.ms_played, k.ms_played) / 1000 AS length,
        abs(a.started - k.started) AS between_starts,
        abs(a.stamped - k.stamped) AS between_stamps
    -- Joining on the hour keeps the work linear for a song that was played thousands of times.
    FROM (SELECT *, unnest([hour - 1, hour, hour + 1]) AS near FROM in_seconds(unmatched_rows)) a
    JOIN in_seconds(unmatched_plays) k
        ON k.listener_id = a.listener_id AND k.work = a.work AND k.hour = a.near
    WHERE coalesce(a.ms_played = k.ms_played, true)
)
SELECT
    a.listener_id, a.row_id, k.play, a.moment AS row_moment, k.moment AS play_moment,
    a.song_id <> k.song_id AS is_other_song
FROM pairs
WHERE CASE
    WHEN a.stamp = k.stamp THEN NOT is_other_song AND abs(epoch(a.moment - k.moment)) <= if(
        may_echo(a.stamp, length) AND a.skipped IS NOT DISTINCT FROM k.skipped, leeway_seconds(), 0
    )
    WHEN a.is_spotify AND k.is_spotify
        THEN date_trunc('minute', a.moment) = date_trunc('minute', k.moment)
    -- No song under 30 seconds is scrobbled, nor one of which less than half was played.
    WHEN (a.is_scrobble OR k.is_scrobble) AND length < 15 THEN false
    -- After a pause, a play seems to have started later than it did. It is still the scrobbled one
    -- if there was no time to play the song twice.
    WHEN (a.is_scrobble OR k.is_scrobble) AND between_starts < length - blurs - leeway_seconds()
        THEN true
    -- A table's time may mark either the start or the end.
    WHEN 'plain' IN (a.stamp, k.stamp) AND between_stamps <= blurs + leeway_seconds() THEN true
    ELSE between_starts <= blurs + leeway_seconds()
END
UNION ALL
-- Spotify renames songs between one download and the next, but keeps a play's minute and length.
SELECT listener_id, row_id, play, a.moment, k.moment, true
FROM unmatched_rows a JOIN unmatched_plays k USING (listener_id, ms_played)
WHERE a.stamp IN ('end', 'end_minute') AND k.stamp IN ('end', 'end_minute')
    AND date_trunc('minute', a.moment) = date_trunc('minute', k.moment)
    AND if(
        a.stamp = k.stamp,
        a.moment = k.moment AND ms_played >= getvariable('shortest_listen_ms'),
        ms_played > 0
    )
UNION ALL
-- An input that does not know when an offline play was made has the time of its sync.
SELECT listener_id, row_id, play, a.moment, k.moment, a.song_id <> k.song_id AS is_other_song
FROM unmatched_rows a JOIN unmatched_plays k USING (listener_id, ms_played)
WHERE (a.synced_at IS NULL) <> (k.synced_at IS NULL)
    AND date_trunc('minute', coalesce(a.synced_at, a.moment))
        = date_trunc('minute', coalesce(k.synced_at, k.moment))
    AND (ms_played > 0 OR NOT is_other_song);

DROP TABLE unmatched_rows;
DROP TABLE unmatched_plays;
