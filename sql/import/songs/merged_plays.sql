-- Runs on the database. A play that was stored under two songs is one play once they are merged.
-- Counts, and plays with a date alone, may be different plays, and are all kept.

DELETE FROM plays WHERE id IN (
    SELECT later.id
    FROM incoming one
    CROSS JOIN plays later
    JOIN plays earlier
        ON earlier.listener_id = later.listener_id AND earlier.played_at = later.played_at
    JOIN incoming other ON other.song_id = earlier.song_id
    WHERE later.song_id = one.song_id AND other.survivor_id = one.survivor_id
        AND earlier.song_id < later.song_id
        AND earlier.plays = 1 AND later.plays = 1
        AND substr(CAST(later.played_at AS TEXT), 12, 8) NOT IN ('', '00:00:00')
        AND coalesce(earlier.ms_played, -1) = coalesce(later.ms_played, -1)
);
