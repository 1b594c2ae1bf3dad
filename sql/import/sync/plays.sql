-- `absent_plays`: the stored plays of the input's listeners that no row of the input stands for.
-- `absent_listeners`: the source's other listeners. One person's history says nothing about them.

CREATE TABLE absent_plays AS
SELECT play AS id FROM history ANTI JOIN outcomes USING (play) WHERE play >= 0;

CREATE TABLE absent_listeners AS
FROM source_listeners ANTI JOIN given_listeners USING (key)
WHERE key IN (SELECT listener FROM streams) OR EXISTS (
    FROM streams WHERE listener IS NULL
);
