-- Splits the staged rows in two, joined by `mention`, a hash of all that a row says about its song.

CREATE TABLE entries AS
SELECT
    row_id,
    stream,
    unit_key,
    md5_number(kind || song_text) AS mention,
    position_value AS position,
    rating_value AS rating,
    moment,
    stamp,
    plays_value::INTEGER AS plays,
    ms_played_value AS ms_played,
    skip_in(skipped, reason_end, ms_played_value) AS skipped,
    truth_in(liked) AS liked,
    offline_end(offline, offline_timestamp, ms_played_value) AS offline_end
FROM staged
WHERE skip IS NULL;

-- `withheld`: the private plays and episodes that were left out, which other inputs may not mark.
CREATE TABLE withheld AS
SELECT unit_key, moment, ms_played_value AS ms_played, may_be_podcast IS NOT NULL AS is_guess
FROM staged
WHERE skip IS NOT NULL AND moment IS NOT NULL AND ms_played_value > 0;

CREATE TABLE dislikes AS
SELECT row_id, unit_key, reaction, banned_artist FROM staged
WHERE reaction IS NOT NULL AND skip IS NULL;

CREATE TABLE raw_mentions AS
SELECT * EXCLUDE song_text, md5_number(kind || song_text) AS mention
FROM (
    SELECT
        kind, song_id, track_id, spotify_id, isrc, mbid, artist, credit, artist_list, title,
        other_credits, link_name, genres, location,
        album, year, released, duration, duration_ms, flags, explicit,
        song_text,
        max(row_id) AS last_row_id,
        count(*) AS row_count
    FROM all_cells JOIN streams USING (stream)
    WHERE skip IS NULL AND banned_artist IS NULL
    GROUP BY ALL
);

-- A playlist or a listener avoids every flag that one of its rows names.
CREATE TABLE avoided AS
SELECT kind, unit_key AS key, flags_in(string_agg(DISTINCT readable_text(avoid), '|')) AS avoid
FROM staged
WHERE staged.avoid IS NOT NULL
GROUP BY kind, unit_key;

CREATE TABLE unreadable_details AS
SELECT name, sum(row_count) AS rows, arg_min(cell, last_row_id) AS example
FROM (
    UNPIVOT (
        SELECT
            row_count, last_row_id,
            if(readable_text(album) IS NULL, album, NULL) AS album,
            if(year_in(year) IS NULL, unless_unknown(year), NULL) AS year,
            if(year_in(released) IS NULL, unless_unknown(released), NULL) AS released,
            if(seconds_in(duration) IS NULL, unless_unknown(duration), NULL) AS duration,
            if(seconds_in_ms(duration_ms) IS NULL, unless_unknown(duration_ms), NULL)
                AS duration_ms,
            if(readable_text(flags) IS NULL, flags, NULL) AS flags,
            if(truth_in(explicit) IS NULL, unless_absent(explicit), NULL) AS explicit
        FROM raw_mentions
    ) ON COLUMNS(* EXCLUDE (row_count, last_row_id)) INTO NAME name VALUE cell
    UNION ALL
    SELECT 1, row_id, 'avoid', avoid FROM all_cells
    WHERE avoid IS NOT NULL AND readable_text(avoid) IS NULL
)
GROUP BY name;

DROP TABLE cells;
DROP TABLE dates;
