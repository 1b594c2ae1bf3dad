-- What each shelf was shown and what was taken, from all the stored events.
-- `click_rate` is clicks per exposure. Events that name no shelf have a row without one.
-- Events with the same `event_id` count once.
-- It needs events, which your application logs: {import_events}.
WITH sums AS (
    SELECT CASE WHEN listener_id IS NULL THEN 'playlist' ELSE 'listener' END AS unit, shelf,
           count(DISTINCT coalesce(listener_id, playlist_id)) AS units,
           count(DISTINCT CASE WHEN kind = 'exposure' THEN event END) AS exposures,
           count(DISTINCT CASE WHEN kind = 'click' THEN event END) AS clicks,
           count(DISTINCT CASE WHEN kind = 'save' THEN event END) AS saves,
           count(DISTINCT CASE WHEN kind = 'purchase' THEN event END) AS purchases,
           count(DISTINCT CASE WHEN kind = 'dismiss' THEN event END) AS dismissals
    FROM (SELECT *, coalesce('id ' || event_id, 'row ' || id) AS event FROM events) e
    GROUP BY 1, 2
)
SELECT *, CAST(clicks AS DOUBLE PRECISION) / nullif(exposures, 0) AS click_rate
FROM sums
ORDER BY unit, exposures DESC, coalesce(shelf, '');
