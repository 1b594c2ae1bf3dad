-- `wanted_listeners`. A detail that the files leave out stays as it is, unless `sync` finds it empty.

CREATE TABLE wanted_listeners AS
WITH given AS (
    SELECT *, (SELECT sync FROM settings) AS is_whole
    FROM listener_details QUALIFY 1 = row_number() OVER (PARTITION BY key ORDER BY rowid DESC)
)
SELECT
    id,
    source,
    key,
    if(is_whole, given.age, coalesce(given.age, stored.age)) AS age,
    if(is_whole, given.gender, coalesce(given.gender, stored.gender)) AS gender,
    if(is_whole, given.occupation, coalesce(given.occupation, stored.occupation)) AS occupation,
    if(is_whole, given.zip_code, coalesce(given.zip_code, stored.zip_code)) AS zip_code,
    updated('avoid', avoided.avoid, stored.avoid) AS avoid
FROM given_listeners
LEFT JOIN stored_listeners stored USING (source, key)
LEFT JOIN given USING (key)
LEFT JOIN (FROM avoided WHERE kind IN ('ratings', 'plays')) avoided USING (key);
