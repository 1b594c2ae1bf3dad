-- DuckDB. What each unit of an experiment did while it ran.

-- A repeat has the id of an earlier event or, where there is no id, all of its values.
CREATE TABLE distinct_events AS
WITH timed AS (
    SELECT *, try_cast(coalesce(occurred_at, recorded_at) AS TIMESTAMPTZ) AS moment FROM events
)
SELECT unit_id, kind, value, shelf, coalesce(moment BETWEEN start AND stop, false) AS in_period,
       in_period AND NOT EXISTS (
           FROM interruptions WHERE moment >= began AND moment < ended
       ) AS counts
FROM timed, period
QUALIFY row_number() OVER (
    PARTITION BY event_id,
        if(event_id IS NULL, (unit_id, kind, song_id, value, shelf, if(occurred_at IS NULL, NULL, moment)),
           NULL)
    ORDER BY id
) = 1;

CREATE VIEW activity AS
SELECT arm,
       count(*) FILTER (kind = 'exposure') AS exposures,
       count(*) FILTER (kind = 'click') AS clicks,
       least(clicks, 1) AS clicked,
       count(*) FILTER (kind = 'save') AS saves,
       count(*) FILTER (kind = 'purchase') AS purchases,
       coalesce(sum(value) FILTER (kind = 'purchase'), 0) AS revenue,
       coalesce(sum(value) FILTER (kind = 'time'), 0) AS seconds
FROM assignments a
LEFT JOIN distinct_events e ON e.unit_id = a.unit_id AND counts
GROUP BY a.unit_id, arm
ORDER BY a.unit_id;

-- The same for each shelf that a unit was shown. Only the 50 most shown shelves count.
CREATE VIEW shelf_activity AS
SELECT shelf, arm,
       count(*) FILTER (kind = 'exposure') AS exposures,
       count(*) FILTER (kind = 'click') AS clicks
FROM assignments JOIN distinct_events USING (unit_id)
WHERE counts AND shelf IN (
    SELECT shelf FROM distinct_events WHERE counts AND kind = 'exposure' AND shelf IS NOT NULL
    GROUP BY shelf ORDER BY count(*) DESC, shelf LIMIT 50
)
GROUP BY shelf, unit_id, arm
HAVING exposures > 0
ORDER BY shelf, unit_id;
