-- What differs between the stored artists and versions of songs, and those that were worked out.

CREATE VIEW dropped_song_artists AS
SELECT song_id, position FROM (FROM song_artists EXCEPT FROM credited);

CREATE VIEW new_song_artists AS
FROM (FROM credited EXCEPT FROM song_artists) ORDER BY song_id, position;

CREATE VIEW reread_songs AS
SELECT
    s.id, r.version_group,
    nullif(r.whole_credit, coalesce(s.credit, a.name, '')) AS whole_credit
FROM songs s LEFT JOIN readings r USING (id) LEFT JOIN artists a ON a.id = s.artist_id
EXCEPT
SELECT id, version_group, whole_credit FROM songs;
