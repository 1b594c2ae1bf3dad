-- Makes the listener the owner of the playlists that name none. Those known by name get the key
-- `owner|name`, unless the plain name is the key of a stored playlist that is evidently the same:
-- one that is theirs already, or that has no owner and would keep at least half of its songs.

CREATE TABLE new_keys AS
WITH given_songs AS (
    SELECT DISTINCT unit_key AS key, song_id, true AS is_kept
    FROM entries JOIN mention_songs USING (mention)
    WHERE stream IN (SELECT stream FROM streams WHERE kind = 'playlists')
),
changed_too_much AS (
    SELECT key
    FROM (SELECT DISTINCT key, song_id FROM same_names JOIN their_songs ON id = playlist_id)
    LEFT JOIN given_songs USING (key, song_id)
    WHERE NOT getvariable('replace')
    GROUP BY key
    HAVING 2 * count(is_kept) < count(*)
)
SELECT key, owned_key AS new_key FROM ownerless given
WHERE owned_key IN (SELECT key FROM same_names) OR NOT EXISTS (
    FROM same_names stored
    WHERE stored.key = given.key
        AND coalesce(stored.owner = given.listener, given.key NOT IN (FROM changed_too_much))
);

UPDATE playlist_keys k SET owner = listener FROM streams s
WHERE k.stream = s.stream AND owner IS NULL AND listener IS NOT NULL
    AND key NOT IN (SELECT key FROM playlist_keys WHERE owner IS NOT NULL);
