-- `wanted_listeners`. A listener is only a key, so a stored one never changes.

CREATE TABLE wanted_listeners AS
SELECT id, source, key FROM given_listeners LEFT JOIN stored_listeners USING (source, key);
