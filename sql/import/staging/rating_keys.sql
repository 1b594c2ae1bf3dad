-- The given ratings under their listeners' and songs' keys. The later of two stands.

SELECT unit_key, coalesce(own_key, name_key, list_min(identifiers)) AS song_key, rating
FROM entries JOIN mentions USING (mention)
WHERE kind = 'ratings'
QUALIFY 1 = row_number() OVER (
    PARTITION BY unit_key, song_key ORDER BY moment DESC NULLS LAST, row_id DESC
)
ORDER BY row_id;
