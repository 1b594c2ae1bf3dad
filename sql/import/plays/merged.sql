-- Runs on the database. A play that was stored under two songs is one play once they are merged.

DELETE FROM plays WHERE id IN (
    SELECT later.id
    FROM incoming one
    CROSS JOIN plays later
    JOIN plays earlier
        ON earlier.listener_id = later.listener_id AND earlier.played_at = later.played_at
    JOIN incoming other ON other.song_id = earlier.song_id
    WHERE later.song_id = one.song_id AND other.survivor_id = one.survivor_id
        AND earlier.song_id < later.song_id AND earlier.stamp = later.stamp
        AND coalesce(earlier.ms_played, -1) = coalesce(later.ms_played, -1)
);
