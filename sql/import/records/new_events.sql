-- `new_events`: the wanted ones that repeat neither a stored event nor an earlier row.

CREATE TABLE new_events AS
SELECT * EXCLUDE (moment, row_id), to_stored_time(moment) AS occurred_at
FROM (
    FROM wanted_events
    UNION ALL
    SELECT event_id, listener_id, playlist_id, kind, song_id, value, shelf, rank,
           from_stored_time(occurred_at), -1
    FROM (FROM stored_for_listeners UNION ALL FROM stored_for_playlists)
)
QUALIFY row_id >= 0 AND 1 = row_number() OVER (
    PARTITION BY event_id,
        if(event_id IS NULL, (listener_id, playlist_id, kind, song_id, value, shelf, moment), NULL)
    ORDER BY row_id
)
ORDER BY row_id;
