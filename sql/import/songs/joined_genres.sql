-- Splits a cell such as "folk, pop" at its commas, unless it has a "|" or is one known genre.
-- A stored "folk, pop" is not taken for one if "folk" is a genre too.

CREATE MACRO comma_parts(cell) AS genre_list(array_to_string(
    regexp_extract_all(cell, '(?i) *folk, world,? & country|[^,]+'), '|'  -- That one is Discogs'.
));

CREATE TABLE genres_with_commas AS
SELECT lower(unnest(genres)) AS name FROM mentions WHERE NOT genres_may_be_joined
UNION
SELECT lower(name) FROM stored_genres
WHERE contains(name, ',')
    AND NOT list_has_any(comma_parts(lower(name)), (SELECT list(lower(name)) FROM stored_genres));

UPDATE mentions SET genres = comma_parts(genres[1])
WHERE genres_may_be_joined AND contains(genres[1], ',')
    AND lower(genres[1]) NOT IN (FROM genres_with_commas);
