-- The arm of each playlist or listener, in running and in stopped experiments.
SELECT e.name AS experiment, e.unit, u.source, u.key, a.arm, a.model, u.id AS unit_id
FROM experiments e
JOIN assignments x ON x.experiment_id = e.id
JOIN arms a ON a.experiment_id = e.id AND a.arm = x.arm
JOIN playlists u ON u.id = x.unit_id
WHERE e.unit = 'playlist'
UNION ALL
SELECT e.name, e.unit, u.source, u.key, a.arm, a.model, u.id
FROM experiments e
JOIN assignments x ON x.experiment_id = e.id
JOIN arms a ON a.experiment_id = e.id AND a.arm = x.arm
JOIN listeners u ON u.id = x.unit_id
WHERE e.unit = 'listener'
