-- `staged`: every row with its cells and their values. A value is NULL if its cell is unreadable.

CREATE MACRO whole_number(cell) AS
    try_cast(regexp_extract(cell, '^\+?(\d+)(?:[.,]0{0,2})?$', 1) AS BIGINT);

-- A comma is a decimal comma, except in the likes of 1,234, which could as well be thousands.
CREATE MACRO may_be_thousands(cell) AS regexp_full_match(cell, '[+-]?[1-9]\d{0,2},\d{3}');
CREATE MACRO decimal_number(cell) AS
    if(may_be_thousands(cell), NULL, try_cast(translate(cell, ',−', '.-') AS DOUBLE));

CREATE MACRO genre_list(cell) AS
    [trimmed(genre) FOR genre IN string_split(cell, '|') IF trimmed(genre) <> '-'];

CREATE VIEW staged AS
SELECT
    c.*,
    kind,
    -- What the row belongs to.
    CASE kind WHEN 'playlists' THEN p.key WHEN 'ratings' THEN listener_id ELSE stream_name END
        AS holder,
    whole_number(position) AS position_value,
    decimal_number(rating) AS rating_value,
    moment
FROM all_cells c
JOIN streams USING (stream)
LEFT JOIN dates d ON d.stream = c.stream AND date_text = coalesce(added_at, rated_at)
LEFT JOIN playlist_keys p
    ON p.stream = c.stream
    AND p.playlist_id IS NOT DISTINCT FROM c.playlist_id
    AND p.playlist_name IS NOT DISTINCT FROM c.playlist_name
    AND p.owner IS NOT DISTINCT FROM c.owner
    AND p.occurrence IS NOT DISTINCT FROM c.occurrence;
