-- Leaves in `absent_listeners` only those who have plays to lose.
-- `losses`: how many plays would be lost, and out of how many.

DELETE FROM absent_listeners WHERE id NOT IN (SELECT id FROM their_plays);

CREATE VIEW losses AS
SELECT
    'plays',
    theirs + (SELECT count(*) FROM absent_plays),
    theirs + (SELECT count(*) FROM history WHERE play >= 0) + (SELECT count(*) FROM replaced_counts)
FROM (SELECT coalesce(sum(plays), 0) AS theirs FROM their_plays);
