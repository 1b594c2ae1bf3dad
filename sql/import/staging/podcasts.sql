-- Finds the podcasts that Spotify's older histories list as artists, marks all of their rows as
-- skipped, and returns their names. All files are judged together.

CREATE TABLE podcasts AS
WITH plays AS (
    SELECT DISTINCT artist, title, played_at, try_cast(ms_played AS DOUBLE) / 60000 AS minutes
    FROM cells WHERE may_be_podcast IS NOT NULL AND skip IS NULL
),
pieces AS (
    SELECT
        artist,
        max(minutes) AS longest,
        -- A piece that is heard to its end twice gives two plays of exactly the same length.
        count(*) FILTER (minutes > 1 AND minutes % 1 > 0)
            > count(DISTINCT minutes) FILTER (minutes > 1 AND minutes % 1 > 0)
            OR count(*) FILTER (minutes >= 10) > count(DISTINCT minutes) FILTER (minutes >= 10)
            AS was_replayed,
        regexp_matches(
            title,
            '(?i)\b(podcast|[eé]pis[oó]d[ei]o?|folge|aflevering|avsnitt|odcinek|ep\.? ?#?\d'
                || '|s\d+ ?ep?\d)|^#\d'
        ) AS is_episode,
        regexp_matches(
            title,
            '(?i)\b((symphon|sinfoni)(y|ie|a)|concerto|sonata|suite|quartet|requiem|variations|raa?ga?'
                || '|op\. ?\d+|bwv|remaster(ed)?|remix|mix|movement)\b|[-(] ?live\b'
        ) AS is_work
    FROM plays
    GROUP BY artist, title
)
SELECT artist FROM pieces
GROUP BY artist
HAVING CASE
    WHEN regexp_matches(artist, '(?i)podcast') THEN true
    WHEN bool_or(was_replayed AND NOT is_episode) THEN false
    WHEN bool_or(is_episode AND longest >= 10) THEN true
    WHEN count(*) >= 3 AND bool_and(is_episode) THEN true
    WHEN 2 * count(*) FILTER (is_work AND longest >= 10) >= count(*) FILTER (longest >= 10) THEN false
    WHEN 2 * count(*) FILTER (longest BETWEEN 2.5 AND 10) > count(*) THEN false
    ELSE max(longest) >= 30 OR count(*) FILTER (longest >= 15) >= 5
END
-- Playlists and newer histories mark their episodes, so whoever has a song there is a musician.
EXCEPT SELECT artist FROM cells WHERE may_be_podcast IS NULL AND skip IS NULL;

UPDATE cells SET skip = 'podcast episode'
WHERE may_be_podcast IS NOT NULL AND skip IS NULL AND artist IN (FROM podcasts);

FROM podcasts ORDER BY artist;
