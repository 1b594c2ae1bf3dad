-- Adds the rows that no time tells apart to `history`: counts, and plays with a date alone or none.
--
-- They are compared by `tally`: one listener's rows for one song and one date, or no date. A like
-- without a play is a tally of its own, so that it never replaces a count.

CREATE MACRO tally_of(listener_id, song_id, moment, plays, liked) AS
    (listener_id, song_id, moment, coalesce(plays = 0, false) AND liked IS NOT NULL);

CREATE TABLE untimed AS
SELECT
    * EXCLUDE (plays), coalesce(plays, 1) AS plays,
    count(given_plays.plays) OVER (PARTITION BY tally, stream) > 0 AS is_count
FROM (
    SELECT *, tally_of(listener_id, song_id, moment, plays, liked) AS tally
    FROM given_plays WHERE NOT is_timed
) given_plays;

CREATE VIEW tallied AS
FROM (SELECT *, tally_of(listener_id, song_id, moment, plays, liked) AS tally FROM history)
SEMI JOIN untimed USING (tally);

-- The counts that the last file gives for a tally replace all of its stored rows.
CREATE TABLE counts AS
WITH latest AS (
    FROM untimed WHERE is_count QUALIFY stream = max(stream) OVER (PARTITION BY tally)
),
stored AS (SELECT tally, bool_or(liked) AS was_liked FROM tallied GROUP BY tally)
SELECT given.*, was_liked, stored.tally IS NULL AS is_new, same.play
FROM (
    SELECT *, row_number() OVER (PARTITION BY tally, plays ORDER BY ms_played, row_id) AS turn
    FROM latest
) given
LEFT JOIN stored USING (tally)
LEFT JOIN (
    SELECT *, row_number() OVER (PARTITION BY tally, plays ORDER BY ms_played, play) AS turn
    FROM tallied
) same
    ON (same.tally, same.plays, same.turn) = (given.tally, given.plays, given.turn)
    AND (same.ms_played, same.skipped) IS NOT DISTINCT FROM (given.ms_played, given.skipped)
    AND coalesce(given.liked, same.liked) IS NOT DISTINCT FROM same.liked;

CREATE TABLE replaced_counts AS
SELECT play AS id FROM tallied SEMI JOIN counts USING (tally) ANTI JOIN counts USING (play);

DELETE FROM history WHERE play IN (FROM replaced_counts);
INSERT INTO history
SELECT new_play(row_id), listener_id, song_id, moment, stamp, plays, ms_played, skipped,
       coalesce(liked, was_liked), NULL
FROM counts WHERE play IS NULL;

INSERT INTO outcomes
SELECT row_id, if(play IS NOT NULL, 'unchanged', if(is_new, 'added', 'replaced')), play FROM counts
UNION ALL
SELECT row_id, 'superseded', NULL FROM untimed ANTI JOIN counts USING (row_id) WHERE is_count;

-- A file's third row for a tally is its third play, which is new only if fewer than three are known.
CREATE TABLE single_plays AS
WITH numbered AS (
    SELECT *, row_number() OVER (PARTITION BY tally, ms_played, stream ORDER BY row_id) AS turn
    FROM untimed WHERE NOT is_count
),
known AS (
    SELECT tally, ms_played, play, plays,
           sum(plays) OVER (PARTITION BY tally, ms_played ORDER BY play) - plays + 1 AS first_turn
    FROM tallied WHERE plays > 0
),
matched AS (
    SELECT numbered.*, if(turn < first_turn + known.plays, play, NULL) AS play
    FROM (SELECT *, coalesce(ms_played, -1) AS length FROM numbered) numbered
    ASOF LEFT JOIN (SELECT *, coalesce(ms_played, -1) AS length FROM known) known
        ON known.tally = numbered.tally AND known.length = numbered.length AND turn >= first_turn
)
SELECT *, CASE
    WHEN play < 0 OR stream < max(stream) OVER (PARTITION BY tally, ms_played, turn) THEN 'repeated'
    WHEN play IS NULL THEN 'added'
    ELSE 'unchanged'
END AS outcome
FROM matched;

INSERT INTO history
SELECT new_play(row_id), listener_id, song_id, moment, stamp, plays, ms_played, skipped, liked, NULL
FROM single_plays WHERE outcome = 'added';
INSERT INTO outcomes SELECT row_id, outcome, play FROM single_plays;

DROP VIEW tallied;
DROP TABLE untimed;
DROP TABLE counts;
DROP TABLE single_plays;
