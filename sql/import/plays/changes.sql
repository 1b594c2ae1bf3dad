-- `new_plays` and `changed_plays`: what to write. Returns how many rows had each outcome.

CREATE VIEW storable_plays AS
SELECT
    play AS id, listener_id, song_id, to_stored_time(moment) AS played_at,
    nullif(stamp::VARCHAR, 'plain') AS stamp, plays, ms_played, skipped, liked,
    to_stored_time(synced_at) AS synced_at
FROM history
ORDER BY listener_id, moment, play DESC;

CREATE VIEW new_plays AS SELECT * EXCLUDE id FROM storable_plays WHERE id < 0;
CREATE VIEW changed_plays AS FROM storable_plays WHERE id IN (FROM revised);

SELECT outcome::VARCHAR, count(*) FROM outcomes GROUP BY outcome;
