-- Brings the arriving rows into `history`. A row that matches a play adds what it knows to it, and
-- any other row is a new play.

CREATE OR REPLACE TABLE matches AS FROM exact_matches UNION ALL FROM close_matches;

-- The better stamp gives the song and the time, so that the order of imports makes no difference.
CREATE OR REPLACE TABLE revisions AS
SELECT
    row_id, play,
    if(a.stamp < k.stamp, a.song_id, k.song_id) AS new_song_id,
    coalesce(k.synced_at, a.synced_at) AS new_synced_at,
    if(k.synced_at IS NULL AND (a.stamp < k.stamp OR a.synced_at IS NOT NULL), a.moment, k.moment)
        AS new_moment,
    least(a.stamp, k.stamp) AS new_stamp,
    coalesce(k.ms_played, a.ms_played) AS new_ms_played,
    if(a.stamp <= k.stamp, coalesce(a.skipped, k.skipped), coalesce(k.skipped, a.skipped))
        AS new_skipped,
    coalesce(a.liked, k.liked) AS new_liked
FROM matches JOIN arriving a USING (row_id) JOIN history k USING (play)
WHERE (new_stamp, new_ms_played, new_skipped, new_liked, new_synced_at)
    IS DISTINCT FROM (k.stamp, k.ms_played, k.skipped, k.liked, k.synced_at);

UPDATE history
SET song_id = new_song_id, moment = new_moment, stamp = new_stamp, ms_played = new_ms_played,
    skipped = new_skipped, liked = new_liked, synced_at = new_synced_at
FROM revisions WHERE revisions.play = history.play;
INSERT INTO revised SELECT play FROM revisions WHERE play >= 0;

INSERT INTO history
SELECT new_play(row_id), listener_id, song_id, moment, stamp, 1, ms_played, skipped, liked, synced_at
FROM arriving ANTI JOIN matches USING (row_id);

INSERT INTO outcomes
SELECT
    row_id,
    CASE
        WHEN matches.play IS NULL THEN 'added'
        WHEN matches.play < 0 THEN 'repeated'
        WHEN revisions.play IS NULL THEN 'unchanged'
        ELSE 'replaced'
    END,
    matches.play
FROM arriving LEFT JOIN matches USING (row_id) LEFT JOIN revisions USING (row_id);
