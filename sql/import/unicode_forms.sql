-- Replaces a playlist's key with its other Unicode form, if only that one is stored.

CREATE TABLE stored_forms AS
SELECT key, min(form) AS form FROM key_forms
WHERE form IN (SELECT key FROM namesakes EXCEPT SELECT key FROM playlist_keys)
    AND key NOT IN (SELECT key FROM namesakes)
GROUP BY key;

UPDATE entries SET holder = form FROM stored_forms
WHERE holder = key AND stream IN (SELECT stream FROM streams WHERE kind = 'playlists');
UPDATE avoided a SET key = form FROM stored_forms f WHERE a.key = f.key AND kind = 'playlists';
UPDATE playlist_keys k SET key = form FROM stored_forms f WHERE k.key = f.key;
