-- `staged`: every row with its cells and their values. A value is NULL if its cell is unreadable.

CREATE MACRO genre_list(cell) AS
    [trimmed(genre) FOR genre IN string_split(cell, '|') IF trimmed(genre) <> '-'];

CREATE VIEW staged AS
SELECT
    c.*,
    kind,
    -- What the row belongs to.
    CASE kind
        WHEN 'playlists' THEN p.key
        WHEN 'songs' THEN stream_name
        ELSE coalesce(listener_id, listener)
    END AS unit_key,
    whole_number(position) AS position_value,
    decimal_number(rating) AS rating_value,
    count_in(plays) AS plays_value,
    milliseconds_in(ms_played) AS ms_played_value,
    moment
FROM all_cells c
JOIN streams USING (stream)
LEFT JOIN dates d ON d.stream = c.stream AND date_text = coalesce(added_at, rated_at, played_at)
LEFT JOIN playlist_keys p
    ON p.stream = c.stream
    AND p.playlist_id IS NOT DISTINCT FROM c.playlist_id
    AND p.playlist_name IS NOT DISTINCT FROM c.playlist_name
    AND p.owner IS NOT DISTINCT FROM c.owner
    AND p.occurrence IS NOT DISTINCT FROM c.occurrence;

CREATE VIEW row_faults AS
SELECT row_id, stream, line, CASE
    WHEN fault IS NOT NULL THEN fault
    WHEN length(unit_key) > max_key_length
        THEN format('its key is longer than {} characters', max_key_length)
    -- A row with no song is skipped, whatever else it lacks.
    WHEN NOT has_song THEN NULL
    WHEN unit_key IS NULL THEN if(kind = 'playlists', 'has no playlist', 'has no listener')
    WHEN kind = 'ratings' AND rating IS NULL THEN 'has no rating'
    WHEN may_be_thousands(rating)
        THEN format('rating {} is ambiguous: use a decimal point, or no comma', quoted(rating))
    WHEN rating IS NOT NULL AND NOT coalesce(isfinite(rating_value), false)
        THEN format('rating {} is not a number', quoted(rating))
    WHEN abs(rating_value) > max_rating
        THEN format('rating {} is beyond ±{:,}', quoted(rating), max_rating)
    WHEN rating_value NOT BETWEEN low AND high
        THEN printf('rating %s is outside the scale %g to %g', quoted(rating), low, high)
    WHEN unless_absent(position) IS NOT NULL AND position_value IS NULL
        THEN format('position {} is not a whole number from 0 up', quoted(position))
    WHEN strlen(genres) > max_key_length
        AND list_max([length(genre) FOR genre IN genre_list(genres)]) > max_key_length
        THEN format('a genre is longer than {} characters', max_key_length)
    WHEN kind = 'plays' THEN coalesce(
        number_fault('plays', plays, plays_value, max_plays),
        number_fault('ms_played', ms_played, ms_played_value, 1e15::BIGINT),
        truth_fault('skipped', skipped),
        truth_fault('liked', liked)
    )
END AS cause
FROM staged, settings;
