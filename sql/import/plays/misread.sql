-- Adds to `misread_plays` the stored plays that a poorer reading of the input's rows gave. A row
-- that would be added then replaces its play instead.

CREATE TABLE unclaimed AS FROM history ANTI JOIN outcomes USING (play) WHERE play >= 0;

-- These have the very second of a row: a repeated scrobble, and the end of a play that ListenBrainz
-- took from Spotify, stored as a start.
INSERT INTO misread_plays
SELECT DISTINCT ON (k.play) k.play, row_id
FROM unclaimed k
JOIN given_plays g USING (listener_id, song_id, moment)
JOIN outcomes USING (row_id)
WHERE k.plays = 1 AND k.ms_played IS NULL AND if(
    g.stamp = 'end', k.stamp = 'start' AND g.skipped IS NULL, outcome = 'echoed' AND k.stamp = g.stamp
);

-- A column that was not read left a play without its time or its time of day, or under the import's
-- own listener. Each such reading of the new rows is compared with the stored plays of that form.
CREATE MACRO is_former(listener_id) AS listener_id = getvariable('former_listener');
CREATE MACRO exactness(moment, stamp) AS
    if(moment IS NULL, 'none', if(has_clock_time(moment, stamp), 'time', 'day'));

CREATE TABLE vague_plays AS
SELECT
    play, listener_id AS holder, exactness(moment, stamp) AS exactness,
    (song_id, moment, plays, coalesce(liked, false)) AS facts
FROM unclaimed ANTI JOIN misread_plays USING (play)
WHERE NOT has_clock_time(moment, stamp) OR is_former(listener_id);

CREATE TABLE vague_rows AS
SELECT
    row_id, holder, exactness, outcome,
    (
        song_id,
        CASE exactness WHEN 'time' THEN moment WHEN 'day' THEN date_trunc('day', moment) END,
        coalesce(plays, 1), coalesce(liked, false)
    ) AS facts
FROM (SELECT *, unnest(list_distinct([listener_id, getvariable('former_listener')])) AS holder
    FROM given_plays WHERE stream IN (SELECT stream FROM streams WHERE NOT is_in_memory))
JOIN (SELECT DISTINCT holder, exactness FROM vague_plays) USING (holder)
JOIN outcomes USING (row_id)
WHERE play IS NULL AND outcome IN ('added', 'echoed', 'repeated')
    AND if(exactness = exactness(moment, stamp), holder <> listener_id, moment IS NOT NULL)
    AND (exactness <> 'time' OR has_clock_time(moment, stamp));

-- Two plays of a song prove nothing, so the two sides must be one history: one of them lies wholly
-- within the other, and is at least a tenth of it. Undated plays change their listener only if both
-- sides are the same.
INSERT INTO misread_plays
WITH plays AS (
    SELECT *, count(*) OVER (PARTITION BY is_former(holder), exactness) AS stored,
        row_number() OVER (PARTITION BY holder, exactness, facts ORDER BY play) AS turn
    FROM vague_plays
),
rows AS (
    SELECT *, count(*) OVER (PARTITION BY is_former(holder), exactness) AS given,
        row_number() OVER (PARTITION BY holder, exactness, facts ORDER BY outcome, row_id) AS turn
    FROM vague_rows
)
SELECT play, row_id FROM plays JOIN rows USING (holder, exactness, facts, turn)
WINDOW reading AS (PARTITION BY is_former(holder), exactness)
QUALIFY count(*) OVER reading = least(stored, given) AND bool_or(outcome = 'added') OVER reading
    AND least(stored, given) >= greatest(2, stored / 10, given / 10)
    AND (stored = given OR exactness <> 'none' OR is_former(holder) IS NOT TRUE);

DELETE FROM history WHERE play IN (SELECT play FROM misread_plays);
UPDATE misread_plays SET row_id = NULL
WHERE row_id NOT IN (SELECT row_id FROM outcomes WHERE outcome = 'added');
UPDATE outcomes SET outcome = 'replaced' WHERE row_id IN (SELECT row_id FROM misread_plays);

DROP TABLE unclaimed;
DROP TABLE vague_plays;
DROP TABLE vague_rows;
