-- `dropped_ratings` and `new_ratings`. The later rating stands: by date, and then by row or import.
-- Returns how many were added, replaced, unchanged, and superseded by a later one.

CREATE VIEW given_ratings AS
SELECT row_id, unit_key AS key, song_id, rating, moment
FROM entries JOIN mention_songs USING (mention)
WHERE stream IN (SELECT stream FROM streams WHERE kind = 'ratings');

CREATE TABLE rating_outcomes AS
WITH latest AS (
    SELECT id AS listener_id, song_id, rating, moment
    FROM given_ratings JOIN wanted_listeners USING (key)
    QUALIFY 1 = row_number() OVER (
        PARTITION BY id, song_id ORDER BY moment DESC NULLS LAST, row_id DESC
    )
)
SELECT latest.*, CASE
    WHEN stored.rating IS NULL THEN 'added'
    WHEN moment < from_stored_time(rated_at) THEN 'superseded'
    WHEN latest.rating = stored.rating AND from_stored_time(rated_at)
        IS NOT DISTINCT FROM updated('rated_at', moment, from_stored_time(rated_at))
        THEN 'unchanged'
    ELSE 'replaced'
END AS outcome
FROM latest LEFT JOIN stored_ratings stored USING (listener_id, song_id);

CREATE VIEW dropped_ratings AS
SELECT listener_id, song_id FROM rating_outcomes WHERE outcome = 'replaced';

CREATE VIEW new_ratings AS
SELECT listener_id, song_id, rating, to_stored_time(moment) AS rated_at
FROM rating_outcomes
WHERE outcome IN ('added', 'replaced')
ORDER BY listener_id, song_id;

SELECT
    count(*) FILTER (outcome = 'added'),
    count(*) FILTER (outcome = 'replaced'),
    count(*) FILTER (outcome = 'unchanged'),
    (SELECT count(*) FROM given_ratings) - count(*) FILTER (outcome <> 'superseded')
FROM rating_outcomes;
