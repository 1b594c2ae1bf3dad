-- `given_events`, with the ids that their keys stand for, and `row_faults`.

-- A key that several sources have means the one in the import's source. NULL where that leaves it open.
CREATE MACRO ids_in(stored) AS TABLE
SELECT key, if(count(*) = 1, any_value(id), any_value(id) FILTER (t.source = s.source)) AS id
FROM query_table(stored) t, settings s
WHERE NOT s.only_source OR t.source IN (s.source, s.shared_source)
GROUP BY key;

CREATE MACRO lookup_fault(what, typed, found) AS CASE
    WHEN typed IS NULL OR found.id IS NOT NULL THEN NULL
    WHEN found.key IS NULL THEN format('no {} has the key {}', what, quoted(typed))
    ELSE format('several sources have the {} {}: use {}', what, quoted(typed), getvariable('source_option'))
END;

CREATE VIEW given_events AS
SELECT
    c.*,
    -- Also as in Clicks, or Time spent.
    if(lower(kind) LIKE 'dismiss%', 'dismiss', regexp_replace(lower(kind), '(s|[ _-]?spent)$', ''))
        AS kind_value,
    if(regexp_full_match(rank, '\d{1,9}(\.0+)?'), try_cast(rank AS INTEGER), NULL) AS place,
    decimal_number(unless_absent(value)) AS number,
    moment,
    who AS listener, p AS playlist, s AS song
FROM all_cells c
LEFT JOIN dates d ON d.stream = c.stream AND date_text = occurred_at
LEFT JOIN ids_in('stored_listeners') who ON who.key = listener_id
LEFT JOIN ids_in('stored_playlists') p ON p.key = playlist_id
LEFT JOIN (FROM ids_in('stored_songs') UNION ALL FROM named_songs) s
    ON s.key = as_typed(song_id, artist, title);

CREATE VIEW row_faults AS
SELECT row_id, stream, line, CASE
    WHEN fault IS NOT NULL THEN fault
    WHEN coalesce(listener_id, playlist_id) IS NULL THEN 'has no listener and no playlist'
    WHEN kind IS NULL THEN 'has no kind'
    WHEN kind_value NOT IN ('exposure', 'click', 'save', 'purchase', 'time', 'dismiss')
        THEN format('kind {} is none of exposure, click, save, purchase, time and dismiss', quoted(kind))
    WHEN kind_value = 'dismiss' AND as_typed(song_id, artist, title) IS NULL
        THEN 'has no song to dismiss: give a song_id, or an artist and a title'
    WHEN unless_absent(rank) IS NOT NULL AND place IS NULL
        THEN format('rank {} is not a whole number from 0 to 999,999,999', quoted(rank))
    WHEN may_be_thousands(value)
        THEN format('value {} is ambiguous: use a decimal point, or no comma', quoted(value))
    WHEN unless_absent(value) IS NOT NULL AND NOT coalesce(abs(number) <= 1e12, false)
        THEN format('value {} is not a number within ±10¹²', quoted(value))
    WHEN kind_value = 'time' AND number IS NULL THEN 'has no value: the seconds spent'
    ELSE coalesce(
        if(listener.key IS NULL, NULL, lookup_fault('listener', listener_id, listener)),
        lookup_fault('playlist', playlist_id, playlist),
        lookup_fault('song', as_typed(song_id, artist, title), song)
    )
END AS cause
FROM given_events;

-- An event may be the first that is heard of a listener.
CREATE VIEW new_listeners AS
SELECT DISTINCT source, listener_id AS key
FROM given_events, (SELECT source FROM settings)
WHERE listener_id IS NOT NULL AND listener.key IS NULL
ORDER BY key;

CREATE VIEW wanted_events AS
SELECT event_id, listener.id AS listener_id, playlist.id AS playlist_id, kind_value AS kind,
       song.id AS song_id, number AS value, shelf, place AS rank, moment, row_id
FROM given_events;
