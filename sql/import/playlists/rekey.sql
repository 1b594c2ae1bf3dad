-- Gives the input's playlists the keys in `new_keys`.

UPDATE entries SET unit_key = new_key FROM new_keys
WHERE unit_key = key AND stream IN (SELECT stream FROM streams WHERE kind = 'playlists');
UPDATE avoided a SET key = new_key FROM new_keys n WHERE a.key = n.key AND kind = 'playlists';
UPDATE playlist_keys k SET key = new_key FROM new_keys n WHERE k.key = n.key;

DROP TABLE new_keys;
