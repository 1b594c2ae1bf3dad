-- Splits the staged rows in two, joined by `mention`, a hash of all that a row says about its song.

CREATE MACRO mention_of(cells) AS md5_number(cells::VARCHAR);  -- The cast quotes what needs it.

CREATE TABLE entries AS
SELECT
    row_id,
    stream,
    holder,
    mention_of([
        kind, song_id, track_id, spotify_id, isrc, mbid, artist, credit, title, genres, location
    ]) AS mention,
    position_value AS position,
    rating_value AS rating,
    moment
FROM staged
WHERE skip IS NULL;

CREATE TABLE raw_mentions AS
SELECT
    kind, song_id, track_id, spotify_id, isrc, mbid, artist, credit, title, genres, location,
    mention_of([
        kind, song_id, track_id, spotify_id, isrc, mbid, artist, credit, title, genres, location
    ]) AS mention,
    max(row_id) AS last_row_id,
    count(*) AS row_count
FROM all_cells JOIN streams USING (stream)
WHERE skip IS NULL
GROUP BY ALL;

DROP TABLE cells;
DROP TABLE dates;
