-- `wanted_listeners`.

CREATE TABLE wanted_listeners AS FROM given_listeners LEFT JOIN stored_listeners USING (source, key);
