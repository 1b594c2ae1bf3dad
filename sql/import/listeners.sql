-- `wanted_listeners`. A detail that the files leave out stays as it is.

CREATE TABLE wanted_listeners AS
WITH given AS (
    FROM listener_details QUALIFY 1 = row_number() OVER (PARTITION BY key ORDER BY rowid DESC)
)
SELECT
    id,
    source,
    key,
    coalesce(given.age, stored.age) AS age,
    coalesce(given.gender, stored.gender) AS gender,
    coalesce(given.occupation, stored.occupation) AS occupation,
    coalesce(given.zip_code, stored.zip_code) AS zip_code
FROM given_listeners
LEFT JOIN stored_listeners stored USING (source, key)
LEFT JOIN given USING (key);
