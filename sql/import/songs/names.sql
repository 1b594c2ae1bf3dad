-- `wanted_names`: the artists, or the genres, that the files mention, each in its best spelling.
-- In `spellings`, stored names have an id. Should several share a key, the best spelled is used.

CREATE TABLE wanted_names AS
SELECT
    key,
    arg_min(id, spelling_order(name)) AS id,
    arg_min(name, spelling_order(name)) AS name
FROM spellings
WHERE key <> ''
GROUP BY key
HAVING bool_or(spellings.id IS NULL);
