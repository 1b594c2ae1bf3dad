-- `new_keys`: a playlist's key in its other Unicode form, if only that one is stored.

CREATE TABLE new_keys AS
SELECT key, min(form) AS new_key FROM key_forms
WHERE form IN (SELECT key FROM namesakes EXCEPT SELECT key FROM playlist_keys)
    AND key NOT IN (SELECT key FROM namesakes)
GROUP BY key;
