-- `given_blocks` and `given_dismissals`: what a listener has banned or voted down in a service.
-- Each row says whether it is stored already.

CREATE VIEW disliked AS
SELECT id AS listener_id, song_id, reaction, moment
FROM dislikes JOIN dislikers ON key = unit_key JOIN entries USING (row_id, unit_key)
JOIN mention_songs USING (mention);

CREATE TABLE given_blocks AS
SELECT *, (listener_id, song_id, artist_id) IN (
    SELECT (listener_id, song_id, artist_id) FROM their_blocks WHERE expires_at IS NULL
) AS is_stored
FROM (
    SELECT listener_id, song_id, NULL::INTEGER AS artist_id FROM disliked WHERE reaction = 'block'
    UNION
    SELECT dislikers.id, NULL, spelled_artists.id
    FROM dislikes JOIN dislikers ON dislikers.key = unit_key
    JOIN spelled_artists ON name = banned_artist
);

CREATE TABLE given_dismissals AS
SELECT
    listener_id, song_id, to_stored_time(max(moment)) AS occurred_at,
    (listener_id, song_id) IN (SELECT (listener_id, song_id) FROM their_dismissals) AS is_stored
FROM disliked WHERE reaction = 'dismiss'
GROUP BY listener_id, song_id;
